# mypy: allow-untyped-decorators
"""A user's Q-learner, with Numba inside `act` and `observe`. The rule is numba_finite's."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

import hannan
from bench.peers.numba_finite import kernel
from bench.workload import Floats

Integers = NDArray[np.int64]
_DRAW_BLOCK_ROUNDS = (
    64  # Rounds of random numbers drawn at once: handing Numba a Generator is slow.
)


@kernel
def _act(greedy: Integers, draws: Floats, exploration: float, size: int, played: Integers) -> None:
    for replica, u in enumerate(draws):
        played[replica] = int(u / exploration * size) if u < exploration else greedy[replica]


@kernel
def _learn(
    q: Floats,
    best: NDArray[np.uint8],
    memory: Integers,
    own_action: Integers,
    rival: Integers,
    payoffs: Floats,
    rate: float,
    discount: float,
) -> None:
    """The tables outgrow the cache. Short passes without branches let their reads overlap."""
    replicas, _, size = q.shape
    states, greedy, next_states = memory[0], memory[1], memory[2]
    for r in range(replicas):
        next_states[r] = own_action[r] * size + rival[r]
        greedy[r] = best[r, next_states[r]]
    for r in range(replicas):
        target = payoffs[r] + discount * q[r, next_states[r], greedy[r]]
        q[r, states[r], own_action[r]] += rate * (target - q[r, states[r], own_action[r]])
    for r in range(replicas):
        row, argmax, maximum = q[r, states[r]], 0, -np.inf
        for action in range(size):
            argmax = action if row[action] > maximum else argmax
            maximum = max(maximum, row[action])
        best[r, states[r]] = argmax
        states[r], greedy[r] = next_states[r], best[r, next_states[r]]


class QLearner(hannan.Agent):
    def __init__(self, initial: Sequence[float], rate: float, discount: float) -> None:
        self._row = np.array(initial)
        self._rate, self._discount = rate, discount

    def start(self, seat: hannan.Seat) -> None:
        self._seat, self._size = seat, seat.actions.size
        self._rng = np.random.Generator(np.random.SFC64(seat.key))
        self._table = np.tile(self._row, (seat.replicas, self._size**2, 1))
        self._best = np.full(self._table.shape[:2], self._row.argmax(), np.uint8)
        self._memory = np.empty((3, seat.replicas), np.int64)
        self._memory[0] = self._rng.integers(self._size**2, size=seat.replicas)
        self._greedy = self._memory[1]
        self._greedy[:] = self._row.argmax()
        self._played = np.empty(seat.replicas, np.int64)

    def act(self, round: int) -> Integers:
        if round % _DRAW_BLOCK_ROUNDS == 1:
            self._draws = self._rng.random((_DRAW_BLOCK_ROUNDS, self._seat.replicas))
        exploration = math.exp(-10 * round / self._seat.rounds)
        _act(
            self._greedy,
            self._draws[round % _DRAW_BLOCK_ROUNDS],
            exploration,
            self._size,
            self._played,
        )
        return self._played

    def observe(self, feedback: hannan.Feedback) -> None:
        outcome = feedback.action, feedback.profile[1 - self._seat.player], feedback.values
        _learn(self._table, self._best, self._memory, *outcome, self._rate, self._discount)
