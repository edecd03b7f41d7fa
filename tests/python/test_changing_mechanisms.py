"""Mechanisms that depend on the round, draw random numbers or deal contexts."""

import dataclasses
import json
import os
import runpy
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import hannan as sdk
from e2e.support import BINARY
from python.agents import EXAMPLES

VALUES = [2.0, 5.0, 7.0]
VALUE_CONTEXT = sdk.Context("value", VALUES)
SHORT_SPEC = {"rounds": 130, "replicas": 3, "seed": 5}
TRACED_SPEC = SHORT_SPEC | {"trace": ["action", "payoff"]}


def deal_values(rng, replicas):
    return rng.choice(VALUES, (2, replicas))


def compute_first_price_payoffs(a, b, contexts):
    share = (1 + np.sign(a - b)) / 2
    return share * (contexts[0][:, 0] - a), (1 - share) * (contexts[1][:, 0] - b)


def compute_cournot_payoffs(x, y, round, rng):
    margin = 6 + np.sin(round / 9) + rng.normal(size=x.shape) - x - y
    return x * margin, y * margin


AUCTION = sdk.Mechanism(
    compute_first_price_payoffs, [sdk.Finite(7)] * 2, contexts=[VALUE_CONTEXT] * 2, deal=deal_values
)
COURNOT = sdk.Mechanism(compute_cournot_payoffs, [sdk.Box(0, 9)] * 2, concave=True)
GAMES = {
    "demand": runpy.run_path(EXAMPLES / "drifting_demand.py")["market"],
    "positions": runpy.run_path(EXAMPLES / "position_auction.py")["auction"],
    "cournot": COURNOT,
    "one is told": sdk.Mechanism(
        lambda a, b, contexts: (a * contexts[0][:, 0] - b, b * contexts[0][:, 1] - a),
        [sdk.Finite(2)] * 2,
        contexts=[sdk.Context(["x", "y"], [[1, -2], [-3, 4]]), None],
        deal=lambda rng, replicas: [rng.choice([[1, -2], [-3, 4]], replicas), None],
    ),
}


def get_traces(results, name):
    return [results.trace(name, i).reshape(SHORT_SPEC["rounds"], -1) for i in range(2)]


def test_regret_is_against_the_best_bid_for_each_value():
    results = sdk.simulate(SHORT_SPEC | {"game": AUCTION, "trace": ["action", "context"]})
    bids, values = get_traces(results, "action"), get_traces(results, "context")
    for i in range(2):
        rival = bids[1 - i]
        action_payoffs = np.array(
            [((b > rival) + (b == rival) / 2) * (values[i] - b) for b in range(7)]
        )
        best = sum((action_payoffs * (values[i] == v)).sum(axis=1).max(axis=0) for v in VALUES)
        realized = np.take_along_axis(action_payoffs, bids[i][None], 0)[0].sum(axis=0)
        np.testing.assert_allclose(results["regret"][i], best - realized)
    assert len({column.tobytes() for player_values in values for column in player_values.T}) == 6
    assert "nash_gap" not in set(results.final["metric"])


def test_dynamic_regret_is_against_each_rounds_own_draw():
    def compute_market_payoffs(a, b, round, rng):
        demand = 5 + 3 * np.sin(round / 9) + rng.normal(size=len(a))
        return (1 + a) * (demand - a + b / 2), (1 + b) * (demand - b + a / 2)

    results = sdk.simulate(
        TRACED_SPEC | {"game": sdk.Mechanism(compute_market_payoffs, [sdk.Finite(6)] * 2)}
    )
    actions, payoffs = get_traces(results, "action"), get_traces(results, "payoff")
    other = np.arange(6)[:, None, None]
    for own, action_payoffs, i in zip(actions, payoffs, range(2), strict=True):
        gains = (1 + other) * (action_payoffs / (1 + own) + own - other) - action_payoffs
        np.testing.assert_allclose(results["dynamic_regret"][i], gains.max(axis=0).sum(axis=0))
        np.testing.assert_allclose(results["regret"][i], gains.sum(axis=1).max(axis=0))
    demand = payoffs[0] / (1 + actions[0]) + actions[0] - actions[1] / 2
    draws = demand - 5 - 3 * np.sin(np.arange(1, 131) / 9)[:, None]
    assert len(np.unique(draws.round(9))) == draws.size
    assert draws.std() == pytest.approx(1, abs=0.15)


def test_gradients_gaps_and_regret_replay_the_draws():
    def compute_gradients(x, y, round, rng):
        margin = 6 + np.sin(round / 9) + rng.normal(size=x.shape) - x - y
        return margin - x, margin - y

    spec = TRACED_SPEC | {"feedback": {"kind": "vector"}, "record_every": 130}
    results = sdk.simulate(spec | {"game": dataclasses.replace(COURNOT, regret=True)})
    exact = sdk.simulate(spec | {"game": dataclasses.replace(COURNOT, vectors=compute_gradients)})
    np.testing.assert_allclose(
        get_traces(results, "action"), get_traces(exact, "action"), atol=1e-5
    )

    margins = {}

    def record_margins(x, y, round, rng):
        margins[round] = 6 + np.sin(round / 9) + rng.normal(size=len(x))
        return 0 * x, 0 * y

    sdk.simulate(
        SHORT_SPEC | {"game": sdk.Mechanism(record_margins, COURNOT.actions, vectors=None)}
    )
    actions, payoffs, gap = get_traces(results, "action"), get_traces(results, "payoff"), 0
    for i in range(2):
        residual_margins = np.array(list(margins.values())) - actions[1 - i]
        best = 130 * (residual_margins.mean(axis=0) / 2) ** 2
        np.testing.assert_allclose(results["regret"][i], best - payoffs[i].sum(axis=0), atol=1e-4)
        gap += np.maximum(residual_margins[-1] / 2, 0) ** 2 - payoffs[i][-1]
    np.testing.assert_allclose(results["nash_gap"], gap, atol=1e-5)


@pytest.mark.parametrize("name", GAMES)
def test_run_equals_simulate(name):
    spec = SHORT_SPEC | {"game": GAMES[name], "record_every": 50}
    results = sdk.simulate(spec)
    assert sdk.run(spec).final.equals(results.final)
    assert not sdk.simulate(spec | {"seed": 6}).final.equals(results.final)


CRASHING_SCRIPT = f"""
import os, runpy, signal, sys

example = runpy.run_path(sys.argv[1])
game = example[sys.argv[2]]
from hannan._mechanisms.session import MechanismSession

answer = MechanismSession._build_reply

def dying(self):
    if self._query.round == 70 and "DIE" in os.environ:
        os.kill(os.getpid(), {signal.SIGKILL:d})
    return answer(self)

MechanismSession._build_reply = dying
game.serve()
"""


@pytest.mark.parametrize(
    ("name", "file", "variable"),
    [("demand", "drifting_demand.py", "market"), ("positions", "position_auction.py", "auction")],
)
def test_a_killed_and_resumed_match_equals_an_uninterrupted_one(name, file, variable):
    Path("game.py").write_text(CRASHING_SCRIPT)
    game = GAMES[name].spec()
    game["mechanism"]["command"] = [sys.executable, "game.py", str(EXAMPLES / file), variable]
    Path("spec.yaml").write_text(json.dumps(SHORT_SPEC | {"game": game}, default=np.ndarray.tolist))
    command = [BINARY, "run", "spec.yaml", "--out", "out"]
    assert subprocess.run(command, env=os.environ | {"DIE": "1"}, check=False).returncode
    assert sdk.load("out").summary["rounds_played"] == 69
    subprocess.run(command, check=True)
    assert sdk.load("out").final.equals(sdk.simulate(SHORT_SPEC | {"game": GAMES[name]}).final)


def test_a_round_parameter_makes_a_game_change_unless_it_is_bound():
    sets = [sdk.Finite(2)] * 2
    changing = sdk.Mechanism(lambda a, b, round: (a * round, b), sets).spec()["mechanism"]
    bound = partial(lambda a, b, round: (a * round, b), round=3)
    fixed = sdk.Mechanism(bound, sets).spec()["mechanism"]
    assert changing["changing"]
    assert "payoffs" not in changing
    assert "changing" not in fixed
    assert fixed["payoffs"][0] == [[0, 0], [3, 3]]


@pytest.mark.parametrize("play", [sdk.simulate, sdk.run])
def test_parameters_with_defaults_are_passed(play):
    def compute_payoffs(action, round=1, rng=None, contexts=None):
        assert contexts is None  # The game has none.
        return [round + 0 * rng.random(len(action))]

    results = play({"game": sdk.Mechanism(compute_payoffs, [sdk.Finite(2)]), "rounds": 99})
    assert results["payoff"].iloc[0, 0] == pytest.approx((1 + 99) / 2)


def test_dealing_parameters_with_defaults_are_passed():
    game = sdk.Mechanism(
        lambda action, contexts=None: [contexts[0][:, 0]],
        [sdk.Finite(2)],
        contexts=[sdk.Context("value", [1, 2, 3])],
        deal=lambda round=1, replicas=1: [np.full(replicas, round)],
    )
    results = sdk.simulate({"game": game, "rounds": 3, "replicas": 2})
    assert results["payoff"][0].tolist() == pytest.approx([2, 2])


def test_draws_that_depend_on_the_actions_are_refused_if_others_are_tried():
    def draw_sales(a, b, rng):
        return rng.poisson(1 + 4 * a), rng.poisson(1 + 4 * b)

    game = sdk.Mechanism(draw_sales, [sdk.Finite(2)] * 2)
    with pytest.raises(sdk.BadValue, match="more or fewer numbers from `rng`"):
        sdk.simulate(SHORT_SPEC | {"game": game})
    assert sdk.simulate(SHORT_SPEC | {"game": dataclasses.replace(game, vectors=None)}).complete


def test_a_changing_game_is_still_audited():
    private_rng = np.random.default_rng(0)
    game = sdk.Mechanism(
        lambda a, b, round: (a + private_rng.random(len(a)), b), [sdk.Finite(2)] * 2
    )
    with pytest.raises(sdk.BadValue, match="must keep no state"):
        sdk.simulate(SHORT_SPEC | {"game": game})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"deal": None}, "`contexts` needs `deal`"),
        ({"contexts": [VALUE_CONTEXT]}, "for each of 2 players"),
        ({"contexts": VALUE_CONTEXT}, "for each of 2 players"),
        ({"contexts": (), "deal": None}, "for each of 2 players"),
        ({"deal": lambda rng, size: ()}, "deal: .*'size'.*round, rng, replicas"),
        ({"payoffs": lambda round, a, b: ()}, "the actions of 2 players, and then"),
        ({"actions": [sdk.Box(0, 1)] * 2, "regret": True}, "no benchmark"),
    ],
)
def test_a_bad_mechanism_is_refused(change, message):
    with pytest.raises(sdk.HannanError, match=message):
        dataclasses.replace(AUCTION, **change)


def test_levels_need_a_column_for_each_name():
    with pytest.raises(sdk.HannanError, match=r"expected shape \(levels, 2\)"):
        sdk.Context(["value", "budget"], [1, 2])


@pytest.mark.parametrize("play", [sdk.simulate, sdk.run])
@pytest.mark.parametrize(
    ("dealt", "message"),
    [
        ([[2, 2, 2]], "deal, round 4: expected 2 arrays"),
        ([[2, 2, 2], [2, 2]], r"context of player 1, round 4: expected shape \(3, 1\)"),
        ([[2, 2, 2], [2, 5, 6]], r"player 1, round 4, replica 2: .* levels, got \[6.0\]"),
    ],
)
def test_a_bad_deal_stops_the_match(play, dealt, message):
    game = dataclasses.replace(AUCTION, deal=lambda round: dealt if round == 4 else [VALUES] * 2)
    with pytest.raises(sdk.BadValue, match=message):
        play(SHORT_SPEC | {"game": game})


def test_nothing_is_dealt_after_the_last_round():
    rows = np.full((SHORT_SPEC["rounds"], 2, 3), 5)
    game = dataclasses.replace(AUCTION, deal=lambda round: rows[round - 1])
    assert sdk.simulate(SHORT_SPEC | {"game": game}).complete
