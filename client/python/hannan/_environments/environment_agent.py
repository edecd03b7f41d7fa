"""Maps a seat to an environment's spaces, observations and rewards."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from hannan._arrays import Array, convert_array
from hannan._mechanisms.geometry import get_bounds
from hannan.actions import Budget, Finite, Simplex, validate_action
from hannan.agent import Agent, Feedback, Seat
from hannan.errors import Unsupported


class EnvironmentAgent(Agent):
    """Plays the actions given to an environment. Arrays have the replica first."""

    name = "environment"

    def start(self, seat: Seat) -> None:
        self._is_finite = isinstance(seat.actions, Finite)
        if seat.feedback == "vector" and not self._is_finite:
            raise Unsupported(
                f"seat {seat.player} receives gradients but no payoff, so it has no reward; "
                "give it `feedback: {kind: bandit}`"
            )
        self.seat = seat
        self.round = 0
        size = seat.actions.size
        self._value_columns = size if seat.feedback == "bandit" else slice(size, 2 * size)
        self._values_end = size + (1 if seat.feedback == "bandit" else size)
        width = self._values_end + (0 if seat.max_delay is None else 2)
        self._context_start = width + sum(action_set.size for action_set in seat.revealed)
        self._shape = seat.replicas, self._context_start + len(seat.context)
        self._rows = np.arange(seat.replicas)
        self._action: Array = np.zeros(seat.replicas, np.int64)
        self.observation: Array = np.zeros(self._shape, np.float32)

    def create_observation_space(self) -> spaces.Box:
        return spaces.Box(-np.inf, np.inf, self._shape[1:], np.float32)

    def create_action_space(self) -> spaces.Space[Any]:
        if isinstance(self.seat.actions, Finite):
            return spaces.Discrete(self.seat.actions.size)
        return spaces.Box(*get_bounds(self.seat.actions), dtype=np.float64)

    def set_actions(self, action: ArrayLike) -> None:
        """Sets each replica's next action. A continuous one is clipped and scaled into the set."""
        actions, replicas = self.seat.actions, self.seat.replicas
        location = f"the action of seat {self.seat.player}, round {self.round + 1}"
        if not isinstance(actions, Finite):
            x = convert_array(action, (replicas, actions.size), location).clip(*get_bounds(actions))
            if isinstance(actions, Simplex):
                x[x.sum(axis=1) == 0] = 1
                x /= x.sum(axis=1, keepdims=True)
            elif isinstance(actions, Budget):
                x /= np.maximum(x.sum(axis=1, keepdims=True) / actions.total, 1)
            action = x
        self._action = validate_action(actions, action, replicas, location)

    def set_single_action(self, action: Any) -> None:
        """Sets the next action in a match with one replica."""
        is_index = self._is_finite and isinstance(action, (int, np.integer))
        if is_index and 0 <= action < self.seat.actions.size:
            self._action[0] = action
        else:
            self.set_actions([action])

    def see(self, context: Array) -> None:
        self.observation[:, self._context_start :] = context

    def act(self, round: int) -> Array:
        return self._action

    def observe(self, feedback: Feedback) -> None:
        self.round, values = feedback.round, feedback.values
        self.observation = observation = np.zeros(self._shape, np.float32)
        observation[:, self._value_columns] = values
        if self._is_finite:
            played_index = self._build_index(feedback.action)
            observation[played_index] = 1
        else:
            observation[:, : self.seat.actions.size] = feedback.action
        self.reward = values if values.ndim == 1 else values[played_index]  # It may be a scalar.
        column = self._values_end
        if self.seat.max_delay is not None:
            arrived = feedback.arrived
            observation[~arrived] = 0
            observation[:, column] = arrived
            observation[:, column + 1] = (feedback.round - feedback.source_rounds) * arrived
            column += 2
        for player, action in enumerate(feedback.profile):
            actions = self.seat.revealed[player]
            if isinstance(actions, Finite):
                observation[:, column:][self._build_index(action)] = 1
            else:
                observation[:, column : column + actions.size] = action
            column += actions.size

    def _build_index(self, indices: Array) -> tuple[Any, Any]:
        """Returns the index of column `indices[r]` in each row r. Integers index fastest."""
        return (0, indices.item()) if len(indices) == 1 else (self._rows, indices)
