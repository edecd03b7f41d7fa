"""Times pygambit reading a .nfg file, in a separate interpreter."""

import signal
from contextlib import ExitStack
from pathlib import Path

from bench import program

TIMEOUT_SECONDS = 20
_SCRIPT = """
import importlib.util, signal, sys, time
if importlib.util.find_spec("pygambit"):
    import pygambit
    signal.alarm(int(sys.argv[2]))
    start = time.perf_counter()
    game = pygambit.read_nfg(sys.argv[1])
    print(time.perf_counter() - start)
"""


def time_read(python: str, nfg: Path) -> float | None:
    """Returns the seconds, at most TIMEOUT_SECONDS, or None if `python` has no pygambit."""
    with ExitStack() as stack:
        reader = program.start_process(stack, python, "-c", _SCRIPT, nfg, str(TIMEOUT_SECONDS))
        if reader.wait() == -signal.SIGALRM:
            return TIMEOUT_SECONDS
        seconds = program.wait_for_output(reader)
    return float(seconds) if seconds else None
