"""Starts and times the hannan program."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from bench.contender import BenchError
from bench.workload import Spec

BUILD = Path(__file__).resolve().parents[1] / "build"
BINARY = Path(os.environ.get("HANNAN_BINARY") or BUILD / "bin/hannan")


@contextmanager
def create_match_paths(spec: Spec) -> Iterator[tuple[Path, Path]]:
    """Yields the path of a temporary file that holds `spec`, and an unused path for its results."""
    with tempfile.TemporaryDirectory(prefix="hannan-bench-") as directory:
        path = Path(directory, "spec.json")
        path.write_text(json.dumps(spec))
        yield path, Path(directory, "out")


def start_process(stack: ExitStack, *command: str | Path) -> subprocess.Popen[str]:
    """The process ends when `stack` does, at the latest."""
    try:
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
    except OSError as error:
        raise BenchError(f"cannot start {command[0]}: {error.strerror}") from error
    stack.enter_context(process)
    stack.callback(process.terminate)
    return process


def wait_for_output(process: subprocess.Popen[str]) -> str:
    """Waits for success, and returns the standard output."""
    output, stderr = process.communicate()
    if process.returncode:
        raise BenchError(f"{process.args!r} exited with {process.returncode}:\n{stderr}")
    return output


def run_command(*command: str | Path) -> str:
    with ExitStack() as stack:
        return wait_for_output(start_process(stack, *command))


def time_command(*command: str | Path) -> float:
    start = time.perf_counter()
    run_command(*command)
    return time.perf_counter() - start


def read_summary(out: Path) -> Any:
    return json.loads((out / "summary.json").read_text())


def read_play_seconds(out: Path, rounds: int) -> float:
    """Returns the summary's `play_seconds`. Raises BenchError if the match stopped early."""
    summary = read_summary(out)
    status, played = summary["status"], int(summary["rounds_played"])
    if (status, played) != ("complete", rounds):
        raise BenchError(f"Hannan played {played} of {rounds} rounds (status {status})")
    return float(summary["play_seconds"])
