"""Turns a spec given in Python into arguments for the `hannan` program or the library."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from hannan._engine import payoff_serialization
from hannan._engine.graph_serialization import serialize_graphs
from hannan.agent import Agent
from hannan.errors import HannanError
from hannan.mechanism import Mechanism
from hannan.results import Results

type Spec = Mapping[str, Any] | str | os.PathLike[str]
NO_MECHANISM_MESSAGE = (
    "the spec's mechanism has no `command`; give a hannan.Mechanism as the `game`"
)


def get_mechanism(spec: Spec) -> Mechanism | None:
    game = spec.get("game") if isinstance(spec, Mapping) else None
    return game if isinstance(game, Mechanism) else None


@contextmanager
def prepare_arguments(
    spec: Spec, overrides: Mapping[str, Any], out: Path | None = None
) -> Iterator[list[str]]:
    """Yields the spec's path and command-line options. The path is valid inside the context."""
    with tempfile.TemporaryDirectory(prefix="hannan-") as directory:
        # The program resolves a relative path against the spec's directory.
        prefix = "" if isinstance(spec, Mapping) else os.path.join(directory, "")
        text, files, assignments = _serialize_spec(spec, overrides, out, prefix)
        options = [f"--set={assignment}" for assignment in assignments]
        for name, content in {**files, "spec.yaml": text}.items():
            Path(directory, name).write_text(content, encoding="utf-8")
        if isinstance(spec, Mapping):
            yield [str(Path(directory, "spec.yaml")), f"--generated-in={Path.cwd()}", *options]
        else:
            yield [os.path.abspath(spec), *options]


def serialize_for_library(
    spec: Spec, overrides: Mapping[str, Any], out: str | None = None
) -> tuple[str, dict[str, Any]]:
    """Returns the spec's text and its LibraryOptions."""
    text, files, assignments = _serialize_spec(spec, overrides, Path(out) if out else None)
    if not isinstance(spec, Mapping):
        return "", {"overrides": assignments, "files": files, "path": os.path.abspath(spec)}
    return text, {"overrides": assignments, "files": files}


def _serialize_spec(
    spec: Spec, overrides: Mapping[str, Any], out: Path | None, graph_directory: str = ""
) -> tuple[str, dict[str, str], list[str]]:
    """Returns a dict's text, its game files by name, and the overrides as `path=value`."""
    spec_fields, overrides, files = serialize_graphs(
        spec if isinstance(spec, Mapping) else {}, overrides, graph_directory
    )
    fields = dict(spec_fields)
    if mechanism := get_mechanism(spec):
        fields["game"] = mechanism.spec()
    elif "game" in fields:
        fields["game"] = payoff_serialization.serialize_game(fields["game"], files)
    if isinstance(fields.get("players"), list | tuple):
        fields["players"] = [_flatten_start_values(entry) for entry in fields["players"]]
    marked_fields, overrides = payoff_serialization.mark_arrays_by_player(fields, overrides, out)
    return (
        _to_json(marked_fields),
        files,
        [f"{path}={_to_json(value)}" for path, value in overrides.items()],
    )


def _flatten_start_values(entry: Any) -> Any:
    """Flattens a player entry's `start.values`, which may be an array of any shape."""
    match entry:
        case {"start": {"values": values} as start} if hasattr(values, "__array__"):
            return {**entry, "start": {**start, "values": np.ravel(values)}}
    return entry


def _to_json(value: object) -> str:
    def to_serializable(value: object) -> object:
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, Results):
            return os.fspath(value.path)
        if hasattr(value, "__array__") or isinstance(value, range):
            return np.asarray(value).tolist()
        hint = ""
        if isinstance(value, Agent):
            hint = "; seat an agent with hannan.simulate(spec, agents={0: agent})"
        elif callable(value) and not isinstance(value, type):
            hint = "; a payoff function goes in a hannan.Mechanism"
        raise HannanError(f"a spec cannot hold {value!r}{hint}")

    return json.dumps(value, default=to_serializable, ensure_ascii=False)
