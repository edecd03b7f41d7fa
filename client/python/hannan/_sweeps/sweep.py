"""Parameter sweeps, on this machine or on a Dask cluster."""

import os
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from hannan._engine import spec_serialization
from hannan._engine.program import CellsFailed, TempDirectory, run_program
from hannan._sweeps import dask_shards, parameter_grid, sqlite_migration, worker_pool
from hannan._sweeps.parameter_grid import Grid
from hannan._sweeps.results import SweepResults
from hannan._sweeps.study_runner import StudyRunner
from hannan.errors import HannanError


def sweep(
    spec: spec_serialization.Spec | Callable[..., Mapping[str, Any]],
    *,
    grid: Grid | None = None,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    curves: bool = False,
    out: str | os.PathLike[str] | None = None,
    client: Any = None,
    shards: int = 256,
    threads: int | None = None,
) -> SweepResults:
    """Plays a match at every combination of the values in `grid`, or in a spec's `sweep`.

    Cells that fail are listed in a warning and in the results' `failed`. Replicas that had
    not settled are counted in a warning and in the table's `unsettled`.

    Args:
        spec: A function that takes one value of each of the grid's parameters, by name, and returns
            a dict as for `simulate`, in which a `learner` may also be an Agent or its class.
            Or, without a grid, a spec file or a dict that holds no agent or Mechanism.
        grid: Each parameter's values: a list, or a dict whose keys label them in the results.
        seed: With a grid, the seed of every cell that sets none. Default: drawn, and kept in `out`.
        overrides: Without a grid, as in `simulate`.
        curves: Without a grid, whether to store every recorded round. A grid always does.
        out: The directory for the results. Cells that it already holds are skipped. Default: a
            temporary one, which is deleted with the results object.
        client: A `distributed.Client`. Its workers need this package and the engine, but no shared
            files. Default: play on this machine.
        shards: With a client, the maximum number of tasks that it is given at once.
        threads: Without a client, how many cells play at once. Default: one for each core.

    Raises:
        HannanError: The spec, the grid or the directory was refused, every cell of a grid failed,
            or a worker could not play its shard.
    """
    if shards < 1:
        raise HannanError(f"shards must be at least 1, not {shards}")
    if threads is not None and threads < 1:
        raise HannanError(f"threads must be at least 1, not {threads}")
    temp_directory = None
    if out is None:
        temp_directory = TempDirectory()
        out = Path(temp_directory.path, "study" if callable(spec) else "sweep")
    directory = Path(out).absolute()
    if callable(spec):
        if overrides:
            raise HannanError("with a grid, set fields in the cell's function, not in `overrides`")
        runner = StudyRunner(spec, grid or {})
        run_jobs = partial(worker_pool.run_locally, max_process_count=threads)
        if client is not None:
            run_jobs = partial(worker_pool.run_on_dask, client=client, max_task_count=shards)
        with sqlite_migration.open_for_writing(directory) as stored:
            runner.begin(stored, directory, seed)
            try:
                runner.play_cells(stored, run_jobs)
            except BaseException as error:
                if temp_directory:
                    temp_directory.finalizer.detach()
                error.add_note(
                    f"The cells so far: hannan.Study({str(directory)!r}). "
                    "To resume, give that directory as `out`."
                )
                raise
            results = SweepResults(directory, temp_directory)
            results.write_report()
        _report_failed_cells(results)
    else:
        if grid is not None or seed is not None:
            raise HannanError("`grid` and `seed` go with a function that returns each cell's spec")
        if spec_serialization.get_mechanism(spec):
            raise HannanError("to sweep a Mechanism object, use hannan.sweep(cell, grid=...)")
        command = ["sweep", "--quiet", f"--out={directory}", *(["--curves"] if curves else [])]
        try:
            if client is None:
                options = [] if threads is None else [f"--threads={threads}"]
                run_program([*command, *options], spec, overrides, out=directory)
            else:
                run_program([*command, "--plan"], spec, overrides, out=directory)
                dask_shards.distribute_shards(client, directory, shards)
        except CellsFailed as error:
            warnings.warn(str(error), stacklevel=2)
        results = SweepResults(directory, temp_directory)
    _warn_of_unsettled_replicas(results)
    return results


def _report_failed_cells(results: SweepResults) -> None:
    """Warns of a study's failed cells, or raises HannanError if no cell succeeded."""
    if failed_count := len(results.failed):
        first = results.failed.iloc[0]
        name = parameter_grid.format_cell(results.labels, tuple(first[list(results.labels)]))
        detail = f"the first at {name}: {first['error']}"
        if results.table.empty:
            raise HannanError(f"every cell failed, {detail}")
        warnings.warn(f"{failed_count} cells failed (see `failed`), {detail}", stacklevel=3)


def _warn_of_unsettled_replicas(results: SweepResults) -> None:
    if "unsettled" not in results.table:
        return
    counts = results.table.groupby("cell")["unsettled"].first()
    if counts.sum():
        warnings.warn(
            f"{counts.sum():.0f} replicas in {(counts > 0).sum()} cells had not settled by the "
            "last round (see the table's `unsettled`), so their values are of unfinished play; "
            "raise `rounds`",
            stacklevel=3,
        )
