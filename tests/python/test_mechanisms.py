"""Games written in Python."""

import dataclasses
import itertools
import runpy
import sys
import time

import numpy as np
import pandas as pd
import pytest

import hannan as sdk
from python.agents import COURNOT_GAME, EXAMPLES, PAYOFFS, SMALL_SPEC, Hedge, ScriptedAgent

market = runpy.run_path(EXAMPLES / "cournot.py")["market"]
ACTION_SETS = [sdk.Finite(3), sdk.Finite(2)]


def look_up_payoffs(row, column):
    return PAYOFFS[:, row, column]


def compute_gradients(*quantities):
    return [10 - sum(quantities) - c - q for q, c in zip(quantities, [1, 1.5, 2], strict=True)]


@pytest.mark.parametrize("kind", ["vector", "bandit"])
def test_cournot_gives_the_built_in_results(kind):
    feedback = {"kind": kind, "noise": {"gaussian": {"sigma": 0.5}}}
    spec = {"feedback": feedback, "rounds": 200, "replicas": 8, "seed": 3}
    game = dataclasses.replace(market, vectors=compute_gradients)
    actual, built_in = (
        sdk.simulate(spec | {"game": game}),
        sdk.simulate(spec | {"game": COURNOT_GAME}),
    )
    for metric in ("payoff", "action[0]"):
        pd.testing.assert_frame_equal(actual[metric], built_in[metric], rtol=1e-9)
    assert (actual["regret_bound"] >= built_in["regret"] - 1e-9).all(axis=None)
    assert "regret" not in set(actual.final["metric"])


@pytest.mark.parametrize("kind", ["vector", "bandit"])
def test_cournot_needs_only_its_payoffs(kind):
    spec = {"feedback": {"kind": kind}, "rounds": 30, "replicas": 4, "seed": 3}
    built_in = sdk.simulate(spec | {"game": COURNOT_GAME})
    spec |= {"game": dataclasses.replace(market, regret=True), "target": [2.625, 2.125, 1.625]}
    actual = sdk.simulate(spec)
    for metric in ("action[0]", "nash_gap", "regret", "distance_sq"):
        np.testing.assert_allclose(actual[metric], built_in[metric], atol=1e-6)
    assert actual.summary["numerical"] == ["gradient"] * (kind == "vector") + ["nash_gap", "regret"]
    assert sdk.run(spec).final.equals(actual.final)


def test_true_regret_is_far_below_the_bound_in_a_contest():
    def compute_contest_payoffs(*efforts):
        return [10 * x / sum(efforts) - x for x in efforts]

    game = sdk.Mechanism(compute_contest_payoffs, [sdk.Box(1e-6, 10)] * 5, concave=True)
    spec = {"rounds": 300, "replicas": 2, "seed": 1, "record_every": 300, "trace": ["action"]}
    bound = sdk.simulate(spec | {"game": game})["regret_bound"]
    results = sdk.simulate(spec | {"game": dataclasses.replace(game, regret=True)})
    efforts = np.array([results.trace("action", i)[..., 0] for i in range(5)])
    grid = np.linspace(1e-6, 10, 2001)[:, None, None]
    for i, payoffs in enumerate(compute_contest_payoffs(*efforts)):
        rivals = efforts.sum(axis=0) - efforts[i]
        regret = (compute_contest_payoffs(grid, rivals)[0] - payoffs).sum(axis=1).max(axis=0)
        np.testing.assert_allclose(results["regret"][i], regret, atol=2e-3)
    assert (results["regret"] < bound).all(axis=None)


@pytest.mark.parametrize("payoffs", [PAYOFFS, PAYOFFS[:, :2], PAYOFFS[:, 1:]])
def test_a_small_finite_game_has_the_metrics_of_its_table(payoffs):
    game = sdk.Mechanism(lambda a, b: payoffs[:, a, b], list(map(sdk.Finite, payoffs.shape[1:])))
    actual, built_in = (
        sdk.simulate(SMALL_SPEC | {"game": game}),
        sdk.simulate(SMALL_SPEC | {"game": payoffs}),
    )
    for metric in ("exploitability_avg", "reported_exploitability"):
        np.testing.assert_allclose(actual[metric], built_in[metric])
    assert not actual.summary.get("numerical")


def make_switching_spec(**options):
    calls = itertools.count(1)
    game = sdk.Mechanism(
        lambda *actions: look_up_payoffs(*actions) * (1 if next(calls) <= 100 else -1),
        ACTION_SETS,
        **options,
    )
    return SMALL_SPEC | {"game": game, "rounds": 500}, calls


@pytest.mark.parametrize("play", [sdk.simulate, sdk.run])
def test_a_game_that_counts_its_calls_is_refused(play):
    with pytest.raises(sdk.BadValue, match=r"must keep no state.*`vectors=None`"):
        play(make_switching_spec()[0])


@pytest.mark.parametrize("play", [sdk.simulate, sdk.run])
def test_a_game_with_state_is_called_once_a_round(play):
    spec, calls = make_switching_spec(vectors=None)
    play(spec)
    assert next(calls) == 501


def test_a_game_with_state_may_give_its_own_vectors():
    calls = itertools.count(1)
    game = sdk.Mechanism(
        lambda a, b: [0 * next(calls) * a, 0 * b],
        ACTION_SETS,
        vectors=lambda a, b: [np.zeros((4, 3)), np.zeros((4, 2))],
        stateful=True,
    )
    assert (sdk.simulate(SMALL_SPEC | {"game": game})["regret"] == 0).all(axis=None)
    assert next(calls) == 6


def test_a_finite_game_needs_only_its_payoffs_for_regret():
    actual = sdk.run(SMALL_SPEC | {"game": sdk.Mechanism(look_up_payoffs, ACTION_SETS)}, [Hedge()])
    pd.testing.assert_frame_equal(actual["regret"], sdk.run(SMALL_SPEC, [Hedge()])["regret"])


def test_a_mechanism_can_be_a_command():
    code = "import runpy, sys; runpy.run_path(sys.argv[1])['market'].serve()"
    command = [sys.executable, "-c", code, EXAMPLES / "cournot.py"]
    game = {"mechanism": market.spec()["mechanism"] | {"command": command}}
    started = sdk.run(SMALL_SPEC | {"game": game})
    assert started.final.equals(sdk.run(SMALL_SPEC | {"game": market}).final)


def make_spec_failing_in_round_3(fault, **options):
    rounds = itertools.count(1)
    game = sdk.Mechanism(
        lambda *actions: fault() if next(rounds) == 3 else look_up_payoffs(*actions),
        ACTION_SETS,
        vectors=None,
        **options,
    )
    return SMALL_SPEC | {"game": game, "feedback": {"kind": "bandit"}}


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        (lambda: 1 / 0, ZeroDivisionError, "division by zero"),
        (lambda: None, sdk.BadValue, "round 3: expected 2 arrays, one per player, got None"),
        (lambda: np.zeros((2, 3)), sdk.BadValue, "player 0, round 3: expected shape"),
        (
            lambda: [[0] * 4, [0, 0, np.nan, 0]],
            sdk.BadValue,
            "payoffs of player 1, round 3, replica 2: expected finite numbers",
        ),
    ],
)
def test_a_fault_ends_the_match_with_its_reason(fault, error, message):
    with pytest.raises(error, match=message):
        sdk.run(make_spec_failing_in_round_3(fault), out="out")
    results = sdk.load("out")
    assert message in results.summary["reason"]
    assert results.summary["rounds_played"] == 2
    assert results["payoff"].shape == (4, 2)


def test_a_stall_ends_the_match_with_the_results_so_far():
    spec = make_spec_failing_in_round_3(
        lambda: time.sleep(0.8) or np.zeros((2, 4)), timeout_seconds=0.4
    )
    with pytest.raises(sdk.MatchStopped, match="mechanism") as stopped:
        sdk.run(spec)
    assert stopped.value.results.summary["rounds_played"] == 2


def test_a_mechanism_for_other_action_sets_is_refused(hannan):
    server = hannan.serve(SMALL_SPEC | {"game": sdk.Mechanism(look_up_payoffs, ACTION_SETS).spec()})
    with pytest.raises(sdk.HannanError, match=r"the spec has the action sets \[Finite"):
        market.serve(server.address)


def test_a_resumed_match_has_the_regret_of_an_uninterrupted_one():
    spec = SMALL_SPEC | {"game": dataclasses.replace(market, regret=True)}

    class FailingAgent(ScriptedAgent):
        def act(self, round):
            return 1 / 0 if round == 3 else super().act(round)

    with pytest.raises(ZeroDivisionError):
        sdk.run(spec, {0: FailingAgent(np.ones(4))}, out="out")
    resumed = sdk.run(spec, {0: ScriptedAgent(np.ones(4))}, out="out")
    assert {"nash_gap", "regret"} <= set(resumed.final["metric"])
    pd.testing.assert_frame_equal(
        resumed.final, sdk.simulate(spec, [ScriptedAgent(np.ones(4))]).final
    )
