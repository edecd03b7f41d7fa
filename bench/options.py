"""The command-line options that each part of the benchmark receives."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    repeats: int
    seconds: float
    full: bool
    gambit_python: str
    player_cases: list[str] | None
    tntp_directory: Path | None
    road_networks: list[str] | None
