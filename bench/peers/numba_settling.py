# mypy: allow-untyped-decorators, no-warn-return-any
"""Calvano et al.'s Q-learners in Numba, in float64: one replica at a time, until it settles."""

import numpy as np
from numpy.random import Generator

from bench.peers.numba_finite import kernel
from bench.workload import Floats


@kernel
def _compute_cycle_profit(profits: Floats, best: Floats, state: int) -> float:
    """The firms' mean profit on the cycle that greedy play enters."""
    actions = len(profits)
    for _ in range(actions**2):
        state = best[0, state] * actions + best[1, state]
    first, total, length = state, 0.0, 0
    while length == 0 or state != first:
        a, b = best[0, state], best[1, state]
        total += profits[a, b] + profits[b, a]
        state, length = a * actions + b, length + 1
    return total / (2 * length)


@kernel
def play_until_stable(
    profits: Floats,
    rate: float,
    discount: float,
    decay: float,
    stable_for: int,
    rounds: int,
    replicas: int,
    rng: Generator,
) -> Floats:
    """`profits` is [own price][rival's price]. Returns each replica's last round, and its profit.

    Each state's best action is kept, and searched for again only when its value falls.
    """
    actions, decay_factor = len(profits), np.exp(-decay)
    initial = profits.sum(axis=1) / actions / (1 - discount)
    out, played = np.empty((2, replicas)), np.empty(2, np.int64)
    q = np.empty((2, actions**2, actions))
    for replica in range(replicas):
        q[:] = initial
        best = np.full((2, actions**2), initial.argmax())
        state, exploration, t, changed_at = int(rng.random() * actions**2), 1.0, 0, 0
        while t < rounds and t - changed_at < stable_for:
            t += 1
            exploration *= decay_factor
            for player in range(2):
                u = rng.random()
                explores = u < exploration
                played[player] = int(u / exploration * actions) if explores else best[player, state]
            next_state = int(played[0] * actions + played[1])
            for player in range(2):
                own_action, greedy = played[player], best[player, state]
                next_value = q[player, next_state, best[player, next_state]]
                target = profits[own_action, played[1 - player]] + discount * next_value
                change = target - q[player, state, own_action]
                q[player, state, own_action] += rate * change
                maximum = q[player, state, greedy]
                if own_action == greedy and change < 0:
                    for action in range(actions):
                        if q[player, state, action] > maximum:
                            greedy, maximum = action, q[player, state, action]
                elif q[player, state, own_action] > maximum:
                    greedy = own_action
                if greedy != best[player, state]:
                    best[player, state], changed_at = greedy, t
            state = next_state
        out[0, replica], out[1, replica] = t, _compute_cycle_profit(profits, best, state)
    return out
