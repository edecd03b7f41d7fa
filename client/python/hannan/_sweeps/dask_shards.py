"""A sweep as Dask tasks. Each task gets the plan and returns a shard's files, as bytes."""

import json
import math
import shutil
import tempfile
from pathlib import Path
from typing import Any

from hannan._engine.program import CellsFailed, run_program
from hannan.errors import HannanError

_PLAN, _LEDGER, _SHARD = "sweep.json", "ledger.jsonl", "shard.txt"


def play_shard(plan: bytes, shard: str, ledger: bytes) -> dict[str, bytes]:
    """On a worker: plays the cells of a shard that `ledger` lacks."""
    with tempfile.TemporaryDirectory(prefix="hannan-") as temp_directory:
        directory = Path(temp_directory)
        _write_files(directory, {_PLAN: plan, _SHARD: f"{shard}\n".encode(), _LEDGER: ledger})
        try:
            run_program(
                ["sweep", "--quiet", f"--out={directory}", f"--shard={shard}", "-j1"],
                directory / _PLAN,
            )
        except CellsFailed:
            pass  # They are in the ledger, and the merge reports them.
        except HannanError as error:
            raise HannanError(f"shard {shard}, on a worker: {error}") from None
        return {name: (directory / name).read_bytes() for name in (_SHARD, _LEDGER)}


def distribute_shards(client: Any, directory: Path, max_shard_count: int) -> None:
    """Plays the sweep that is planned in `directory`, and keeps shards there until the merge."""
    from distributed import as_completed

    plan = (directory / _PLAN).read_bytes()
    cell_count = math.prod(len(axis["values"]) for axis in json.loads(plan)["axes"])
    count, finished = min(max_shard_count, cell_count), _read_finished_lines(directory)
    shard_directories = [directory / "shards" / f"{index}-of-{count}" for index in range(count)]
    # As a task's result the plan is sent once, and outlives the workers that hold it.
    plan_future = client.submit(bytes, plan, pure=False)
    tasks = {}
    try:
        for index, shard_directory in enumerate(shard_directories):
            shard_cells, shard = range(index, cell_count, count), f"{index}/{count}"
            ledger = b"".join(finished.get(cell, b"") for cell in shard_cells)
            _write_files(shard_directory, {_SHARD: f"{shard}\n".encode(), _LEDGER: ledger})
            (shard_directory / _PLAN).unlink(missing_ok=True)
            (shard_directory / _PLAN).symlink_to(Path("../..", _PLAN))
            if not all(cell in finished for cell in shard_cells):
                tasks[client.submit(play_shard, plan_future, shard, ledger, pure=False)] = (
                    shard_directory
                )
        errors = []
        for task in as_completed(list(tasks), loop=client.loop):  # type: ignore[no-untyped-call]
            try:
                _write_files(tasks[task], task.result())
            except Exception as error:  # The other shards are still stored.
                errors.append(error)
            del tasks[task]
        if errors:
            raise errors[0]
    finally:
        client.cancel([*tasks, plan_future])
    # Short names, because there may be too many shards for one command line otherwise.
    names = [shard_directory.name for shard_directory in shard_directories]
    run_program(["merge", *names, f"--out={directory}"], cwd=directory / "shards")
    shutil.rmtree(directory / "shards")


def _read_finished_lines(directory: Path) -> dict[int, bytes]:
    """Returns the ledger line of each cell that an earlier call played, in any sharding."""
    lines = {}
    for ledger in [*directory.glob(f"shards/*/{_LEDGER}"), directory / _LEDGER]:
        for line in ledger.read_bytes().splitlines(keepends=True):
            if not line.endswith(b"\n") or b"\0" in line:  # Truncated by a crash.
                break
            if not (record := json.loads(line)).get("error"):
                lines[record.get("job", 0)] = line
    return lines


def _write_files(directory: Path, files: dict[str, bytes]) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        partial_file = directory / f"{name}.part"
        partial_file.write_bytes(content)
        partial_file.replace(directory / name)
