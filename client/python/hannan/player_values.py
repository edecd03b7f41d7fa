"""Each player's final values, also for the members of a group."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from hannan._arrays import Array

if TYPE_CHECKING:
    import pandas as pd

_MAX_PRINTED_METRICS = 8


class PlayerValues(Mapping[str, Array]):
    """Read-only arrays of shape (replicas, players) by metric. NaN marks a value that is absent."""

    def __init__(self, arrays: Mapping[str, Array], names: Sequence[str]) -> None:
        """`arrays` includes "seat". `names` is empty if the players have only numbers."""
        self._arrays = dict(sorted(arrays.items()))
        self._replicas = len(arrays["seat"])
        self._names = names
        self.seats: Array = self._arrays.pop("seat")[0].astype(np.int64)
        """Each player's seat, (players,)."""
        for array in (self.seats, *self._arrays.values()):
            array.setflags(write=False)

    @cached_property
    def names(self) -> list[str]:
        """Each player's name, such as its node's in an edge list."""
        return list(self._names) or [f"Player {player}" for player in range(len(self.seats))]

    def to_frame(self) -> pd.DataFrame:
        """Returns a row for each (replica, player), with its name, seat and values."""
        import pandas as pd  # Slow to import, and agents do not need it.

        columns = {
            "name": np.tile(np.array(self.names, object), self._replicas),
            "seat": np.tile(self.seats, self._replicas),
        }
        for metric, array in self.items():
            if array.ndim == 2:
                columns[metric] = array.ravel()
            else:
                columns |= {f"{metric}[{k}]": array[..., k].ravel() for k in range(array.shape[2])}
        axes = range(self._replicas), range(len(self.seats))
        return pd.DataFrame(columns, pd.MultiIndex.from_product(axes, names=["replica", "player"]))

    def __getitem__(self, metric: str) -> Array:
        if metric not in self._arrays:
            raise KeyError(f"no per-player metric {metric!r}; there are {', '.join(self)}")
        return self._arrays[metric]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __repr__(self) -> str:
        metrics = ", ".join(list(self)[:_MAX_PRINTED_METRICS])
        if len(self) > _MAX_PRINTED_METRICS:
            metrics += f" and {len(self) - _MAX_PRINTED_METRICS} more"
        return f"<PlayerValues: replicas {self._replicas}, players {len(self.seats)}; {metrics}>"
