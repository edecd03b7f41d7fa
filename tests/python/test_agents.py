"""The values that an agent receives, and the errors that its author gets."""

import gc
import re
import sys
import traceback

import numpy as np
import pytest

import hannan as sdk
from e2e.support import BINARY
from python.agents import (
    COURNOT_GAME,
    EXAMPLES,
    KELLY_GAME,
    PAYOFFS,
    SMALL_SPEC,
    Hedge,
    ScriptedAgent,
)

ROWS, COLUMNS = [0, 1, 2, 0], [0, 0, 1, 1]


@pytest.fixture(params=[sdk.simulate, sdk.run])
def play(request):
    return request.param


def test_vector_feedback_and_regret_follow_the_table(play):
    row, column = ScriptedAgent(ROWS), ScriptedAgent(COLUMNS)
    results = play(SMALL_SPEC, [row, column])
    assert (column.seat.player, column.seat.actions) == (1, sdk.Finite(2))
    assert (column.seat.feedback, column.seat.rounds, column.seat.replicas) == ("vector", 5, 4)
    assert [feedback.round for feedback in row.feedbacks] == [1, 2, 3, 4, 5]
    assert row.feedbacks[-1].action.tolist() == ROWS
    np.testing.assert_array_equal(row.feedbacks[-1].values, PAYOFFS[0][:, COLUMNS].T)
    np.testing.assert_array_equal(column.feedbacks[-1].values, PAYOFFS[1][ROWS])
    regret = 5 * (PAYOFFS[0][:, COLUMNS].max(axis=0) - PAYOFFS[0][ROWS, COLUMNS])
    np.testing.assert_array_equal(results["regret"][0], regret)
    assert results.summary["players"][0]["agent"] == "ScriptedAgent"


def test_points_have_the_replica_first(play):
    bids = np.array([[[0.1, 0.2], [0.3, 0.4], [0.5, 0]], [[1, 0.5], [0.2, 0.7], [0, 2]]])
    agents = [ScriptedAgent(player_bids) for player_bids in bids]
    spec = {"game": KELLY_GAME, "feedback": {"kind": "bandit"}, "rounds": 1, "replicas": 3}
    play(spec, agents)
    assert agents[1].seat.actions == sdk.Budget(2, 2)
    payoff = (2 * bids[1] / (1 + bids.sum(axis=0)) - bids[1]).sum(axis=1)
    np.testing.assert_allclose(agents[1].feedbacks[0].values, payoff)


def test_a_reported_strategy_reaches_the_results(play):
    results = play(SMALL_SPEC | {"rounds": 2}, [Hedge(), ScriptedAgent(COLUMNS)])
    weights = np.exp(PAYOFFS[0][:, COLUMNS])
    expected = np.log(weights[2] / weights.sum(axis=0))
    np.testing.assert_allclose(results["reported_log_strategy[2]"][0], expected)


def test_per_replica_agents_get_scalars_and_keys_of_their_own(play):
    choices = iter(ROWS)
    adapter = sdk.PerReplica(lambda: ScriptedAgent(next(choices)))
    play(SMALL_SPEC | {"feedback": {"kind": "bandit"}}, [adapter, ScriptedAgent(COLUMNS)])
    assert len({agent.seat.key for agent in adapter.agents}) == 4
    assert [agent.feedbacks[0].action for agent in adapter.agents] == ROWS
    assert [agent.feedbacks[0].values for agent in adapter.agents] == list(
        PAYOFFS[0][ROWS, COLUMNS]
    )


@pytest.mark.parametrize(
    ("game", "action", "message"),
    [
        (PAYOFFS, 1, "round 1: expected shape (4,), with the replica first, got ()"),
        (PAYOFFS, None, "round 1: expected integers, got None"),
        (PAYOFFS, np.zeros(4), "round 1: expected integers, got dtype float64"),
        (PAYOFFS, [0, 0, 2**32, 0], "replica 2: expected an index from 0 to 2, got 4294967296"),
        (PAYOFFS, lambda t: [0, 2 - t, 0, 0], "round 3, replica 1: expected an index"),
        (
            COURNOT_GAME,
            [1, 2, 3, np.nan],
            "replica 3: expected a point from [0.0] to [4.0], got [nan]",
        ),
        (KELLY_GAME, np.zeros((2, 4)), "expected shape (4, 2), with the replica first, got (2, 4)"),
        (
            KELLY_GAME,
            np.ones((4, 2)),
            "replica 0: expected non-negative numbers that sum to at most",
        ),
    ],
)
def test_a_bad_action_is_explained(play, game, action, message):
    with pytest.raises(sdk.BadValue, match=r"^ScriptedAgent\.act, .*" + re.escape(message)):
        play(SMALL_SPEC | {"game": game}, [ScriptedAgent(action)])


def test_a_bad_scalar_or_strategy_is_explained(play):
    choices = iter([0, 0, [1, 2], 0])
    with pytest.raises(sdk.BadValue, match=r"round 1, replica 2: expected an index .* \[1, 2\]"):
        play(SMALL_SPEC, [sdk.PerReplica(lambda: ScriptedAgent(next(choices)))])
    agent = ScriptedAgent(ROWS)
    agent.strategy = lambda: np.ones((4, 3))
    with pytest.raises(sdk.BadValue, match="strategy, round 1, replica 0: expected probabilities"):
        play(SMALL_SPEC, [agent])


def test_an_exception_reaches_the_author_and_the_server(play):
    with pytest.raises(ZeroDivisionError):
        play(SMALL_SPEC, [ScriptedAgent(lambda t: [0 // (3 - t)] * 4)], out="out")
    results = sdk.load("out")
    assert (results.complete, results.summary["rounds_played"]) == (False, 2)
    assert "ZeroDivisionError: division by zero" in results.summary["reason"]


def test_ctrl_c_keeps_the_results_so_far():
    def interrupt_in_round_3(round):
        if round == 3:
            raise KeyboardInterrupt
        return ROWS

    with pytest.raises(KeyboardInterrupt) as raised:
        sdk.run(SMALL_SPEC, [ScriptedAgent(interrupt_in_round_3)])
    directory = re.search(r"hannan.load\('(.*)'\)", raised.value.__notes__[0])[1]
    assert directory in "".join(traceback.format_exception(raised.value))
    del raised
    gc.collect()
    assert sdk.load(directory).summary["rounds_played"] == 2


@pytest.mark.parametrize("output", ["Loading\n", "Loading... ", '{"server": "mine"}\n'])
def test_the_first_output_of_a_command_is_forwarded(output, tmp_path, monkeypatch, capsys):
    """Commands share the program's stdout. A wrapper script always writes to it first."""
    wrapper = tmp_path / "wrapper"
    wrapper.write_text(f"#!/bin/sh\nprintf %s '{output}'\nexec '{BINARY}' \"$@\"\n")
    wrapper.chmod(0o700)
    monkeypatch.setenv("HANNAN_BINARY", str(wrapper))
    spec = SMALL_SPEC | {"players": [{}, {"command": [str(BINARY), "agent", "--quiet"]}]}
    assert sdk.run(spec | {"deadlines": {"grace_seconds": 10}}, [ScriptedAgent(ROWS)]).complete
    assert capsys.readouterr().out == output


def test_an_agent_can_decline_a_seat(play):
    with pytest.raises(sdk.Unsupported, match="needs Finite actions, not Box"):
        play({"game": COURNOT_GAME, "rounds": 1}, [Hedge()])


def test_messages_may_exceed_the_grpc_default_of_4_mib():
    agent = ScriptedAgent(np.zeros(600, int))
    sdk.run({"game": {"random": {"actions": [1000, 2]}}, "rounds": 1, "replicas": 600}, [agent])
    assert agent.feedbacks[0].values.nbytes > 4 << 20


def test_an_agent_plays_the_same_as_a_command():
    command = {"command": [sys.executable, EXAMPLES / "hedge.py"]}
    started = sdk.run(SMALL_SPEC | {"players": [command, {}]})
    assert started.final.equals(sdk.run(SMALL_SPEC, [Hedge()]).final)


def test_the_examples_pass_the_conformance_check(hannan):
    checks = [
        hannan.start("check", "--no-score", "--", sys.executable, EXAMPLES / example)
        for example in ("hedge.py", "epsilon_greedy.py")
    ]
    for check in checks:
        assert "skipped" in check.expect_success(120).stdout
