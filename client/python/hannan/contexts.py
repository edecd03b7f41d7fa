"""The context that a mechanism gives a player before it acts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from hannan._arrays import Array
from hannan.errors import HannanError


class Context:
    """A number for each name. `levels` lists every context there can be, if they are few."""

    def __init__(self, names: str | Sequence[str], levels: ArrayLike = ()) -> None:
        self.names = (names,) if isinstance(names, str) else tuple(names)
        self.levels: Array = np.array(levels, float)
        size = len(self.names)
        if self.levels.shape == (0,) or (size == 1 and self.levels.ndim == 1):
            self.levels = self.levels.reshape(len(self.levels), size)
        if self.levels.shape[1:] != (size,):
            raise HannanError(
                f"levels: expected shape (levels, {size}), with a column for each name, got "
                f"{self.levels.shape}"
            )

    def __repr__(self) -> str:
        return f"Context({list(self.names)}, levels={self.levels.tolist()})"


def check_context(context: Context, values: Array) -> tuple[Array, str]:
    """Returns a mask of the valid rows of `values`, and a description of a valid row."""
    if len(context.levels):
        is_level = np.asarray((values == context.levels[:, None]).all(axis=2)).any(axis=0)
        return np.asarray(is_level), "exactly one of the Context's levels"
    return abs(values) <= 1e30, "finite numbers within ±1e30"
