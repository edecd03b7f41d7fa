"""Serializes the payoff arrays of a spec dict, so that the engine reads their axes correctly."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hannan._arrays import Array
from hannan.errors import HannanError

# Larger tables go in a game file, which parses faster and is exempt from a spec's size limit.
_MAX_INLINE_PAYOFFS = 10_000
_GAME_FILE = "payoffs.nfg"  # A sweep resumes only if its game file keeps its name.
_PAYOFFS_PATH = "normal_form.payoffs"


def serialize_game(game: Any, files: dict[str, str]) -> Any:
    """Returns the spec's `game` field, and adds any generated game file to `files`."""
    is_bare_array = isinstance(game, np.ndarray | list | tuple)
    if is_bare_array:
        game = {"normal_form": {"payoffs": game}}
    if not isinstance(game, Mapping) or not isinstance(game.get("normal_form"), Mapping):
        return game
    other_fields = dict(game)
    normal_form = dict(other_fields.pop("normal_form"))
    field = "pairs" if "pairs" in normal_form else "payoffs"
    values = normal_form.pop(field, None)
    try:
        array = np.asarray(values, float)
    except TypeError, ValueError:
        return game  # The engine reports this error, and any other in a small game.
    if "payoffs" in normal_form:
        return game
    if array.size > _MAX_INLINE_PAYOFFS:
        files[_GAME_FILE] = _format_nfg(_to_player_major(field, array), normal_form)
        return {**other_fields, "file": _GAME_FILE}
    if is_bare_array and _has_shape_of_pairs(array):
        return {"normal_form": {"payoffs": np.asarray(values)}}
    return game


def mark_arrays_by_player(
    spec: Mapping[str, Any], overrides: Mapping[str, Any], out: Path | None
) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
    """Returns `spec` and `overrides`, with `by_player` set beside each array of shape (2, rows, 2).

    As text, such `payoffs` look like a table of pairs, which the program may refuse as a likely
    mistake. An array's axes are unambiguous.
    """
    if _has_unmarked_spec(out):
        return spec, overrides
    marked = _mark_fields(overrides)
    for fields in (spec, overrides):
        axes = fields["sweep"] if isinstance(fields.get("sweep"), Mapping) else {}
        for path, values in axes.items():
            is_table_axis = str(path).endswith(_PAYOFFS_PATH) and isinstance(values, Iterable)
            if is_table_axis and any(map(_is_ambiguous_array, values)):
                marked[path.removesuffix("payoffs") + "by_player"] = True
    return _mark_fields(spec), marked


def _mark_fields(fields: Mapping[str, Any], parent: str = "") -> dict[str, Any]:
    def mark_value(name: str, value: Any) -> Any:
        if isinstance(value, list | tuple) and any(isinstance(item, Mapping) for item in value):
            return [mark_value(name, item) for item in value]
        return _mark_fields(value, name) if isinstance(value, Mapping) else value

    marked = {}
    for name, value in fields.items():
        marked[name] = mark_value(str(name), value)
        is_table = parent != "sweep" and f"{parent}.{name}".endswith(_PAYOFFS_PATH)
        if is_table and _is_ambiguous_array(value):
            marked[name.removesuffix("payoffs") + "by_player"] = True
    return marked


def _is_ambiguous_array(payoffs: Any) -> bool:
    """Whether it is an array, or a list of an array per player, that has the shape of pairs."""
    parts = payoffs if isinstance(payoffs, list | tuple) else [payoffs]
    if not all(hasattr(part, "__array__") for part in parts):
        return False
    try:
        return _has_shape_of_pairs(np.asarray(payoffs, float))
    except TypeError, ValueError:
        return False  # The engine reports the error.


def _has_shape_of_pairs(array: Array) -> bool:
    return array.ndim == 3 and array.shape[::2] == (2, 2)


def _has_unmarked_spec(out: Path | None) -> bool:
    """Whether `out` holds results without `by_player`, which only the same spec can resume."""
    files = [out / "spec.yaml", out / "sweep.json"] if out else []
    text = b"".join(file.read_bytes() for file in files if file.is_file())
    return bool(text) and b"by_player" not in text


def _to_player_major(field: str, array: Array) -> Array:
    if field == "pairs" and array.shape[2:] != (2,):
        raise HannanError(f"pairs: expected shape (rows, columns, 2), got {array.shape}")
    if field == "payoffs" and len(array) != array.ndim - 1:
        raise HannanError(
            f"payoffs: expected shape (players, actions of player 0, ...), got {array.shape}"
        )
    if not np.isfinite(array).all():
        raise HannanError(f"{field}{np.argwhere(~np.isfinite(array))[0].tolist()} is not finite")
    return np.moveaxis(array, -1, 0) if field == "pairs" else array


def _format_nfg(payoffs: Array, normal_form: Mapping[str, Any]) -> str:
    def quote(text: object) -> str:
        return '"' + str(text).replace("\\", "\\\\").replace('"', '\\"') + '"'

    def format_labels(labels: Any) -> str:
        return f"{{ {' '.join(map(quote, labels))} }}"

    if unknown := normal_form.keys() - {"actions", "players", "title"}:
        raise HannanError(f"game.normal_form has no field {min(unknown)!r}")
    players = normal_form.get("players", [f"Player {i}" for i in range(len(payoffs))])
    actions = normal_form.get("actions", [range(count) for count in payoffs.shape[1:]])
    if (counts := tuple(map(len, actions))) != payoffs.shape[1:]:
        raise HannanError(f"actions: expected {payoffs.shape[1:]} labels, got {counts}")
    title = quote(normal_form.get("title", ""))
    labels = " ".join(map(format_labels, actions))
    header = f"NFG 1 R {title} {format_labels(players)} {{ {labels} }}"
    return "\n".join([header, *map(repr, payoffs.ravel("F").tolist()), ""])
