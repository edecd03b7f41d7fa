"""Ends child processes when this process dies without cleaning up, as after SIGKILL."""

import ctypes
import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

_PR_SET_PDEATHSIG = 1


def exit_with_parent(parent_id: int) -> None:
    """In a worker: has Linux kill this process when the thread that started it ends."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent_id:  # The parent died before that call.
        os._exit(1)


@contextmanager
def terminate_if_orphaned(process_id: int) -> Iterator[None]:
    """Sends SIGTERM to `process_id` if this process dies inside the context.

    A shell waits for the end of a pipe that this process holds open. A parent-death signal would
    not do here, because an environment's server may outlive the thread that started it.
    """
    command = ["/bin/sh", "-c", f"read _; kill -TERM {process_id:d}"]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # Ctrl-C must not end it.
    ) as watchdog:
        try:
            yield
        finally:
            watchdog.kill()
