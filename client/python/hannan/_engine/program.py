"""Runs the `hannan` program."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from hannan._engine import spec_serialization
from hannan._engine.installation import find_binary
from hannan._engine.watchdog import terminate_if_orphaned
from hannan.errors import HannanError
from hannan.results import MatchStopped, Results

_JOIN_INFO_PATTERN = re.compile(r'\{"server": "[^"]+", "tokens": \{[^{}]+\}\}$')


class CellsFailed(HannanError):
    """A sweep finished, but some of its cells failed."""


_ERROR_TYPES = {"refused": HannanError, "match_stopped": MatchStopped, "cells_failed": CellsFailed}


def run_program(
    command: Sequence[str],
    spec: spec_serialization.Spec | None = None,
    overrides: Mapping[str, Any] | None = None,
    cwd: Path | None = None,
    out: Path | None = None,
) -> str:
    """Runs the program to its end, and returns its output."""
    with ExitStack() as stack:
        arguments = []
        if spec is not None:
            arguments = stack.enter_context(
                spec_serialization.prepare_arguments(spec, overrides or {}, out)
            )
        process = subprocess.Popen(
            [os.path.abspath(find_binary()), "--json-errors", *command, *arguments],
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )
        stack.enter_context(process)
        stack.callback(process.kill)  # It does nothing once the program has exited.
        stack.enter_context(terminate_if_orphaned(process.pid))
        stdout, stderr = process.communicate()
    if process.returncode:
        raise _parse_error(process.returncode, stderr)
    return stdout


def read_engine_release() -> str:
    """Returns the version of the installed engine, such as "0.3.0"."""
    return run_program(["--version"]).split()[-1]


def _parse_error(status: int, stderr: str) -> HannanError:
    """Parses the JSON error at the end of `stderr`, and prefixes any earlier output to it."""
    # A child's output may lack a final newline. Quotes within the message are escaped.
    start = stderr.rfind('{"failure":')
    try:
        failure = json.loads(stderr[start:])
        error_type, message = _ERROR_TYPES[failure["failure"]], stderr[:start] + failure["message"]
    except ValueError, LookupError:  # Killed, or the command line was refused.
        return HannanError(stderr.strip() or f"hannan exited with status {status}")
    return error_type(message.strip())


class MatchProcess(ExitStack):
    """A `hannan` process that plays a match. Closing it stops the match and keeps the results."""

    def __init__(
        self,
        command: Sequence[str],
        spec: spec_serialization.Spec,
        overrides: Mapping[str, Any] | None,
        out: str | os.PathLike[str] | None,
    ) -> None:
        super().__init__()
        self._interrupted = False
        self._temp_directory = None
        if out is None:
            self._temp_directory = TempDirectory()
            out = Path(self._temp_directory.path, "match")  # The name is the report's title.
        self._out = Path(out).absolute()
        with ExitStack() as stack:
            arguments = stack.enter_context(
                spec_serialization.prepare_arguments(spec, overrides or {}, self._out)
            )
            self._stderr_file = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
            self._process = subprocess.Popen(
                [
                    find_binary(),
                    "--json-errors",
                    *command,
                    *arguments,
                    f"--out={self._out}",
                    "--quiet",
                ],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=self._stderr_file,
                text=True,
                errors="replace",
            )
            self._watchdog = stack.enter_context(ExitStack())
            self._watchdog.enter_context(terminate_if_orphaned(self._process.pid))
            self.push(stack.pop_all())
        self.push(self._attach_partial_results)
        self.callback(self._process.wait)
        self.callback(self.interrupt)

    def interrupt(self) -> None:
        if not self._interrupted:
            self._interrupted = True
            self._process.send_signal(signal.SIGINT)

    def wait_for_join_info(self) -> dict[str, Any] | None:
        """Returns the server's address and tokens once printed, or None if no seat needs them.

        All other output is forwarded, because agents that the program starts may print at any time.
        """
        output = self._process.stdout
        assert output is not None
        for line in output:
            if match := _JOIN_INFO_PATTERN.search(line):
                sys.stdout.write(line[: match.start()])
                threading.Thread(target=_forward_output, args=[output], daemon=True).start()
                return dict(json.loads(match[0]))
            sys.stdout.write(line)
        output.close()
        return None

    def wait_for_results(self) -> Results:
        """Waits for the process to exit. Raises HannanError if the match is not complete."""
        status = self._process.wait()
        self._watchdog.close()  # The process id may now be reused.
        self._stderr_file.seek(0)
        stderr = self._stderr_file.read()
        if status == 0:
            sys.stderr.write(stderr)
            return Results(self._out, self._temp_directory)
        error = _parse_error(status, stderr)
        if isinstance(error, MatchStopped):
            error.results = self._load_partial_results()
        raise error from None

    def _load_partial_results(self) -> Results | None:
        if not (self._out / "final.csv").exists():
            return None
        results = Results(self._out, self._temp_directory)
        return None if results.complete else results

    def _attach_partial_results(self, _: object, error: BaseException | None, __: object) -> None:
        if error and (results := self._load_partial_results()) and results.summary["rounds_played"]:
            vars(error).setdefault("results", results)
            if self._temp_directory:
                self._temp_directory.finalizer.detach()
            error.add_note(f"The results so far: hannan.load({str(self._out)!r})")


class TempDirectory:
    """A temporary directory that is removed when this object is garbage-collected."""

    def __init__(self) -> None:
        self.path = tempfile.mkdtemp(prefix="hannan-")
        self.finalizer = weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


def _forward_output(output: IO[str]) -> None:
    with output:
        for line in output:
            sys.stdout.write(line)
