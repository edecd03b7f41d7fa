"""Saving and loading learner state."""

import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hannan as sdk
from e2e.support import ROOT
from python.agents import PAYOFFS, ScriptedAgent

BANDIT = {"feedback": {"kind": "bandit"}}
FINITE = {"game": PAYOFFS}
BOX = {"game": {"cournot": {"intercept": 10, "slope": 1, "costs": [1, 2], "capacities": [4, 4]}}}
BUDGETS = {
    "price": "second",
    "private_values": [{"count": 2, "uniform": {"lower": 0, "upper": 1}}],
    "bids": {"lower": 0, "upper": 1},
    "budgets": [3, 3],
}
VECTOR_LEARNERS = [
    "hedge",
    "ada_hedge",
    "optimistic_hedge",
    "regret_matching_plus",
    "swap_hedge",
    "fictitious_play",
    "best_response",
    "m2wu",
]
BANDIT_LEARNERS = [
    "epsilon_hedge",
    "tsallis_inf",
    "exp3_ix",
    "q_learning",
    "robust_bandit",
    "ucb",
    "thompson",
]
GRADIENT_LEARNERS = [
    "mirror_descent",
    "optimistic_mirror_descent",
    "adaptive_gradient",
    "anchored_gradient",
]
SETTINGS = {
    **dict.fromkeys(VECTOR_LEARNERS, FINITE),
    **dict.fromkeys([*BANDIT_LEARNERS, "epsilon_greedy"], FINITE | BANDIT),
    **dict.fromkeys(GRADIENT_LEARNERS, BOX),
    **dict.fromkeys(["barrier", "adaptive_bandit", "probing_gradient"], BOX | BANDIT),
    "pacing": {"game": {"auction": BUDGETS}},
}
MEMORY_ONE = {"memory_one": {"cooperate": [1, 0.25, 0.5, 0]}}
MEMORY_ONE |= {name: {} for name in ("tit_for_tat", "grim_trigger", "win_stay_lose_shift")}
STATELESS = ["constant", "uniform"]
RECENTRED = {"hedge", "ada_hedge", "epsilon_hedge", "m2wu"}  # They shift their top score to 0.
parametrize_learners = pytest.mark.parametrize("learner", SETTINGS)


def make_spec(learner, rounds=30, **seat):
    players = [{"count": 2, "learner": learner, **seat}]
    return SETTINGS[learner] | {"players": players, "rounds": rounds, "replicas": 5, "seed": 3}


def simulate_learner(*arguments, **seat):
    return sdk.simulate(make_spec(*arguments, **seat), threads=1)


def centre_scores(scores):
    return scores - scores.max(axis=-1, keepdims=True)


def assert_same_states(first, second, ignored=()):
    for player in (0, 1):
        assert list(first.state(player)) == list(second.state(player))
        for name in first.state(player).keys() - ignored:
            assert_array_equal(first.state(player)[name], second.state(player)[name], name)


def test_the_learner_lists_cover_every_learner():
    proto = (ROOT / "proto/hannan/v1/learner.proto").read_text()
    choices = re.search(r"oneof \w+ \{(.*?)\n  \}", proto, re.DOTALL)[1]
    names = re.findall(r"^ +\w+ (\w+) = \d+;", choices, re.MULTILINE)
    assert set(names) == {*SETTINGS, *MEMORY_ONE, *STATELESS}


def play_against_defector(learner, **seat):
    players = [{"learner": learner, **seat}, {"learner": {"constant": {"action": 1}}}]
    fields = {"feedback": {"reveal_actions": True}, "trace": ["action"], "players": players}
    return sdk.simulate({"game": "stag_hunt", "rounds": 9, "replicas": 6, "seed": 3} | fields)


@pytest.mark.parametrize("name", MEMORY_ONE)
def test_a_memory_one_state_is_the_next_probability_of_cooperating(name):
    learner = {name: MEMORY_ONE[name]}
    trained = play_against_defector(learner)
    after = {"memory_one": [0.25, 0], "win_stay_lose_shift": [0, 1]}.get(name, [0, 0])
    probabilities = trained.state(0)["cooperate"]
    assert_array_equal(probabilities[:, 0], np.take(after, trained.trace("action", 0)[-1]))
    loaded = play_against_defector(learner, start={"from": trained}, frozen=True)
    certain = np.isin(probabilities[:, 0], [0, 1])
    assert_array_equal(loaded.trace("action", 0)[0, certain], 1 - probabilities[certain, 0])
    given = play_against_defector(learner, start={"each": [[1], [0]]}, frozen=True)
    actions = given.trace("action", 0)
    assert_array_equal(actions[0], [0, 1] * 3)
    assert_array_equal(given.state(0)["cooperate"][:, 0], np.take(after, actions[-1]))


@pytest.mark.parametrize("learner", STATELESS)
def test_a_stateless_strategy_has_nothing_to_keep_or_set(learner):
    trained = play_against_defector(learner)
    with pytest.raises(sdk.HannanError, match="no state of player 0"):
        trained.state(0)
    with pytest.raises(sdk.HannanError, match="start"):
        play_against_defector(learner, start={"values": [1]})


def test_frozen_uniform_play_still_samples_in_each_round():
    free, frozen = (play_against_defector("uniform", frozen=flag) for flag in (False, True))
    assert_array_equal(frozen.trace("action", 0), free.trace("action", 0))


@parametrize_learners
def test_a_state_loads_back_unchanged_and_a_frozen_seat_does_not_learn(learner):
    trained = simulate_learner(learner)
    assert_array_equal(trained.state(0)["round"], np.full((5, 1), 30))
    assert_same_states(trained, sdk.load(trained.path))
    frozen = simulate_learner(learner, start={"from": trained}, frozen=True)
    # Acting changes the last profile, the initial guess of Tsallis-INF's solver and Hedge's origin.
    changed_arrays = {"q_learning": ["last"], "tsallis_inf": ["shift"], "hedge": ["scores"]}
    changed_arrays |= {"robust_bandit": ["shift"], "m2wu": ["scores"]}
    assert_same_states(trained, frozen, ignored=changed_arrays.get(learner, ()))
    if learner in ("hedge", "m2wu"):
        assert_array_equal(centre_scores(trained.state(0)["scores"]), frozen.state(0)["scores"])


@parametrize_learners
def test_given_and_random_starts_set_the_first_array(learner):
    def get_first_array(**start):
        players = [{"learner": learner, "start": start, "frozen": True}, {"learner": learner}]
        return next(iter(sdk.simulate(make_spec(learner) | {"players": players}).state(0).values()))

    def normalize(array):
        return centre_scores(array) if learner in RECENTRED else array

    given = get_first_array(values=[0.25])
    assert_array_equal(given, normalize(np.full(given.shape, 0.25)))
    full_array = np.linspace(0.25, 0.5, given.size).reshape(given.shape)
    assert_allclose(get_first_array(values=full_array[1]), normalize(full_array[[1] * 5]))
    assert_allclose(get_first_array(each=full_array[:2]), normalize(full_array[[0, 1, 0, 1, 0]]))
    drawn = get_first_array(uniform={"lower": 0.25, "upper": 0.5})
    lower, upper = (-0.25, 0) if learner in RECENTRED else (0.25, 0.5)
    assert lower <= drawn.min() < drawn.max() <= upper
    assert len(np.unique(drawn[drawn != 0])) == drawn.size - 5 * (learner in RECENTRED)


@pytest.mark.parametrize("learner", [*VECTOR_LEARNERS, *GRADIENT_LEARNERS])
def test_a_deterministic_learner_continues_as_if_uninterrupted(learner):
    game = {"game": {"normal_form": {"payoffs": PAYOFFS}, "mixed": True}}
    game = game if learner in VECTOR_LEARNERS else {}
    half = sdk.simulate(make_spec(learner, 12) | game)
    rest = sdk.simulate(make_spec(learner, 18, start={"from": half}) | game)
    assert_same_states(rest, sdk.simulate(make_spec(learner, 30) | game))


def test_frozen_hedge_plays_the_softmax_of_its_start():
    results = sdk.simulate(
        make_spec("hedge", 2000, start={"values": [np.log(3), 0]}, frozen=True)
        | {"game": "stag_hunt", "metrics": ["frequency"]}
    )
    # The tolerance is four standard errors.
    assert results["frequency[0]"].to_numpy().mean() == pytest.approx(0.75, abs=0.012)


def test_run_simulate_and_pickles_keep_the_same_state():
    match = make_spec("q_learning", hosted=True)
    results = sdk.simulate(match)
    assert_same_states(results, sdk.run(match))
    assert_same_states(results, pickle.loads(pickle.dumps(results)))
    continued_spec = make_spec("q_learning", start={"from": results})
    assert_same_states(sdk.simulate(continued_spec), sdk.run(continued_spec))
    assert not results.state(0)["q"].flags.writeable


def test_a_shift_takes_other_replicas_and_a_directory_keeps_its_start():
    trained = simulate_learner("hedge")
    shifted = sdk.simulate(
        make_spec("hedge", start={"from": trained, "shift": 2}, frozen=True), out="a"
    )
    scores = trained.state(1)["scores"][[2, 3, 4, 0, 1]]
    del trained
    assert_array_equal(shifted.state(1)["scores"], centre_scores(scores))
    assert_same_states(shifted, sdk.simulate("a/spec.yaml"))


def test_numpy_writes_a_state_file():
    records = np.zeros(5, [("point", "f8", (1,))])
    records["point"][:, 0] = np.arange(5) / 2
    np.save("start.npy", records)
    results = simulate_learner("mirror_descent", start={"from": "start.npy"}, frozen=True)
    assert_array_equal(results["action[0]"][1], np.arange(5) / 2)


def test_sweeps_and_studies_start_from_results():
    trained = simulate_learner("hedge")

    def make_cell_spec(shift):
        return make_spec("hedge", start={"from": trained, "shift": shift})

    expected = [sdk.simulate(make_cell_spec(shift))["regret"][0].mean() for shift in (0, 1)]
    swept = sdk.sweep(make_cell_spec(0) | {"sweep": {"players[0].start.shift": [0, 1]}})
    study = sdk.sweep(make_cell_spec, grid={"shift": [0, 1]}, out="study", threads=1)
    for table in (swept.table, study.table):
        rows = table[(table["metric"] == "regret") & (table["player"] == 0)]
        assert rows["mean"].tolist() == pytest.approx(expected)
    trained = simulate_learner("hedge")
    sdk.sweep(make_cell_spec, grid={"shift": [0, 1]}, out="study")
    trained = simulate_learner("hedge", 31)
    with pytest.raises(sdk.HannanError, match="a different study"):
        sdk.sweep(make_cell_spec, grid={"shift": [0, 1]}, out="study")


def test_the_basins_example_converges_according_to_its_start():
    results = sdk.simulate(ROOT / "examples/basins.yaml")
    start, end = (np.array([c[k] for c in results.summary["basins"]]) for k in ("start", "end"))
    assert end[:, start.min(axis=0) > 0.93].min() > 0.99
    assert end[:, start.max(axis=0) < 0.3].max() < 0.01


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ({}, "start.*exactly one of `values`"),
        ({"values": [1], "each": [[1]]}, "start.*exactly one of `values`"),
        ({"values": [1, 2, 3, 4]}, r"start\.values.*4 numbers.*give 3"),
        ({"each": [[1], ["a"]]}, r"start\.each\[1\].*finite"),
        ({"array": "q", "values": [1]}, r"start\.array.*it has scores"),
        ({"uniform": {"lower": 1, "upper": 0}}, r"start\.uniform\.upper"),
        ({"values": [1], "shift": 1}, r"start\.shift.*needs `from`"),
        ({"from": "nowhere"}, r"start\.from.*nowhere"),
        ({"from": "plain.npy"}, r"start\.from.*no named fields.*record"),
        ({"from": "cut.npy"}, r"start\.from.*is truncated"),
        ({"from": "other"}, r"start\.from.*another learner"),
        ({"from": "own/state/1.npy"}, r"start\.from.*use the same actions"),
    ],
)
def test_a_bad_start_is_refused_with_its_field_and_fix(start, message, tmp_path):
    simulate_learner("hedge").save("own")
    simulate_learner("q_learning").save("other")
    np.save("plain.npy", np.zeros((5, 3)))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "own/state/0.npy").read_bytes()[:-8])
    with pytest.raises(sdk.HannanError, match=message):
        simulate_learner("hedge", start=start)


def test_an_agent_has_no_state():
    results = sdk.simulate(make_spec("hedge"), {0: ScriptedAgent(np.zeros(5, int))})
    assert results.state(1)["scores"].shape == (5, 2)
    with pytest.raises(sdk.HannanError, match="no state of player 0"):
        results.state(0)
    with pytest.raises(sdk.HannanError, match="from 0 to 1"):
        results.state(2)
