# mypy: allow-untyped-decorators, no-warn-return-any
"""Two-player finite games in Numba, in float64: one replica at a time, so all is in cache.

`payoffs` is indexed [player][rival's action][own action]. Each loop returns regrets, which it works
out at the end from how often the rival played each action.
"""

import numba
import numpy as np
from numpy.random import Generator

from bench.workload import Floats

kernel = numba.njit(nogil=True, fastmath=True, error_model="numpy", cache=True)
inline = numba.njit(fastmath=True, error_model="numpy", inline="always")


@inline
def exponentiate(scores: Floats, weights: Floats, player: int) -> float:
    """Fills the player's weights, and returns their sum."""
    maximum = scores[player, 0]
    for action in range(1, scores.shape[1]):
        maximum = max(maximum, scores[player, action])
    total = 0.0
    for action in range(scores.shape[1]):
        weights[player, action] = np.exp(scores[player, action] - maximum)
        total += weights[player, action]
    return total


@inline
def sample_action(weights: Floats, player: int, threshold: float) -> int:
    choice, cumulative = 0, 0.0
    for action in range(weights.shape[1] - 1):
        cumulative += weights[player, action]
        choice += cumulative <= threshold
    return choice


@kernel
def _compute_regret(
    payoffs: Floats, rival_counts: Floats, realized: Floats, regret: Floats
) -> None:
    for player in range(2):
        totals = np.zeros(payoffs.shape[2])
        for rival in range(payoffs.shape[1]):
            for action in range(payoffs.shape[2]):
                totals[action] += rival_counts[player, rival] * payoffs[player, rival, action]
        regret[player] = totals.max() - realized[player]


@kernel
def play_hedge(
    payoffs: Floats, steps: Floats, sigma: float, replicas: int, rng: Generator
) -> Floats:
    actions = payoffs.shape[1]
    regret, weights, played = np.empty((replicas, 2)), np.empty((2, actions)), np.empty(2, np.int64)
    for replica in range(replicas):
        scores, rival_counts, realized = np.zeros((2, actions)), np.zeros((2, actions)), np.zeros(2)
        for step in steps:
            for player in range(2):
                total = exponentiate(scores, weights, player)
                played[player] = sample_action(weights, player, rng.random() * total)
            for player in range(2):
                rival = played[1 - player]
                rival_counts[player, rival] += 1
                realized[player] += payoffs[player, rival, played[player]]
                for action in range(actions):
                    noise = sigma * rng.standard_normal()
                    scores[player, action] += step * (payoffs[player, rival, action] + noise)
        _compute_regret(payoffs, rival_counts, realized, regret[replica])
    return regret.T


@kernel
def play_epsilon_hedge(
    payoffs: Floats, steps: Floats, explorations: Floats, replicas: int, rng: Generator
) -> Floats:
    """One score changes in a round, so one weight is computed again, unless it could overflow."""
    actions = payoffs.shape[1]
    regret, x, played = np.empty((replicas, 2)), np.empty((2, actions)), np.empty(2, np.int64)
    for replica in range(replicas):
        scores, rival_counts, realized = np.zeros((2, actions)), np.zeros((2, actions)), np.zeros(2)
        weights = np.ones((2, actions))
        for t in range(len(steps)):
            for player in range(2):
                total = 0.0
                for action in range(actions):
                    total += weights[player, action]
                floor, scale = explorations[t] / actions, (1 - explorations[t]) / total
                for action in range(actions):
                    x[player, action] = floor + scale * weights[player, action]
                played[player] = sample_action(x, player, rng.random())
            for player in range(2):
                own_action, rival = played[player], played[1 - player]
                rival_counts[player, rival] += 1
                realized[player] += payoffs[player, rival, own_action]
                scores[player, own_action] += (
                    steps[t] * payoffs[player, rival, own_action] / x[player, own_action]
                )
                if scores[player, own_action] < 100:
                    weights[player, own_action] = np.exp(scores[player, own_action])
                else:
                    maximum = scores[player, own_action]
                    for action in range(actions):
                        scores[player, action] -= maximum
                    exponentiate(scores, weights, player)
        _compute_regret(payoffs, rival_counts, realized, regret[replica])
    return regret.T


@kernel
def play_q_learning(
    payoffs: Floats,
    initial: Floats,
    rate: float,
    discount: float,
    rounds: int,
    replicas: int,
    rng: Generator,
) -> Floats:
    """Explores with probability exp(-10 t / rounds), and keeps each state's best action."""
    actions = len(initial)
    regret, played = np.empty((replicas, 2)), np.empty(2, np.int64)
    q, decay_factor = np.empty((2, actions**2, actions)), np.exp(-10 / rounds)
    for replica in range(replicas):
        rival_counts, realized = np.zeros((2, actions)), np.zeros(2)
        q[:] = initial
        best = np.full((2, actions**2), initial.argmax())
        state, exploration = int(rng.random() * actions**2), 1.0
        for _ in range(rounds):
            exploration *= decay_factor
            for player in range(2):
                u = rng.random()
                explores = u < exploration
                played[player] = int(u / exploration * actions) if explores else best[player, state]
            next_state = int(played[0] * actions + played[1])
            for player in range(2):
                own_action, rival = played[player], played[1 - player]
                greedy: int | np.int64 = best[player, state]
                rival_counts[player, rival] += 1
                realized[player] += payoffs[player, rival, own_action]
                next_value = q[player, next_state, best[player, next_state]]
                change = (
                    payoffs[player, rival, own_action]
                    + discount * next_value
                    - q[player, state, own_action]
                )
                q[player, state, own_action] += rate * change
                if own_action == greedy and change < 0:
                    for action in range(actions):
                        if q[player, state, action] > q[player, state, greedy]:
                            greedy = action
                elif q[player, state, own_action] > q[player, state, greedy]:
                    greedy = own_action
                best[player, state] = greedy
            state = next_state
        _compute_regret(payoffs, rival_counts, realized, regret[replica])
    return regret.T
