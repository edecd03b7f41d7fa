# mypy: allow-untyped-decorators, no-warn-return-any
"""Two bidders at the first price in Numba, in float64: one replica at a time, so all is in cache.

Each bidder has an AdaHedge for each of its values. Their summed payoffs also give its regret.
"""

import numpy as np
from numpy.random import Generator

from bench.peers.numba_finite import inline, kernel, sample_action
from bench.workload import Floats

_MIN_EXPONENT = -40.0  # A smaller exponent's weight is lost in rounding.


@inline
def _compute_weights(
    sums: Floats, row: int, maximum: float, rate: float, weights: Floats, player: int
) -> float:
    """Fills the player's weights, and returns their sum. Skips negligible weights at either end."""
    first, last, cutoff = 0, sums.shape[1] - 1, maximum + _MIN_EXPONENT / rate
    while sums[row, first] < cutoff:
        first += 1
    while sums[row, last] < cutoff:
        last -= 1
    for bid in range(sums.shape[1]):
        weights[player, bid] = 0.0
    total = 0.0
    for bid in range(first, last + 1):
        weights[player, bid] = np.exp(rate * (sums[row, bid] - maximum))
        total += weights[player, bid]
    return total


@kernel
def play_first_price(
    values: Floats, bids: Floats, rounds: int, replicas: int, rng: Generator
) -> Floats:
    levels, count, log_count = len(values), len(bids), np.log(len(bids))
    regret, weights, payoffs = np.empty((replicas, 2)), np.empty((2, count)), np.empty(count)
    drawn, played = np.empty(2, np.int64), np.empty(2, np.int64)
    rates, totals = np.empty(2), np.empty(2)
    for replica in range(replicas):
        # A row for each player and value.
        sums, maxima, gaps = (
            np.zeros((2 * levels, count)),
            np.zeros(2 * levels),
            np.zeros(2 * levels),
        )
        realized = np.zeros(2)
        for _ in range(rounds):
            for player in range(2):
                drawn[player] = int(rng.random() * levels)
                row = player * levels + drawn[player]
                rates[player] = log_count / max(gaps[row], 1e-200)
                totals[player] = _compute_weights(
                    sums, row, maxima[row], rates[player], weights, player
                )
                played[player] = sample_action(weights, player, rng.random() * totals[player])
            for player in range(2):
                row, value = player * levels + drawn[player], values[drawn[player]]
                rival, expected = played[1 - player], 0.0
                for bid in range(count):
                    share = 1.0 if bid > rival else 0.5 if bid == rival else 0.0
                    payoffs[bid] = share * (value - bids[bid])
                    expected += weights[player, bid] * payoffs[bid]
                    sums[row, bid] += payoffs[bid]
                realized[player] += payoffs[played[player]]
                maximum = sums[row, 0]
                for bid in range(1, count):
                    maximum = max(maximum, sums[row, bid])
                growth = (
                    _compute_weights(sums, row, maximum, rates[player], weights, player)
                    / totals[player]
                )
                mix = maximum - maxima[row] + np.log(growth) / rates[player]
                gaps[row] += max(mix - expected / totals[player], 0.0)
                maxima[row] = maximum
        for player in range(2):
            best = maxima[player * levels : (player + 1) * levels].sum()
            regret[replica, player] = best - realized[player]
    return regret.T
