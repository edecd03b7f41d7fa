# mypy: allow-untyped-decorators, no-warn-return-any
"""Hedge players on a graph in Numba, in float64, one replica at a time."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from bench.peers.numba_finite import exponentiate, kernel, sample_action
from bench.player_workloads import ACTION_COUNT
from bench.workload import Floats


@kernel
def play_hedge(
    row_starts: NDArray[np.uint32],
    neighbours: NDArray[np.uint32],
    payoffs: Floats,
    steps: Floats,
    sigma: float,
    replicas: int,
    rng: Generator,
) -> Floats:
    """Returns the players' mean regret, [1][replica]. The graph is in CSR form.

    One integer counts a player's neighbours on every action, in 16 bits for each action.
    """
    players = len(row_starts) - 1
    regret = np.zeros((1, replicas))
    for replica in range(replicas):
        scores, regrets = np.zeros((players, ACTION_COUNT)), np.zeros((players, ACTION_COUNT))
        weights, played = np.empty((players, ACTION_COUNT)), np.empty(players, np.uint8)
        vector = np.empty(ACTION_COUNT)
        for step in steps:
            for player in range(players):
                total = exponentiate(scores, weights, player)
                played[player] = sample_action(weights, player, rng.random() * total)
            for player in range(players):
                packed_counts = 0
                for edge in range(row_starts[player], row_starts[player + 1]):
                    packed_counts += 1 << 16 * played[neighbours[edge]]
                for action in range(ACTION_COUNT):
                    payoff = 0.0
                    for rival in range(ACTION_COUNT):
                        payoff += payoffs[action, rival] * (packed_counts >> 16 * rival & 0xFFFF)
                    vector[action] = payoff
                realized = vector[played[player]]
                for action in range(ACTION_COUNT):
                    regrets[player, action] += vector[action] - realized
                    noise = sigma * rng.standard_normal()
                    scores[player, action] += step * (vector[action] + noise)
        for player in range(players):
            regret[0, replica] += regrets[player].max() / players
    return regret
