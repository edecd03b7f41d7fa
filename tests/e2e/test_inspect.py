"""`hannan inspect`, against pygambit's recorded answers and games worked out on paper."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from .specs import COURNOT, DILEMMA, KELLY, TWO_BY_THREE, make_spec, make_two_players

GAMBIT_ANSWERS = json.loads(Path(__file__).with_name("gambit_answers.json").read_text())
# The row player's payoffs, then the column player's, both with the row player's action first.
RPS = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])
SHAPLEY = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])
VZ = np.kron(np.eye(2), np.ones((2, 2))) - np.array([[0], [0.25], [0], [0.25]])
CLASSICS = {
    "prisoners_dilemma": ([[[3, 0], [5, 1]], [[3, 5], [0, 1]]], [[1, 1]]),
    "stag_hunt": ([[[4, 0], [3, 2]], [[4, 3], [0, 2]]], [[0, 0], [1, 1]]),
    "battle_of_the_sexes": ([[[2, 0], [0, 1]], [[1, 0], [0, 2]]], [[0, 0], [1, 1]]),
    "matching_pennies": ([[[1, -1], [-1, 1]], [[-1, 1], [1, -1]]], []),
    "rock_paper_scissors": ([RPS, -RPS], []),
    "shapley": ([SHAPLEY, SHAPLEY.T], []),
    "viossat_zapechelnyuk": ([VZ, VZ.T], [[0, 0], [2, 2]]),
}


@pytest.fixture
def nfg_directory():
    if not os.environ.get("HANNAN_TEST_DATA"):
        pytest.skip("HANNAN_TEST_DATA is not set")
    return Path(os.environ["HANNAN_TEST_DATA"]).resolve() / "nfg"


@pytest.fixture
def inspect_game(hannan):
    def run_inspect(game):
        if isinstance(game, dict):
            game = hannan.write_file("spec.yaml", json.dumps(game))
        return json.loads(hannan.start("inspect", game, "--json").expect_success().stdout)

    return run_inspect


def test_every_public_game_has_a_recorded_answer(nfg_directory):
    assert {path.name for path in nfg_directory.glob("*.nfg")} == set(GAMBIT_ANSWERS)


@pytest.mark.parametrize("name", GAMBIT_ANSWERS)
def test_equilibria_and_iterated_dominance_agree_with_pygambit(inspect_game, nfg_directory, name):
    actual, expected = inspect_game(nfg_directory / name), GAMBIT_ANSWERS[name]
    assert actual["pure_equilibria"] == expected["pure_equilibria"]
    removed = [[d["pass"], d["player"], d["action"], "by_action" in d] for d in actual["dominated"]]
    assert removed == expected["by_mixtures"]
    # Gambit's elimination ignores mixed strategies, so it agrees only if none is needed.
    if all(by_action for *_, by_action in removed):
        assert removed == expected["by_actions"]
    assert {(i, k) for _, i, k, _ in expected["by_actions"]} <= {(i, k) for _, i, k, _ in removed}


def test_oneills_card_game_has_its_published_value(inspect_game, nfg_directory):
    solution = inspect_game(nfg_directory / "oneill.nfg")["constant_sum"]
    assert solution["value"] == pytest.approx(-0.2, abs=1e-12)
    assert_allclose(solution["strategies"], [[0.4, 0.2, 0.2, 0.2]] * 2, atol=1e-12)


def test_a_mixture_dominates_where_no_action_does(inspect_game):
    row = [[3, 0], [0, 3], [1, 1]]  # An equal mixture of the first two rows pays 1.5.
    inspection = inspect_game(make_spec({"normal_form": {"payoffs": [row, [[0, 0]] * 3]}}))
    [entry] = inspection["dominated"]
    assert (entry["player"], entry["action"], "by_action" in entry) == (0, 2, False)
    assert_allclose([*entry["by_mixture"], entry["gap"]], [0.5, 0.5, 0, 0.5])
    assert inspection["pure_equilibria"] == [[0, 0], [1, 1]]
    assert inspection["strict_equilibria"] == []
    assert not inspection["generic"]


def test_each_pass_has_the_gap_of_the_remaining_game(inspect_game):
    inspection = inspect_game(make_spec(TWO_BY_THREE))["dominated"]
    steps = [(d["pass"], d["player"], d["action"], d["by_action"], d["gap"]) for d in inspection]
    assert steps == [(1, 0, 0, 1, 1), (2, 1, 1, 0, 20), (2, 1, 2, 0, 10)]


@pytest.mark.parametrize("name", CLASSICS)
def test_classics_have_their_textbook_payoffs(inspect_game, name):
    payoffs, equilibria = CLASSICS[name]
    inspection = inspect_game(name)
    assert_allclose(inspection["payoffs"], payoffs)
    assert inspection["pure_equilibria"] == equilibria


def test_a_random_game_depends_on_its_own_seed_alone(inspect_game):
    def get_payoffs(match_seed=0, **fields):
        game = {"random": {"actions": [3, 4]} | fields}
        return np.array(inspect_game(make_spec(game, seed=match_seed))["payoffs"])

    general = get_payoffs()
    assert general.shape == (2, 3, 4)
    assert ((general > 0) & (general < 1)).all()
    assert (get_payoffs(match_seed=1) == general).all()
    assert (get_payoffs(seed=1) != general).all()
    assert (get_payoffs(kind="zero_sum").sum(0) == 0).all()
    assert np.array_equal(*get_payoffs(kind="common_interest"))


def test_continuous_games_say_whether_beta_is_exact_or_sampled(inspect_game):
    cournot = inspect_game(make_spec(COURNOT))
    assert_allclose(cournot["equilibrium"], [[10 / 3], [7 / 3]])
    # The Hessian is -(I + 11'), and beta is minus twice its largest eigenvalue.
    assert cournot["monotonicity"] == {"monotone": True, "weights": [1, 1], "beta": 2, "samples": 0}
    kelly = inspect_game(make_spec(KELLY))
    assert kelly["monotonicity"]["monotone"]
    assert any(note.startswith("Sampled") for note in kelly["notes"])


@pytest.mark.parametrize(
    ("game", "power", "applies"),
    [
        (DILEMMA, 0.6, [True, True, True]),
        (DILEMMA, 0.5, [True, False, False]),
        (DILEMMA, 1.5, [False, False, False]),
        ("stag_hunt", 0.6, [False, True, False]),
    ],
)
def test_hedge_theorems_follow_the_step_and_the_game(inspect_game, game, power, applies):
    inspection = inspect_game(
        make_spec(game, players=make_two_players("hedge", step={"power": power}))
    )
    assert [theorem["applies"] for theorem in inspection["theorems"]] == applies


def test_labels_cannot_inject_terminal_escapes(hannan, inspect_game):
    labels = ["\x1b[2Jup", 'say "hi"']
    game = hannan.write_file("game.csv", ',a,b\n\x1b[2Jup,1,2\n"say ""hi""",3,4\n')
    text = hannan.start("inspect", game).expect_success().stdout
    assert "\x1b" not in text
    assert labels[1] in text
    assert inspect_game(game)["players"][0]["actions"][1] == labels[1]
