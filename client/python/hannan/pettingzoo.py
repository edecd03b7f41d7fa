"""Every seat as a PettingZoo parallel environment, with hannan.gymnasium's observations."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import Space
from pettingzoo import ParallelEnv

from hannan._arrays import Array
from hannan._engine.spec_serialization import Spec
from hannan._environments.episodes import EpisodeManager, check_render_mode, choose_match_seed
from hannan._runners.in_process_runner import list_seat_sizes
from hannan.errors import BadValue
from hannan.results import Results

Observations = dict[str, Array]
Infos = dict[str, dict[str, Any]]


class MatchEnv(ParallelEnv[str, Array, Any]):
    """Plays one replica, with the agents player_0, player_1, ... An episode is a match.

    The number is the seat's. The members of a group in seat 0 are player_0_0, player_0_1, ...
    """

    def __init__(
        self, spec: Spec, *, overrides: Mapping[str, Any] | None = None, render_mode: None = None
    ) -> None:
        check_render_mode(render_mode)
        sizes = list_seat_sizes(spec, overrides or {})
        self._episodes = EpisodeManager(spec, range(len(sizes)), None, overrides=overrides)
        self._names_by_agent = {
            agent: [f"player_{seat}_{m}" for m in range(size)] if size > 1 else [f"player_{seat}"]
            for seat, (agent, size) in enumerate(
                zip(self._episodes.environment_agents, sizes, strict=True)
            )
        }
        self._agents_by_name = {
            name: agent for agent, names in self._names_by_agent.items() for name in names
        }
        self._rows = [
            (name, agent, row)
            for agent, names in self._names_by_agent.items()
            for row, name in enumerate(names)
        ]
        self._rng = np.random.default_rng()
        self.metadata = {"name": "hannan_v0", "render_modes": []}
        self.render_mode = None
        self.possible_agents = list(self._agents_by_name)
        self.agents: list[str] = []
        self.action_spaces = {
            name: agent.create_action_space() for name, agent in self._agents_by_name.items()
        }
        self.observation_spaces = {
            name: agent.create_observation_space() for name, agent in self._agents_by_name.items()
        }

    @property
    def results(self) -> Results | None:
        """The results of the last completed episode."""
        return self._episodes.runner.results

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._episodes.reset(choose_match_seed(seed, self._rng))
        self.agents = list(self._agents_by_name)
        return self._get_observations(), {name: {} for name in self._agents_by_name}

    def step(
        self, actions: dict[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        if actions.keys() != set(self.agents):
            expected, actual = reprlib.repr(self.agents), reprlib.repr(list(actions))
            raise BadValue(f"expected actions for {expected}, got them for {actual}")
        for agent, names in self._names_by_agent.items() if self.agents else ():
            if len(names) == 1:
                agent.set_single_action(actions[names[0]])
            else:
                agent.set_actions([actions[name] for name in names])
        terminated, truncated = self._episodes.step()
        if terminated or truncated:
            self.agents = []
        return (
            self._get_observations(),
            {name: agent.reward.item(row) for name, agent, row in self._rows},
            dict.fromkeys(self._agents_by_name, terminated),
            dict.fromkeys(self._agents_by_name, truncated),
            {name: {} for name in self._agents_by_name},
        )

    def close(self) -> None:
        self._episodes.close()

    def _get_observations(self) -> Observations:
        return {name: agent.observation[row] for name, agent, row in self._rows}
