"""Short Gymnasium episodes of W against Hedge, from Hannan and from hand-written environments."""

import time
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np

from bench.contender import Outcome
from bench.numpy_hedge import Hedge
from bench.user_learner import Referee
from bench.workload import EPISODE_ROUNDS, SEED, Floats, Workload, disable_curves
from hannan.gymnasium import SeatEnv, SeatVectorEnv


class _VectorEnvironment:
    """As SeatVectorEnv: the observation is the last action, one-hot, and the noisy payoffs."""

    def __init__(self, workload: Workload, replicas: int) -> None:
        self._payoffs, self._sigma = workload.get_payoffs_by_player(), workload.sigma
        self._size, self._power = workload.actions, workload.learner["step"]["power"]
        self._rows, self._rng = np.arange(replicas), np.random.Generator(np.random.SFC64(SEED))

    def reset(self) -> tuple[Any, dict[str, Any]]:
        replicas, self._round = len(self._rows), 0
        self._rival = Hedge(self._size, replicas, self._power, self._rng)
        self.referees = [
            Referee(payoffs, self._sigma, replicas, self._rng) for payoffs in self._payoffs
        ]
        return np.zeros((replicas, 2 * self._size), np.float32), {}

    def play(self, actions: Any) -> tuple[Any, Floats, bool]:
        self._round += 1
        rival_action = self._rival.draw()
        self._rival.learn(self._round, self.referees[1].compute_feedback(rival_action, actions))
        values = self.referees[0].compute_feedback(actions, rival_action)
        observation = np.zeros((len(self._rows), 2 * self._size), np.float32)
        observation[self._rows, actions] = 1
        observation[:, self._size :] = values.T
        return observation, values[actions, self._rows], self._round == EPISODE_ROUNDS

    def step(self, actions: Any) -> tuple[Any, ...]:
        observation, reward, is_last = self.play(actions)
        return observation, reward, np.zeros(len(reward), bool), np.full(len(reward), is_last), {}


class _Environment(gymnasium.Env[Any, Any]):
    """As SeatEnv, with scalars wherever one replica allows."""

    def __init__(self, workload: Workload) -> None:
        self._payoffs, self._sigma = workload.get_payoffs_by_player(), workload.sigma
        self._size, self._power = workload.actions, workload.learner["step"]["power"]

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._round, self._scores = 0, np.zeros(self._size)
        self._totals, self._realized = np.zeros((2, self._size)), [0.0, 0.0]
        return np.zeros(2 * self._size, np.float32), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._round += 1
        cumulative = np.exp(self._scores - self._scores.max()).cumsum()
        rival_action = cumulative.searchsorted(self.np_random.random() * cumulative[-1])
        vectors = np.array([self._payoffs[0, :, rival_action], self._payoffs[1, :, action]])
        self._totals += vectors
        self._realized[0] += vectors[0, action]
        self._realized[1] += vectors[1, rival_action]
        vectors += self.np_random.normal(0, self._sigma, vectors.shape)
        self._scores += self._round**-self._power * vectors[1]
        observation = np.zeros(2 * self._size, np.float32)
        observation[action], observation[self._size :] = 1, vectors[0]
        return observation, float(vectors[0, action]), False, self._round == EPISODE_ROUNDS, {}


def _time_steps(env: Any, size: int, steps: int, replicas: int) -> float:
    """Returns the seconds for `steps` steps that cycle through the actions."""
    actions = [action if replicas == 1 else np.full(replicas, action) for action in range(size)]
    start = time.perf_counter()
    for step in range(steps):
        if step % EPISODE_ROUNDS == 0:
            env.reset()
        env.step(actions[step % size])
    return time.perf_counter() - start


@dataclass(frozen=True)
class HannanEpisodes:
    name: str = "`SeatEnv` or `SeatVectorEnv`"

    def play(self, workload: Workload, rounds: int, replicas: int) -> Outcome:
        spec = workload.build_spec(EPISODE_ROUNDS, replicas) | disable_curves(EPISODE_ROUNDS)
        env = SeatEnv(spec) if replicas == 1 else SeatVectorEnv(spec, num_envs=replicas)
        env.reset(seed=SEED)
        seconds = _time_steps(env, workload.actions, rounds, replicas)
        return Outcome(seconds, np.asarray(env.results["regret"]).T if env.results else None)


@dataclass(frozen=True)
class HandWrittenEpisodes:
    name: str = "A hand-written environment"

    def play(self, workload: Workload, rounds: int, replicas: int) -> Outcome:
        if replicas == 1:
            return Outcome(_time_steps(_Environment(workload), workload.actions, rounds, 1))
        env = _VectorEnvironment(workload, replicas)
        seconds = _time_steps(env, workload.actions, rounds, replicas)
        return Outcome(seconds, np.array([referee.compute_regret() for referee in env.referees]))
