"""The ways to execute a case. Each writes a new match directory in the working directory."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import hannan
from e2e.support import BINARY, TIMEOUT_SECONDS
from properties.match_results import MatchResults

SPEC_FILE = "spec.yaml"
JOURNAL_HEADER_BYTES = RECORD_HEADER_BYTES = 12


class CommandError(Exception):
    def __init__(self, process):
        super().__init__(f"{process.args} exited with {process.returncode}:\n{process.stderr}")
        self.exit_code, self.stderr = process.returncode, process.stderr


def write_inputs(case):
    for name, text in (case.files | {SPEC_FILE: json.dumps(case.spec, indent=1)}).items():
        Path(name).write_text(text)


def execute_command(output_directory, *arguments, environment=None):
    process = subprocess.run(
        [str(BINARY), *arguments, "--out", output_directory],
        env=os.environ | (environment or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    # A sanitizer's report from an agent process does not change the exit code of `run`.
    if process.returncode != 0 or "Sanitizer" in process.stderr:
        raise CommandError(process)
    return MatchResults(Path(output_directory))


def create_python_spec(case, spec):
    """Returns `spec` for the `hannan` package, with a new Mechanism if the case has one."""
    is_mechanism = case.game.create_mechanism and spec["game"] is case.game.spec
    return spec | {"game": case.game.create_mechanism()} if is_mechanism else spec


def simulate_in_python(output_directory, case, spec, threads=None, is_in_memory=False):
    spec = create_python_spec(case, spec)
    if is_in_memory:
        hannan.simulate(spec, threads=threads).save(output_directory)
    else:
        hannan.simulate(spec, threads=threads, out=output_directory)
    return MatchResults(Path(output_directory))


def run_over_grpc(output_directory, case, is_hosted):
    """Starts or resumes a match. A Mechanism needs `hannan.run`, which hosts every learner."""
    if not case.game.create_mechanism:
        return execute_command(output_directory, "run", SPEC_FILE, *["--hosted"] * is_hosted)
    hannan.run(create_python_spec(case, case.spec), out=output_directory)
    return MatchResults(Path(output_directory))


def list_record_ends(journal):
    offsets = [JOURNAL_HEADER_BYTES]
    while (offset := offsets[-1]) < len(journal):
        body_size = int.from_bytes(journal[offset : offset + 4], "little")
        offsets.append(offset + RECORD_HEADER_BYTES + body_size)
    return offsets


def create_interrupted_copy(output_directory, results, rng):
    """Copies a complete `run` as if its process had been killed at a random journal record."""
    directory = Path(output_directory)
    ignored = shutil.ignore_patterns("final.csv", "report.html", "trace", "state", "players")
    shutil.copytree(results.directory, directory, ignore=ignored)
    for name in "metrics.csv", "samples.csv":
        (directory / name).write_bytes(results.files[name].splitlines(keepends=True)[0])
    summary = results.summary | {"status": "incomplete", "reason": "its process was killed"}
    summary |= {"rounds_played": 0, "metrics": {}, "file_bytes": {}}
    (directory / "summary.json").write_text(json.dumps(summary))
    if (journal := directory / "journal.bin").exists():
        content = journal.read_bytes()
        torn_bytes = rng.choice([0, 0, 5, RECORD_HEADER_BYTES + 1])
        size = rng.choice(list_record_ends(content)) + torn_bytes
        journal.write_bytes(content[:size])
        print(f"The journal of {len(content)} bytes is cut at {size}")
