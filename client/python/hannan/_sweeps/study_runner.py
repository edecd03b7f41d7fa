"""Plays the cells of a function's grid that its directory lacks."""

import reprlib
import secrets
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from hannan._engine.program import read_engine_release
from hannan._sweeps import parameter_grid
from hannan._sweeps.directory import Outcome, SweepDirectory, decode_labels
from hannan._sweeps.fingerprint import compute_fingerprint
from hannan._sweeps.parameter_grid import Cell, Grid
from hannan._sweeps.worker_pool import Job
from hannan.errors import HannanError


class StudyRunner:
    def __init__(self, function: Callable[..., Any], grid: Grid) -> None:
        self._function = function
        self._axes = parameter_grid.build_axes(grid)
        self._cells = parameter_grid.list_cells(self._axes)
        self._engine_release = read_engine_release()
        self._seed = 0
        self._fingerprints: dict[Cell, str] = {}  # Of the cells that are already played.

    def begin(self, stored: SweepDirectory, directory: Path, seed: int | None) -> None:
        """Refuses a directory of another study, and archives cells of another engine release."""
        description = stored.describe()
        if seed is None:
            seed = description["seed"] if "plan" in description else secrets.randbits(53)
        self._seed = int(seed)
        plan = description.get("plan", {"axes": [], "study": {"engine_release": ""}})
        stored_labels, stored_release = decode_labels(plan), plan["study"]["engine_release"]
        stored_cells = parameter_grid.list_cells(stored_labels)
        self._fingerprints = {
            stored_cells[cell["index"]]: cell["fingerprint"]
            for cell in description["cells"]
            if not cell["error"]
        }
        if difference := self._find_difference(list(stored_labels), stored_release):
            raise HannanError(
                f"{directory} holds a different study: {difference}. "
                "Give another `out`, or delete it"
            )
        labels = {}
        for name, axis in self._axes.items():
            # The engine compares labels as JSON, so 1.0 must keep the stored spelling 1.
            spellings = {label: label for label in stored_labels.get(name, [])}
            labels[name] = [spellings.get(label, label) for label in axis]
        if archive_number := stored.begin_study(labels, self._seed, self._engine_release):
            archive = directory / "superseded" / str(archive_number)
            warnings.warn(
                f"{directory} has {len(self._fingerprints)} cells from engine release "
                f"{stored_release or '0.2.0 or earlier'}, whose results may differ from "
                f"those of {self._engine_release}, so they are played again. "
                f"hannan.Study({str(archive)!r}) opens the earlier results",
                stacklevel=3,
            )
            self._fingerprints = {}

    def play_cells(self, stored: SweepDirectory, run_jobs: Callable[..., None]) -> None:
        from tqdm import tqdm  # These are slow to import, and agents do not need them.

        from hannan._sweeps import study_cell

        bar = tqdm(total=len(self._cells), initial=len(self._fingerprints), unit="cell", delay=1)
        failed_count = 0

        def record_outcome(job: Job, outcome: Outcome) -> None:
            nonlocal failed_count
            stored.append_cell(job.cell_index, job.fingerprint, outcome)
            if isinstance(outcome, str):
                failed_count += 1
                bar.set_postfix(failed=failed_count, refresh=False)
            bar.update()

        def generate_jobs() -> Iterator[Job]:
            for index, cell in enumerate(self._cells):
                if cell in self._fingerprints:
                    continue
                try:
                    spec = self._build_spec(cell)
                    job = Job(index, compute_fingerprint(spec), *study_cell.prepare_cell(spec))
                except Exception as error:
                    record_outcome(Job(index, "", b"", 0), study_cell.format_error(error))
                else:
                    yield job

        with bar:
            play_cell = partial(study_cell.play_cell, engine_release=self._engine_release)
            run_jobs(play_cell, generate_jobs(), record_outcome)

    def _build_spec(self, cell: Cell) -> dict[str, Any]:
        pairs = zip(self._axes.items(), cell, strict=True)
        spec = self._function(**{name: axis[label] for (name, axis), label in pairs})
        if not isinstance(spec, Mapping):
            raise HannanError(f"the cell's function must return a dict, not {reprlib.repr(spec)}")
        return {**spec, "seed": self._seed if spec.get("seed") is None else spec["seed"]}

    def _find_difference(self, stored_names: list[str], stored_release: str) -> str | None:
        if self._fingerprints and stored_names != list(self._axes):
            return f"its parameters are {', '.join(stored_names)}"
        # Cells of another release are played again, and their fingerprints are not comparable.
        is_comparable, cells = stored_release == self._engine_release, set(self._cells)
        for cell, fingerprint in self._fingerprints.items():
            name = parameter_grid.format_cell(self._axes, cell)
            if cell not in cells:
                return f"it has the cell {name}, which this grid lacks"
            if is_comparable and compute_fingerprint(self._build_spec(cell)) != fingerprint:
                return f"the cell {name} had another spec, seed, agent or game, or other code"
        return None
