"""The sets that a player chooses from. Each has a `size`: its actions or its components."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hannan._arrays import Array, convert_array, require_valid

_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Finite:
    """The indices 0 to size - 1."""

    size: int

    def contains(self, x: Array) -> Array:
        return (x >= 0) & (x < self.size)

    def __str__(self) -> str:
        return f"an index from 0 to {self.size - 1}"


class Box:
    """lower <= x <= upper in every component. Two numbers make an interval."""

    def __init__(self, lower: ArrayLike, upper: ArrayLike) -> None:
        self.lower: Array
        self.upper: Array
        self.lower, self.upper = np.array(np.broadcast_arrays(*np.atleast_1d(lower, upper)), float)
        self.size = len(self.lower)

    def contains(self, x: Array) -> Array:
        return np.asarray(((x >= self.lower) & (x <= self.upper)).all(axis=-1))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Box) and repr(self) == repr(other)

    def __repr__(self) -> str:
        return f"Box(lower={self.lower.tolist()}, upper={self.upper.tolist()})"

    def __str__(self) -> str:
        return f"a point from {self.lower.tolist()} to {self.upper.tolist()}"


@dataclass(frozen=True)
class Simplex:
    """x >= 0 and sum(x) = 1."""

    size: int

    def contains(self, x: Array) -> Array:
        return np.asarray((x >= 0).all(axis=-1) & (abs(x.sum(axis=-1) - 1) <= _TOLERANCE))

    def __str__(self) -> str:
        return f"non-negative numbers that sum to 1 within {_TOLERANCE:g}"


@dataclass(frozen=True)
class Budget:
    """x >= 0 and sum(x) <= total."""

    size: int
    total: float

    def contains(self, x: Array) -> Array:
        return np.asarray((x >= 0).all(axis=-1) & (x.sum(axis=-1) <= self.total * (1 + _TOLERANCE)))

    def __str__(self) -> str:
        return f"non-negative numbers that sum to at most {self.total}"


# Not a `type` statement, whose value `isinstance` rejects.
ActionSet = Finite | Box | Simplex | Budget


def validate_action(actions: ActionSet, value: object, replicas: int, location: str) -> Array:
    """Returns `value` as an action of the set for each replica, or raises BadValue."""
    if isinstance(actions, Finite):
        array = convert_array(value, (replicas,), location, integers=True)
    else:
        array = convert_array(value, (replicas, actions.size), location)
    require_valid(actions.contains(array), array, actions, location)
    return array
