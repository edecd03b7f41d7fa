"""One seat as a Gymnasium environment. An episode is a match, truncated at its last round.

It is terminated if the spec's `stop` ends it sooner.

The observation is the seat's last action (one-hot if finite) followed by its last feedback, and
zeros at the start. The reward is the payoff in the seat's feedback, with any noise.

Where feedback may be late or missing, the action is the one that the feedback is about, and two
numbers follow: 1 if feedback arrived, and its age in rounds. If none did, all these and the reward
are 0. Where actions are revealed, every player's action in the last round comes next.

A seat's context comes at the end. It is that of the next action, so it is there at the start, and
zeros after the last round.
"""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from hannan._arrays import Array
from hannan._engine.spec_serialization import Spec
from hannan._environments.episodes import EpisodeManager, check_render_mode, choose_match_seed
from hannan.agent import Agent
from hannan.errors import BadValue
from hannan.results import Results

Info = dict[str, Any]


class SeatEnv(gymnasium.Env[Array, Any]):
    """Plays `seat` (default 0) in one replica. `agents` and `overrides` are as in `simulate`.

    Without a spec, it joins the server that the environment variables name, as `hannan.play` does.
    """

    def __init__(
        self,
        spec: Spec | None = None,
        seat: int | None = None,
        *,
        agents: Mapping[int, Agent] | None = None,
        overrides: Mapping[str, Any] | None = None,
        render_mode: None = None,
    ) -> None:
        check_render_mode(render_mode)
        self._episodes = EpisodeManager(spec, [seat], 1, agents, overrides)
        (self._agent,) = self._episodes.environment_agents
        self.action_space = self._agent.create_action_space()
        self.observation_space = self._agent.create_observation_space()

    @property
    def results(self) -> Results | None:
        """The results of the last completed episode."""
        return self._episodes.runner.results

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        self._episodes.reset(choose_match_seed(seed, self.np_random))
        return self._agent.observation[0], {}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, Info]:
        agent = self._agent
        agent.set_single_action(action)
        terminated, truncated = self._episodes.step()
        return agent.observation[0], agent.reward.item(), terminated, truncated, {}

    def close(self) -> None:
        self._episodes.close()


class SeatVectorEnv(VectorEnv[Array, Array, Array]):
    """As SeatEnv, with one match's replicas as the `num_envs` environments.

    In a group's seat, each member in each replica is an environment, in the order that
    Seat.group_size describes. `num_envs` must then be a multiple of the group's size.
    """

    def __init__(
        self,
        spec: Spec | None = None,
        seat: int | None = None,
        *,
        num_envs: int,
        agents: Mapping[int, Agent] | None = None,
        overrides: Mapping[str, Any] | None = None,
        render_mode: None = None,
    ) -> None:
        self.closed = True  # Gymnasium 1.1 closes even an environment that could not be made.
        check_render_mode(render_mode)
        self._episodes = EpisodeManager(spec, [seat], num_envs, agents, overrides)
        self.closed = False
        (self._agent,) = self._episodes.environment_agents
        self._ended = False
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}
        self.num_envs = num_envs
        self.single_action_space = self._agent.create_action_space()
        self.single_observation_space = self._agent.create_observation_space()
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)

    @property
    def results(self) -> Results | None:
        """The results of the last completed episode."""
        return self._episodes.runner.results

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        full_mask = [True] * self.num_envs
        if not np.array_equal(mask := (options or {}).get("reset_mask", full_mask), full_mask):
            raise BadValue(
                f"reset_mask: expected {self.num_envs} True values, got {mask!r}. Replicas reset "
                "together; to reset them separately, put SeatEnvs in a "
                "gymnasium.vector.SyncVectorEnv"
            )
        super().reset(seed=seed)
        self._episodes.reset(choose_match_seed(seed, self.np_random))
        self._ended = False
        return self._agent.observation, {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        if self._ended:
            self.reset()
            reward, end_flags = np.zeros(self.num_envs), (False, False)
        else:
            self._agent.set_actions(actions)
            end_flags = self._episodes.step()
            self._ended = any(end_flags)
            reward = np.array(self._agent.reward, ndmin=1)  # Wrappers change it in place.
        terminated = np.full(self.num_envs, end_flags[0])
        truncated = np.full(self.num_envs, end_flags[1])
        return self._agent.observation, reward, terminated, truncated, {}

    def close_extras(self, **kwargs: Any) -> None:
        self._episodes.close()
