"""A sweep directory, which the engine reads and writes. library/hannan.h describes each call."""

import base64
import ctypes
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from hannan._arrays import Array
from hannan._engine.c_interface import check_status, decode_text, get_last_error, load_library
from hannan._sweeps.parameter_grid import Label
from hannan.errors import HannanError
from hannan.results import STATISTICS

type Outcome = dict[str, Any] | str
"""A cell's results from `encode_results`, or its error message."""

# hannan_sweep_row, and a point of JobRecord.Curves in ledger.proto.
_ROW = np.dtype(
    [(name, "i4") for name in ("cell", "round", "metric", "player")]
    + [(name, "f8") for name in (*STATISTICS, "se", "ci_low", "ci_high", "unsettled")]
)
_POINT = np.dtype([("round", "<i4"), ("series", "<i4"), ("statistics", "<f8", len(STATISTICS))])


def encode_results(
    seed: int, replicas: int, round: Array, metric: Array, player: Array, statistics: Array
) -> dict[str, Any]:
    """Returns the fields of a JobRecord. The arrays are the rows of metrics.csv.

    `player` is -1 for a whole-game metric.
    """
    indices: dict[tuple[str, int], int] = {}
    points = np.empty(len(round), _POINT)
    points["round"], points["statistics"] = round, statistics
    keys = zip(metric.tolist(), player.tolist(), strict=True)
    points["series"] = [indices.setdefault(key, len(indices)) for key in keys]
    series = [{"metric": name} | ({} if i < 0 else {"player": i}) for name, i in indices]
    curves = {"series": series, "points": base64.b64encode(points.tobytes()).decode()}
    return {"seed": str(seed), "replicas": int(replicas), "curves": curves}


def decode_labels(plan: Mapping[str, Any]) -> dict[str, list[Label]]:
    """Returns each axis's values. Those of a spec are numbers or booleans only if all are."""

    def decode(texts: list[str]) -> list[Any]:
        if "study" in plan:
            return list(map(json.loads, texts))
        for parse in (int, float, {"true": True, "false": False}.__getitem__):
            try:
                return [parse(text) for text in texts]
            except ValueError, KeyError:
                continue
        return texts

    return {axis["path"]: decode(axis["values"]) for axis in plan["axes"]}


class SweepDirectory(ExitStack):
    """A hannan_sweep, as a context manager. If it is `writable`, it locks the directory."""

    def __init__(self, path: Path, *, writable: bool = False) -> None:
        super().__init__()
        self._library = load_library()
        self._handle = self._library.hannan_sweep_open(os.fsencode(path), writable)
        if self._handle is None:
            raise HannanError(get_last_error())
        self.callback(self._library.hannan_sweep_close, self._handle)

    def describe(self) -> dict[str, Any]:
        """Returns the SweepDescription."""
        return dict(json.loads(decode_text(self._library.hannan_sweep_describe(self._handle))))

    def read_rows(self, *, curves: bool) -> Array:
        address = ctypes.c_void_p()
        count = check_status(self._library.hannan_sweep_read(self._handle, curves, address))
        rows = np.empty(count, _ROW)
        ctypes.memmove(rows.ctypes.data, address, rows.nbytes)
        return rows

    def write_outputs(self, directory: Path) -> None:
        check_status(self._library.hannan_sweep_write(self._handle, os.fsencode(directory)))

    def begin_study(
        self, labels: Mapping[str, Iterable[Label]], seed: int, engine_release: str
    ) -> int:
        """Returns N if the stored cells were moved to superseded/N, or else 0."""
        axes = [{"path": name, "values": list(map(json.dumps, labels[name]))} for name in labels]
        plan = {"axes": axes, "study": {"seed": str(seed), "engine_release": engine_release}}
        return check_status(self._library.hannan_sweep_begin(self._handle, _encode_json(plan)))

    def append_cell(self, cell: int, fingerprint: str, outcome: Outcome) -> None:
        record = {"error": outcome or "no message"} if isinstance(outcome, str) else outcome
        record = {**record, "job": cell, "study_cell": {"fingerprint": fingerprint}}
        check_status(self._library.hannan_sweep_append(self._handle, _encode_json(record)))


def pool_groups(groups: Array, values: Array, keys: Array) -> Array:
    """Returns cells, mean, se, ci_low and ci_high for each group. Groups are numbered from 0.

    The arrays have a row for each cell, as for hannan_sweep_pool.
    """
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    values = np.ascontiguousarray(values[order], np.float64)
    keys = np.ascontiguousarray(keys[order], np.int64)
    pooled, pool = np.empty((len(sizes), 5)), load_library().hannan_sweep_pool
    for start, size, row in zip(sizes.cumsum() - sizes, sizes.tolist(), pooled, strict=True):
        addresses = (array.ctypes.data for array in (values[start], keys[start], row))
        check_status(pool(size, keys.shape[1], *addresses))
    return pooled


def _encode_json(message: Mapping[str, Any]) -> bytes:
    return json.dumps(message, ensure_ascii=False).encode(errors="replace")
