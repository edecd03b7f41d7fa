"""The wheel's `hannan` command. It is outside the package so as to start without importing it."""

import os
import signal
import sys


def select_python_for_entrants() -> None:
    """Puts this environment first on PATH, unless the `python3` there can import the package.

    Entrants run with `python3`, and `uv tool` and `pipx` put only the command on PATH.
    """
    import shutil
    import subprocess

    probe = ["python3", "-P", "-c", "import hannan"]
    if shutil.which("python3") and subprocess.run(probe, capture_output=True).returncode == 0:
        return
    os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "hannan/_native/bin/hannan")
    if "tournament" in sys.argv[1:3]:
        select_python_for_entrants()
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(program, ["hannan", *sys.argv[1:]])
