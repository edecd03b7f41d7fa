"""Detects that a stored cell was played with another spec, other files or other code."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from hannan._engine.graph_serialization import serialize_graphs
from hannan._hashing.hasher import hash_definition


def compute_fingerprint(spec: Mapping[str, Any]) -> str:
    """Identifies what a study's cell plays: the spec's values, its files and the user's code."""
    files = [*_read_files(spec.get("game")), *_read_start_files(spec.get("players"))]
    spec, _, edge_lists = serialize_graphs(spec, {})
    files += map(str.encode, edge_lists.values())
    return hash_definition([spec, files]).hex()


def _read_start_files(players: object) -> Iterator[bytes]:
    for entry in players if isinstance(players, list | tuple) else ():
        match entry:
            case {"start": {"from": str() | os.PathLike() as source}}:
                yield from _read_files([source, *sorted(Path(source).glob("state/*.npy"))])


def _read_files(part: object) -> Iterator[bytes]:
    if isinstance(part, Mapping | list | tuple):
        for value in part.values() if isinstance(part, Mapping) else part:
            yield from _read_files(value)
    elif isinstance(part, str | os.PathLike) and os.path.isfile(part):
        yield Path(part).read_bytes()
