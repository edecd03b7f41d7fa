"""Long matches neither overflow nor grow."""

import numpy as np
import pytest

from e2e.specs import make_feedback, make_spec, make_two_players
from e2e.support import LONG_MATCH_ROUNDS

pytestmark = pytest.mark.statistical
ROUNDS = 10**7
HUGE, TINY = 1e12, 1e-12


def play_long_match(hannan, game, **fields):
    match = hannan.start_match("simulate", make_spec(game, rounds=ROUNDS, replicas=1, **fields))
    results = match.expect_success(timeout=280).results
    rows = results.read_rows("metrics.csv")
    assert np.isfinite([float(row["mean"]) for row in rows]).all()
    # A NaN would be omitted from the file, so check that every round has every series.
    assert len(rows) == len({row["round"] for row in rows}) * len(results.read_final())
    return results.read_final()


@pytest.mark.parametrize(("kind", "learner"), [("vector", "hedge"), ("bandit", "epsilon_hedge")])
def test_huge_and_tiny_payoffs_stay_finite_over_ten_million_rounds(hannan, kind, learner):
    # A player gets its scale for action 1 and 0 for action 0, whatever the other plays.
    payoffs = [[[0, 0], [HUGE, HUGE]], [[0, TINY], [0, TINY]]]
    final = play_long_match(
        hannan,
        {"normal_form": {"payoffs": payoffs}},
        feedback=make_feedback(kind),
        players=make_two_players(learner),
    )
    for player, scale in enumerate([HUGE, TINY]):
        (payoff,), (regret,) = final["payoff", player], final["regret", player]
        assert payoff / scale + regret / scale / ROUNDS == pytest.approx(1)
    assert final["payoff", 0][0] / HUGE > 0.95
    # Scores differ by less than 1e-8, so the second player's strategy stays uniform.
    assert final["payoff", 1][0] / TINY == pytest.approx(0.5, abs=0.002)


@pytest.mark.parametrize("scale", [HUGE, TINY])
def test_a_huge_or_tiny_market_stays_finite_over_ten_million_rounds(hannan, scale):
    market = {"intercept": 4 * scale, "slope": scale, "costs": [0, scale], "capacities": [1, 1]}
    learner = {"learner": {"mirror_descent": {}}}
    players = [learner, learner | {"feedback": make_feedback("bandit")}]
    final = play_long_match(hannan, {"cournot": market}, players=players)
    for player in (0, 1):
        assert 0 < final["payoff", player][0] / scale <= 3
        assert abs(final["regret", player][0]) / scale <= 3 * ROUNDS


@pytest.mark.parametrize(
    ("command", "early_round", "late_round"),
    [("simulate", 10_000, 1_000_000), ("run", 2_000, 25_000)],
)
def test_memory_does_not_grow_with_rounds(hannan, command, early_round, late_round):
    # The address sanitizer would otherwise hold on to freed memory.
    env = {"ASAN_OPTIONS": "quarantine_size_mb=0:thread_local_quarantine_size_kb=0"}
    noisy = make_spec(
        feedback=make_feedback("vector", "gaussian"), rounds=LONG_MATCH_ROUNDS, replicas=32
    )
    match = hannan.start_match(command, noisy, env=env)

    def measure_memory_at_round(round_number):
        match.results.wait_for_round(round_number)
        return np.array([p.memory_info().rss for p in [match.popen, *match.list_descendants()]])

    before = measure_memory_at_round(early_round)
    assert (measure_memory_at_round(late_round) - before < 1 << 20).all()
