"""Traces, and the exploitability of mixed play, against a calculation from the exported rounds."""

import numpy as np
import pytest

from e2e.specs import COURNOT, TWO_BY_THREE, make_spec, make_two_players

ALL_TRACES = ["action", "payoff", "strategy"]


def load_trace(results, name, player):
    return np.load(results.path / f"trace/{name}-{player}.npy")


@pytest.mark.parametrize("game", [TWO_BY_THREE, COURNOT])
def test_every_way_of_playing_keeps_the_same_trace(hannan, game):
    match = make_spec(game, trace=ALL_TRACES, replicas=19)
    simulated, run = hannan.play_match("simulate", match), hannan.play_match("run", match)
    hannan.start("replay", run.path, "--out", "again").expect_success()
    for name in [f"trace/{name}-{player}.npy" for name in ALL_TRACES for player in (0, 1)]:
        assert simulated.read_bytes(name) == run.read_bytes(name)
        assert run.read_bytes(name) == (hannan.directory / "again" / name).read_bytes()


def test_a_trace_has_each_rounds_actions_payoffs_and_hedges_weights(hannan):
    players = make_two_players("hedge", step={"scale": 0.01})
    results = hannan.play_match(
        "simulate", make_spec(TWO_BY_THREE, trace=ALL_TRACES, players=players)
    )
    row, column = load_trace(results, "action", 0), load_trace(results, "action", 1)
    payoffs = np.array(TWO_BY_THREE["normal_form"]["payoffs"])
    assert row.shape == (100, 3)
    assert np.array_equal(load_trace(results, "payoff", 1), payoffs[1][row, column])
    weights = np.exp(0.01 * payoffs[0].T[column].cumsum(axis=0))[:-1]
    assert load_trace(results, "strategy", 0)[1:] == pytest.approx(
        weights / weights.sum(2)[..., None]
    )


def test_a_trace_too_big_for_memory_is_refused(hannan):
    match = make_spec(trace=["payoff"], rounds=2_000_000_000, replicas=1000)
    hannan.start_match("simulate", match).expect_failure("trace: would take 32 TB", "fewer rounds")


def test_exploitability_is_the_nash_gap_of_average_and_of_reported_play(hannan):
    results = hannan.play_match(
        "simulate", make_spec("rock_paper_scissors", trace=ALL_TRACES, rounds=2000)
    )
    table = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])

    def compute_nash_gap(x, y):  # In a zero-sum game, the realised payoffs cancel.
        return (y @ table.T).max(axis=1) + (x @ table.T).max(axis=1)

    final = results.read_final()
    average = [np.eye(3)[load_trace(results, "action", i)].mean(axis=0) for i in (0, 1)]
    assert final["exploitability_avg", None] == pytest.approx(compute_nash_gap(*average))
    assert max(final["exploitability_avg", None]) < 0.2 < min(final["nash_gap", None])
    reported = [load_trace(results, "strategy", i)[-1] for i in (0, 1)]
    assert final["reported_exploitability", None] == pytest.approx(compute_nash_gap(*reported))
