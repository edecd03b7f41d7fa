"""Converts between the engine's arrays and the arguments and results of a mechanism's functions."""

import reprlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import accumulate

import numpy as np

from hannan._arrays import Array, convert_array, require_valid
from hannan.actions import ActionSet
from hannan.errors import BadValue
from hannan.group import Group

_FLOAT = np.dtype(float)


class ArgumentLayout:
    """The players that each argument stands for: one, or the members of a Group.

    Outside the user's functions, an argument's array is flat: it has the row
    `member * replicas + replica`. So code that treats each row separately also suits a Group.
    """

    def __init__(self, actions: Sequence[ActionSet | Group], replicas: int) -> None:
        self.replicas = replicas
        self.action_sets = [item.actions if isinstance(item, Group) else item for item in actions]
        self.counts = [int(item.count) if isinstance(item, Group) else 1 for item in actions]
        self.groups = {i: self.counts[i] for i, x in enumerate(actions) if isinstance(x, Group)}
        """Each Group's count, by argument index."""
        *self.first_players, self.player_count = accumulate(self.counts, initial=0)

    def format_players(self, index: int) -> str:
        first, count = self.first_players[index], self.counts[index]
        return f"player {first}" if count == 1 else f"players {first} to {first + count - 1}"

    def format_location(self, name: str, index: int, round: int) -> str:
        return f"{name} of {self.format_players(index)}, round {round}"

    def get_players(self, index: int) -> slice:
        return slice(self.first_players[index], self.first_players[index] + self.counts[index])

    def unflatten(self, index: int, array: Array) -> Array:
        """Returns a (replicas, members, ...) view of a Group's flat array."""
        return array.reshape(self.counts[index], self.replicas, *array.shape[1:]).swapaxes(0, 1)

    def copy_arguments(self, arrays: Sequence[Array]) -> list[Array]:
        """Returns copies of flat arrays, in the shapes that the user's functions take."""
        copies = [array.copy("F") for array in arrays]
        for index in self.groups:
            copies[index] = self.unflatten(index, copies[index])
        return copies

    def stack_payoffs(self, payoffs: Sequence[Array]) -> Array:
        """Returns flat payoffs as one array, (player, replica)."""
        return np.concatenate(payoffs).reshape(-1, self.replicas)

    def split_result(self, name: str, round: int, result: object) -> list[Array]:
        """Returns a function's result for each argument. A lone Group's array needs no list."""
        count = len(self.counts)
        if type(result) is list and len(result) == count:
            return result
        if self.groups and count == 1 and hasattr(result, "__array__"):
            return [np.asarray(result)]
        arrays = list(result) if isinstance(result, Iterable) else None
        if arrays is None or len(arrays) != count:
            actual = reprlib.repr(result) if arrays is None else len(arrays)
            unit = "player or Group" if self.groups else "player"
            raise BadValue(
                f"{name}, round {round}: expected {count} arrays, one per {unit}, got {actual}"
            )
        return arrays

    def convert_payoffs(self, round: int, result: object, row_count: int) -> list[Array]:
        """Returns a player's payoffs as (row_count,), and a Group's as (row_count, members)."""
        groups, shapes = self.groups, ((row_count, 1), (row_count,))
        return [
            self._convert_group_result("payoffs", i, round, part, (row_count, groups[i]))
            if i in groups
            else part.ravel()
            if type(part) is np.ndarray and part.dtype is _FLOAT and part.shape in shapes
            else convert_array(part, (row_count,), self.format_location("payoffs", i, round))
            for i, part in enumerate(self.split_result("payoffs", round, result))
        ]

    def write_payoffs(self, round: int, result: object, out: Sequence[Array]) -> None:
        for i, payoff in enumerate(self.convert_payoffs(round, result, self.replicas)):
            (self.unflatten(i, out[i]) if i in self.groups else out[i])[...] = payoff

    def write_result(self, name: str, index: int, round: int, part: object, out: Array) -> None:
        """Copies one argument's vectors or contexts to the flat array `out`, or raises BadValue."""
        if index in self.groups:
            view = self.unflatten(index, out)
            view[...] = self._convert_group_result(name, index, round, part, view.shape)
        else:
            out[...] = convert_array(part, out.shape, self.format_location(name, index, round))

    def require_valid(
        self, name: str, index: int, round: int, valid: Array, array: Array, expected: str
    ) -> None:
        """Raises BadValue for the first player and replica in which `valid` is false."""
        if not valid.all():
            member = np.argwhere(~valid)[0, 0] // self.replicas
            rows = slice(member * self.replicas, (member + 1) * self.replicas)
            location = f"{name} of player {self.first_players[index] + member}, round {round}"
            require_valid(valid[rows], array[rows], expected, location)

    def _convert_group_result(
        self, name: str, index: int, round: int, part: object, shape: tuple[int, ...]
    ) -> Array:
        """Copies only an array that needs conversion. A last axis of length 1 is optional."""
        if type(part) is np.ndarray and part.shape == shape and part.dtype.kind in "iubf":
            return part
        with suppress(ValueError):  # convert_array reports rows of unequal length.
            if {np.asarray(part).shape, shape} == {shape[:2], (*shape[:2], 1)}:
                part = np.asarray(part).reshape(shape)
        return convert_array(part, shape, self.format_location(name, index, round))
