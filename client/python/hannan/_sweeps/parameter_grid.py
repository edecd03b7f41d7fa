"""A study's parameters: their values, and the short labels that stand for them in the results."""

import itertools
import json
import math
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from hannan.agent import Agent
from hannan.errors import HannanError
from hannan.mechanism import Mechanism
from hannan.results import STATISTICS

type Label = str | int | float
type Cell = tuple[Label, ...]
type Grid = Mapping[str, Iterable[Any]]

_RESERVED_COLUMNS = {
    "cell",
    "cells",
    "round",
    "metric",
    "player",
    "se",
    "ci_low",
    "ci_high",
    "error",
}
_MAX_LABEL_LENGTH = 40  # For labels that are generated from values.


def build_axes(grid: Grid) -> dict[str, dict[Label, Any]]:
    """Returns each parameter's values, by label."""
    if not isinstance(grid, Mapping) or not grid:
        raise HannanError('a study needs a grid, such as grid={"sigma": [0.1, 1]}')
    return {name: _build_axis(name, values) for name, values in grid.items()}


def list_cells(labels: Mapping[str, Iterable[Label]]) -> list[Cell]:
    """Returns every combination, with the last parameter varying fastest."""
    return list(itertools.product(*labels.values()))


def format_cell(names: Iterable[str], cell: Cell) -> str:
    return ", ".join(f"{name}={label}" for name, label in zip(names, cell, strict=True))


def _build_axis(name: str, values: object) -> dict[Label, Any]:
    if name in _RESERVED_COLUMNS or name in STATISTICS:
        raise HannanError(f"grid: the results have their own column {name!r}; rename the parameter")
    if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
        raise HannanError(f"grid: {name} must be a list or a dict, not {reprlib.repr(values)}")
    axis: dict[Label, Any] = {}
    for key, value in values.items() if isinstance(values, Mapping) else ((v, v) for v in values):
        label = _create_label(key)
        if label is None or label in axis:
            problem = "no short label" if label is None else f"the label {label!r} twice"
            raise HannanError(
                f"grid: {name} has {problem}, at {reprlib.repr(key)}; "
                f'name its values in a dict, as in "{name}": {{"first": ..., "second": ...}}'
            )
        axis[label] = value
    if not axis:
        raise HannanError(f"grid: {name} has no values")
    return axis


def _create_label(value: object) -> Label | None:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str | int | float):
        return "nan" if isinstance(value, float) and math.isnan(value) else value
    if isinstance(value, Agent):
        return value.name or type(value).__name__
    if isinstance(value, Mechanism):
        return value.title or _create_label(value.payoffs)
    if callable(value):
        return getattr(value, "__name__", None)
    try:
        text = "None" if value is None else json.dumps(value, ensure_ascii=False)
    except TypeError:
        return None
    return text if len(text) <= _MAX_LABEL_LENGTH else None
