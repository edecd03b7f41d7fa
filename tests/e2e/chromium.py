"""Starts headless Chromium, for the page tests and for bench/live_page.py."""

import contextlib
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

PROGRAM = shutil.which("chromium") or shutil.which("chromium-browser")
MISSING_MESSAGE = "Chromium is not on PATH: run scripts/install browser"
FLAGS = [
    "--headless",
    "--hide-scrollbars",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--remote-debugging-port=0",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]


class Chromium(NamedTuple):
    pid: int
    devtools_port: int
    devtools_path: str


@contextlib.contextmanager
def launch(
    directory: Path, *arguments: str, timeout: float, own_group: bool = False
) -> Iterator[Chromium]:
    """Keeps its profile and log in `directory`. With `own_group`, `pid` is also its group ID."""
    assert PROGRAM, MISSING_MESSAGE
    command = [PROGRAM, *FLAGS, f"--user-data-dir={directory}", *arguments]
    group = 0 if own_group else None
    with (
        (directory / "chromium.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log, process_group=group) as process,
    ):
        try:
            port_file, deadline = directory / "DevToolsActivePort", time.monotonic() + timeout
            while not port_file.exists() or len(address := port_file.read_text().split()) != 2:
                if process.poll() is not None or time.monotonic() > deadline:
                    raise OSError(f"Chromium did not start:\n{Path(log.name).read_text()}")
                time.sleep(0.02)
            yield Chromium(process.pid, int(address[0]), address[1])
        finally:
            process.terminate()
