"""Plays the specs in examples/papers and reads their results."""

import csv
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .theory import Array

ROOT = Path(__file__).resolve().parents[2]
BINARY = os.environ.get("HANNAN_BINARY", ROOT / "build/bin/hannan")


@dataclass
class Series:
    """One metric over the recorded rounds, with the columns of metrics.csv."""

    round: Array
    mean: Array
    q05: Array
    q50: Array
    q95: Array


class Match:
    """A spec, played with the given --set overrides."""

    def __init__(self, name: str, *overrides: str) -> None:
        spec = ROOT / f"examples/papers/{name}.yaml"
        with tempfile.TemporaryDirectory() as directory:
            out = Path(directory) / name
            options = [f"--set={override}" for override in overrides]
            subprocess.run([BINARY, "simulate", spec, "-q", "--out", out, *options], check=True)
            self._metrics, self._final = (
                list(csv.DictReader((out / file).read_text().splitlines()))
                for file in ("metrics.csv", "final.csv")
            )

    def get_series(self, metric: str, player: str = "") -> Series:
        rows = [r for r in self._metrics if (r["metric"], r["player"]) == (metric, player)]
        columns = ("round", "mean", "q05", "q50", "q95")
        return Series(*(np.array([float(row[c]) for row in rows]) for c in columns))

    def get_final_values(self, metric: str) -> Array:
        """The last value in each replica, for each player that has one."""
        return np.array([float(row["value"]) for row in self._final if row["metric"] == metric])
