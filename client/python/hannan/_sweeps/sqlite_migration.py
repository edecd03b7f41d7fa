"""Converts the study.sqlite of earlier releases to a sweep directory. The file never changes."""

import io
import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from hannan._sweeps import parameter_grid
from hannan._sweeps.directory import SweepDirectory, encode_results
from hannan.errors import HannanError

_FILE_NAME = "study.sqlite"


def open_for_reading(directory: Path) -> SweepDirectory:
    """Opens any sweep directory. One that needs migration is read through a temporary copy."""
    if not _needs_migration(directory):
        return SweepDirectory(directory)
    with tempfile.TemporaryDirectory(prefix="hannan-") as copy:
        with SweepDirectory(Path(copy), writable=True) as destination:
            _copy_cells(directory / _FILE_NAME, destination)
        return SweepDirectory(Path(copy))


def open_for_writing(directory: Path) -> SweepDirectory:
    """Opens a study's directory, which it first migrates in place if necessary."""
    if _needs_migration(directory):
        staging = directory / "migration.part"
        with SweepDirectory(staging, writable=True) as destination:
            if _needs_migration(directory):  # Another process may have finished meanwhile.
                _copy_cells(directory / _FILE_NAME, destination)
                for name in ("ledger.jsonl", "sweep.json"):  # The second marks it as complete.
                    (staging / name).replace(directory / name)
            shutil.rmtree(staging)
    return SweepDirectory(directory, writable=True)


def _needs_migration(directory: Path) -> bool:
    plans = directory / "sweep.json", directory / "spare/sweep.json"
    return (directory / _FILE_NAME).exists() and not any(map(Path.exists, plans))


def _copy_cells(file: Path, destination: SweepDirectory) -> None:
    try:
        # Not read-only, because SQLite must roll back the journal of an interrupted commit.
        with closing(sqlite3.connect(file, timeout=1)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > 1:
                raise HannanError(f"{file} has format {version}; upgrade hannan to open it")
            if not (row := database.execute("SELECT json FROM plan").fetchone()):
                raise HannanError(f"{file} has no cells; give another `out`")
            plan = json.loads(row[0])
            destination.begin_study(plan["labels"], plan["seed"], plan.get("engine_release", ""))
            indices = {cell: i for i, cell in enumerate(parameter_grid.list_cells(plan["labels"]))}
            query = "SELECT cell, '', error FROM failed UNION ALL SELECT * FROM played"
            for labels, fingerprint, outcome in database.execute(query):
                if isinstance(outcome, bytes):
                    outcome = encode_results(**np.load(io.BytesIO(outcome)))
                destination.append_cell(indices[tuple(json.loads(labels))], fingerprint, outcome)
    except sqlite3.DatabaseError as error:
        raise HannanError(f"cannot read {file}: {error}") from None
