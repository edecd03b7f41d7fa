"""The fixed strategies, the revealed game and the example of Axelrod's tournament."""

import itertools
import os
import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hannan as sdk
from e2e.support import ROOT
from python.agents import COURNOT_GAME, KELLY_GAME, PAYOFFS, ScriptedAgent

EXAMPLE = ROOT / "examples/axelrod"
DILEMMA = np.array([[[3, 0], [5, 1]], [[3, 5], [0, 1]]])
REVEALED_DILEMMA = {"game": DILEMMA, "feedback": {"reveal_actions": True}, "seed": 1}
GENEROUS = {"memory_one": {"cooperate": [1, 1 / 3, 1, 1 / 3]}}
EXTORT = {"memory_one": {"cooperate": [8 / 9, 1 / 2, 1 / 3, 0]}}
DEFECTOR = {"constant": {"action": 1}}


def simulate_learners(*learners, agents=(), **fields):
    players = [{"learner": learner} for learner in learners]
    spec = REVEALED_DILEMMA | {"players": players, "trace": ["action", "payoff"]} | fields
    return sdk.simulate(spec, agents)


def assert_mean(samples, expected):
    """Asserts the mean to within four standard errors. Axis 0 has the independent samples."""
    error = samples.std(axis=0) / len(samples) ** 0.5
    assert (abs(samples.mean(axis=0) - expected) <= 4 * error).all(), samples.mean(axis=0)


@pytest.mark.parametrize(
    ("learners", "error", "payoffs"),
    [
        (["tit_for_tat"] * 2, 0.05, [2.25] * 2),
        (["win_stay_lose_shift"] * 2, 0.05, [2.7765] * 2),
        ([GENEROUS] * 2, 0.05, [2.859375] * 2),
        ([EXTORT, "constant"], 0, [3.5, 2.25]),
    ],
)
def test_long_run_payoffs_are_those_of_the_markov_chain(learners, error, payoffs):
    results = simulate_learners(*learners, action_error=error, rounds=1100, replicas=500)
    for player, expected in enumerate(payoffs):
        assert_mean(results.trace("payoff", player)[100:].mean(axis=0), expected)


def test_a_round_robin_has_the_totals_that_axelrod_python_documents():
    learners, totals = ["constant", DEFECTOR, "tit_for_tat", "grim_trigger"], np.zeros(4)
    for pair in itertools.combinations(range(4), 2):
        results = simulate_learners(*(learners[i] for i in pair), rounds=10)
        totals[list(pair)] += [results.trace("payoff", player).sum() for player in (0, 1)]
    assert totals.tolist() == [60, 78, 69, 69]


@pytest.mark.parametrize("player", [0, 1])
@pytest.mark.parametrize(
    ("learner", "first", "defects"),
    [
        ("tit_for_tat", 0, lambda own, rival: rival),
        ("grim_trigger", 0, lambda own, rival: own | rival),
        ("win_stay_lose_shift", 0, lambda own, rival: own ^ rival),
        ({"memory_one": {"cooperate": [0, 0, 1, 1], "first": 0}}, 1, lambda own, rival: 1 - own),
    ],
)
def test_a_strategy_follows_its_rule_in_either_seat(learner, first, defects, player):
    results = simulate_learners(*[learner, "uniform"][:: 1 - 2 * player], rounds=30, replicas=9)
    own, rival = results.trace("action", player), results.trace("action", 1 - player)
    assert (own[0] == first).all()
    assert_array_equal(own[1:], defects(own, rival)[:-1])


def simulate_single_player(actions, learner, rounds=2, replicas=3):
    zero_payoff_game = sdk.Mechanism(lambda played: [np.zeros(replicas)], [actions], vectors=None)
    fields = {"feedback": {"kind": "bandit"}, "rounds": rounds}
    played = simulate_learners(learner, game=zero_payoff_game, replicas=replicas, **fields).trace(
        "action", 0
    )
    return played.reshape(rounds * replicas, -1)


BOX, SIMPLEX, BUDGET = sdk.Box([-1, 2], [3, 8]), sdk.Simplex(3), sdk.Budget(2, 6)


@pytest.mark.parametrize(
    ("actions", "fields", "expected"),
    [
        (sdk.Finite(3), {}, [0]),
        (sdk.Finite(3), {"action": 2}, [2]),
        (BOX, {}, [1, 5]),
        (BOX, {"point": [3, 2]}, [3, 2]),
        (SIMPLEX, {}, [1 / 3] * 3),
        (SIMPLEX, {"point": [0.5, 0, 0.5]}, [0.5, 0, 0.5]),
        (BUDGET, {}, [6 / (2 + 2**0.5)] * 2),  # The centre of the triangle's incircle.
        (BUDGET, {"point": [1, 4]}, [1, 4]),
    ],
)
def test_constant_plays_its_action_or_the_centre(actions, fields, expected):
    assert_allclose(simulate_single_player(actions, {"constant": fields}), [expected] * 6)


@pytest.mark.parametrize(
    ("actions", "mean", "variance"),
    [
        (sdk.Finite(5), 2, 2),
        (BOX, [1, 5], [16 / 12, 36 / 12]),
        (SIMPLEX, 1 / 3, 1 / 18),  # Each component is Beta(1, 2).
        (BUDGET, 6 / 3, 36 / 18),
    ],
)
def test_uniform_has_the_moments_of_its_set(actions, mean, variance):
    played = simulate_single_player(actions, "uniform", 100, 200)
    assert_mean(played, mean)
    assert_mean((played - mean) ** 2, variance)


@pytest.mark.parametrize("play", [sdk.simulate, sdk.run])
def test_only_seats_with_reveal_game_receive_its_table_and_labels(play):
    payoffs = np.arange(72.0).reshape(3, 2, 3, 4) / 8 - 1
    labels = (("in", "out"), ("low", "middle", "high"), ("n", "e", "s", "w"))
    game = {"normal_form": {"payoffs": payoffs.tolist(), "actions": labels}}
    revealing_player = {"feedback": {"reveal_game": True}}
    agents = [ScriptedAgent([1]), ScriptedAgent([2]), ScriptedAgent([0])]
    play({"game": game, "players": [revealing_player, {}, revealing_player], "rounds": 1}, agents)
    assert agents[1].seat.game is None
    for agent in agents[::2]:
        assert_array_equal(agent.seat.game.payoffs, payoffs)
        assert (agent.seat.game.labels, len(agent.seat.game.players)) == (labels, 3)
        assert not agent.seat.game.payoffs.flags.writeable
    assert_allclose(agents[2].feedbacks[0].values, [agents[2].seat.game.payoffs[2, 1, 2]])


def test_a_game_without_labels_is_revealed_too():
    agent = ScriptedAgent([0])
    sdk.simulate({"game": PAYOFFS, "feedback": {"reveal_game": True}, "rounds": 1}, [agent])
    assert_array_equal(agent.seat.game.payoffs, PAYOFFS)


def make_self_play_spec(learner, game=DILEMMA, **fields):
    return {"game": game, "players": [{"count": 2, "learner": learner}], **fields}


CONTINUOUS = {"game": KELLY_GAME, "feedback": {}}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"action_error": 1.5}, "action_error.*1"),
        ({"action_error": -0.1}, "action_error.*0"),
        ({"game": COURNOT_GAME, "action_error": 0.1}, "action_error.*needs finite actions"),
        ({"stop": {"chance": 2}}, r"stop\.chance"),
        ({"stop": {"after": 2}}, r"stop\.after.*needs `chance`"),
        ({"stop": {"after": 6, "chance": 0.5}}, r"stop\.after.*5"),
        (
            {"game": {"random": {"actions": [300, 300]}}, "feedback": {"reveal_game": True}},
            "reveal_game.*finite game",
        ),
        (make_self_play_spec("tit_for_tat", feedback={}), "tit_for_tat.*reveal_actions"),
        (make_self_play_spec("grim_trigger", "rock_paper_scissors"), "grim_trigger.*two actions"),
        (make_self_play_spec({"memory_one": {"cooperate": [1, 0]}}), "cooperate.*4"),
        (make_self_play_spec({"memory_one": {"cooperate": [1, 0, 2, 0]}}), r"cooperate\[2\]"),
        (make_self_play_spec({"memory_one": {"cooperate": [1, 0, 1, 0], "first": -1}}), "first"),
        (make_self_play_spec({"constant": {"action": 2}}), r"constant\.action"),
        (make_self_play_spec({"constant": {"point": [0.5]}}), "point.*give `action`"),
        (make_self_play_spec({"constant": {"action": 1}}, **CONTINUOUS), "action.*give `point`"),
        (make_self_play_spec({"constant": {"point": [0]}}, **CONTINUOUS), "point.*2"),
        (make_self_play_spec({"constant": {"point": [9, 9]}}, **CONTINUOUS), r"constant\.point"),
    ],
)
def test_bad_input_is_refused_with_its_field(fields, message):
    with pytest.raises(sdk.HannanError, match=message):
        sdk.simulate(REVEALED_DILEMMA | {"rounds": 5} | fields)


def test_the_generous_example_earns_what_its_markov_chain_does():
    generous = runpy.run_path(EXAMPLE / "agents/generous.py")["Generous"]
    agents = [sdk.PerReplica(generous), sdk.PerReplica(generous)]
    feedback = {"reveal_actions": True, "reveal_game": True}
    results = simulate_learners(
        agents=agents, feedback=feedback, action_error=0.05, rounds=320, replicas=30
    )
    assert_allclose(agents[1].agents[0].forgiveness, 1 / 3)
    assert_mean(results.trace("payoff", 0)[20:].mean(axis=0), 2.859375)


def test_the_example_tournament_is_played_without_a_fault(hannan):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    shutil.copytree(EXAMPLE / "agents", hannan.directory / "agents")
    seeded = hannan.write_file(
        "class.yaml", (EXAMPLE / "tournament.yaml").read_text() + "seed: 1\n"
    )
    results = hannan.play_match("tournament", seeded, env={"PATH": path})
    rows = results.read_rows("leaderboard.csv")
    scores = {row["entrant"]: float(row["payoff"]) for row in rows}
    submissions = {file.stem for file in EXAMPLE.glob("agents/*.py")}
    assert len(scores) == len(submissions) + 5
    assert {(row["forfeits"], row["faults"]) for row in rows} == {("0", "0")}
    assert min(scores[name] for name in submissions) > scores["uniform"]
    summaries = [sdk.load(match).summary for match in results.path.glob("matches/match-*/")]
    assert len(summaries) == len(scores) * (len(scores) - 1)
    lengths = {summary["rounds_played"] for summary in summaries}
    assert 50 < min(lengths) <= max(lengths) < 1000
