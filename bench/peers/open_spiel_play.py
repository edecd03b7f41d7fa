"""OpenSpiel's tabular Q-learners in a pricing duopoly. Regret is worked out after the clock stops.

Every profile's time step is built beforehand, so nothing is spent in an OpenSpiel environment.
"""

import itertools
import math
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from open_spiel.python.algorithms.tabular_qlearner import QLearner
from open_spiel.python.rl_environment import StepType, TimeStep

from bench.contender import Outcome
from bench.workload import SEED, Floats, Workload, compute_logit_profits


class _Exploration:
    """exp(-10 t / rounds), as an OpenSpiel ValueSchedule."""

    def __init__(self, rounds: int) -> None:
        self.value = self._decay_factor = math.exp(-10 / rounds)

    def step(self) -> float:
        self.value *= self._decay_factor
        return self.value


@dataclass(frozen=True)
class OpenSpiel:
    name: str = "OpenSpiel"

    def play(self, workload: Workload, rounds: int, replicas: int) -> Outcome:
        profits = compute_logit_profits(workload.game)
        steps = _build_time_steps(profits)
        np.random.seed(SEED)  # The learners draw from the global generator.
        pairs = [
            [_create_learner(workload, seat, rounds) for seat in range(2)] for _ in range(replicas)
        ]
        start = time.perf_counter()
        played = [_play(pair, steps, rounds) for pair in pairs]
        seconds = time.perf_counter() - start
        actions = np.transpose(played, (2, 0, 1))  # [player][replica][round]
        best = profits[:, actions[::-1]].sum(axis=3).max(axis=0)
        return Outcome(seconds, best - profits[actions, actions[::-1]].sum(axis=2))


def _build_time_steps(profits: Floats) -> dict[tuple[int, int], Any]:
    actions = list(range(len(profits)))
    return {
        (a, b): TimeStep(
            observations={"info_state": [str(state)] * 2, "legal_actions": [actions] * 2},
            rewards=[float(profits[a, b]), float(profits[b, a])],
            discounts=None,
            step_type=StepType.MID,
        )
        for state, (a, b) in enumerate(itertools.product(actions, repeat=2))
    }


def _create_learner(workload: Workload, seat: int, rounds: int) -> Any:
    initial = workload.learner["initial_values"]
    rate, discount = workload.learner["learning_rate"], workload.learner["discount"]
    learner = QLearner(seat, len(initial), rate, _Exploration(rounds), discount)
    # It has no parameter for initial values.
    learner._q_values.default_factory = initial.copy
    return learner


def _play(pair: list[Any], steps: dict[tuple[int, int], Any], rounds: int) -> list[tuple[int, int]]:
    first, second = pair
    played = [list(steps)[np.random.randint(len(steps))]]
    for _ in range(rounds):
        step = steps[played[-1]]
        played.append((first.step(step).action, second.step(step).action))
    return played[1:]
