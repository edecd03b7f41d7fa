"""A user's learners in `hannan.simulate`, and the NumPy script that would play the same match."""

import time
from dataclasses import dataclass

import numpy as np

import hannan
from bench.contender import Outcome
from bench.numba_agent import QLearner
from bench.numpy_hedge import Hedge
from bench.python_agent import HedgeAgent
from bench.workload import SEED, Floats, Workload, disable_curves


@dataclass(frozen=True)
class UserLearners:
    """The user's version of the workload's learner, in the first seats. Start-up is timed too."""

    seats: int

    @property
    def name(self) -> str:
        return f"`hannan.simulate`, the user's learner in {('one seat', 'both')[self.seats - 1]}"

    def play(self, workload: Workload, rounds: int, replicas: int) -> Outcome:
        spec = workload.build_spec(rounds, replicas) | disable_curves(rounds)
        agents = [_create_agent(workload) for _ in range(self.seats)]
        start = time.perf_counter()
        results = hannan.simulate(spec, agents)
        return Outcome(time.perf_counter() - start, np.asarray(results["regret"]).T)


def _create_agent(workload: Workload) -> hannan.Agent:
    settings = workload.learner
    if "hedge" in workload.fields["players"][0]["learner"]:
        return HedgeAgent(settings["step"]["power"])
    return QLearner(settings["initial_values"], settings["learning_rate"], settings["discount"])


class Referee:
    """W by hand: noisy payoff vectors, and regret. Arrays are indexed [action][replica]."""

    def __init__(self, payoffs: Floats, sigma: float, replicas: int, rng: np.random.Generator):
        self._payoffs, self._sigma, self._rng = payoffs, sigma, rng
        self._totals, self._realized = np.zeros((len(payoffs), replicas)), np.zeros(replicas)
        self._replicas = np.arange(replicas)

    def compute_feedback(self, action: np.ndarray, rival_action: np.ndarray) -> Floats:
        vector = self._payoffs.take(rival_action, axis=1)
        self._totals += vector
        self._realized += vector[action, self._replicas]
        noisy_vector: Floats = vector + self._rng.normal(0, self._sigma, vector.shape)
        return noisy_vector

    def compute_regret(self) -> Floats:
        regret: Floats = self._totals.max(axis=0) - self._realized
        return regret


@dataclass(frozen=True)
class NumpyScript:
    name: str = "A NumPy script"

    def play(self, workload: Workload, rounds: int, replicas: int) -> Outcome:
        rng, power = np.random.Generator(np.random.SFC64(SEED)), workload.learner["step"]["power"]
        row, column = (Hedge(workload.actions, replicas, power, rng) for _ in range(2))
        referees = [
            Referee(payoffs, workload.sigma, replicas, rng)
            for payoffs in workload.get_payoffs_by_player()
        ]
        start = time.perf_counter()
        for round in range(1, rounds + 1):
            a, b = row.draw(), column.draw()
            row.learn(round, referees[0].compute_feedback(a, b))
            column.learn(round, referees[1].compute_feedback(b, a))
        regret = np.array([referee.compute_regret() for referee in referees])
        return Outcome(time.perf_counter() - start, regret)
