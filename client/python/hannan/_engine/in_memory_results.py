"""The results of a match that the engine still holds."""

import json
import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hannan._arrays import Array
from hannan._engine.c_interface import ArrayName, Match
from hannan._engine.program import TempDirectory
from hannan.errors import HannanError
from hannan.results import STATISTICS, Results

if TYPE_CHECKING:
    import pandas as pd


class InMemoryResults(Results):
    """Only `path`, `save`, the report and pickling write files."""

    def __init__(self, match: Match) -> None:
        self._match = match

    @cached_property
    def path(self) -> Path:  # type: ignore[override]
        temp_directory = self._keep_alive = TempDirectory()
        self.save(path := Path(temp_directory.path, "match"))  # The name is the report's title.
        return path

    def save(self, folder: str | os.PathLike[str]) -> None:
        self._match.save(folder)

    @cached_property
    def summary(self) -> dict[str, Any]:
        return dict(json.loads(self._match.get_text("summary")))

    @cached_property
    def metrics(self) -> pd.DataFrame:
        curves = self._match.get_array(ArrayName.CURVES)
        recorded, series = np.nonzero(~np.isnan(curves[..., 0]))
        rounds = self._match.get_array(ArrayName.ROUNDS)[recorded]
        statistics = dict(zip(STATISTICS, curves[recorded, series].T, strict=True))
        return self._build_frame({"round": rounds}, series, statistics)

    @cached_property
    def final(self) -> pd.DataFrame:
        values = self._match.get_array(ArrayName.FINAL).T
        replicas, series = np.nonzero(~np.isnan(values))
        return self._build_frame({"replica": replicas}, series, {"value": values[replicas, series]})

    def _read_transcripts(self) -> str:
        return self._match.get_text("transcripts")

    def _read_trace(self, name: str, player: int) -> Array | None:
        try:
            array = self._match.get_array(ArrayName[f"{name.upper()}_TRACE"], player)
        except HannanError:
            return None
        array.setflags(write=False)
        size = self._get_group_size(player)
        if size and name != "payoff" and array.dtype.kind == "f":  # It has a component axis.
            return array.reshape(*array.shape[:2], size, array.shape[2] // size)
        return array

    def _read_player_arrays(self) -> dict[str, Array]:
        return self._match.get_state(-1)

    def _read_player_names(self) -> list[str]:
        return list(json.loads(self._match.get_text("player_names")))

    def _read_state(self, player: int) -> dict[str, Array]:
        arrays = self._match.get_state(player)
        for array in arrays.values():
            array.setflags(write=False)
        return arrays

    def _build_frame(
        self, key_columns: Mapping[str, Array], series: Array, value_columns: Mapping[str, Array]
    ) -> pd.DataFrame:
        import pandas as pd

        descriptions = self._match.description.get("series", [])
        metrics = np.array([entry["metric"] for entry in descriptions], object)
        players = pd.array([entry.get("player") for entry in descriptions], "Int64")
        labels = {"metric": metrics[series], "player": players[series]}
        return pd.DataFrame({**key_columns, **labels, **value_columns})

    def __reduce__(self) -> tuple[Any, ...]:
        files = (file for file in self.path.rglob("*") if file.is_file())
        return _unpack, ({str(file.relative_to(self.path)): file.read_bytes() for file in files},)


def _unpack(files: Mapping[str, bytes]) -> Results:
    temp_directory = TempDirectory()
    for name, content in files.items():
        file = Path(temp_directory.path, "match", name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    return Results(Path(temp_directory.path, "match"), temp_directory)
