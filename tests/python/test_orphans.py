"""No process that the package starts outlives a killed Python."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from e2e.support import LONG_MATCH_ROUNDS, is_running, wait_until

PRELUDE = f"""
import hannan, pathlib, time

class BlockedAgent(hannan.Agent):
    def act(self, round):
        pathlib.Path("started").touch()
        time.sleep(600)

SPEC = {{"game": "shapley", "rounds": {LONG_MATCH_ROUNDS}, "deadlines": {{"grace_seconds": 600}}}}
COMMAND = {{"command": ["sh", "-c", "touch started; exec sleep 600"]}}
"""
CALLS = {
    "run": "hannan.run(SPEC, [BlockedAgent()])",
    "sweep": "hannan.sweep(SPEC | {'players': [COMMAND, {}], 'sweep': {'seed': [1]}})",
    "study": "hannan.sweep(lambda seed: SPEC | {'players': [{'learner': BlockedAgent}, {}]},"
    " grid={'seed': [1]})",
}


@pytest.mark.parametrize("call", CALLS)
def test_descendants_end_when_python_is_killed(call, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with subprocess.Popen([sys.executable, "-c", PRELUDE + CALLS[call]]) as parent:
        try:
            wait_until(Path("started").exists, "the first action")
            descendants = psutil.Process(parent.pid).children(recursive=True)
        finally:
            parent.kill()
    try:
        assert descendants
        wait_until(lambda: not any(map(is_running, descendants)), "the descendants to exit")
    finally:
        for process in descendants:
            with suppress(psutil.NoSuchProcess):
                process.kill()
