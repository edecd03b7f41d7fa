"""A peer's processes, none of which outlives the benchmark."""

import multiprocessing
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack
from multiprocessing.connection import wait
from typing import Any

from bench.contender import BenchError


class ProcessGroup(ExitStack):
    def __init__(self, name: str, module: str) -> None:
        super().__init__()
        self._name = name
        # The fork server has imported gRPC but never started it, so forking is safe.
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload([module])
        self._reports, self.reporter = map(self.enter_context, self._context.Pipe(duplex=False))
        self._sentinels: list[int] = []

    def start(self, target: Callable[..., None], *args: object) -> None:
        process = self._context.Process(target=_run_child, args=(target, *args))
        process.start()
        self.callback(process.join)
        self.callback(process.kill)
        self._sentinels.append(process.sentinel)

    def receive_report(self) -> Any:
        """Returns what a process sends to `reporter`."""
        if self._reports not in wait([self._reports, *self._sentinels]):
            raise BenchError(f"{self._name}: a process ended before the match")
        return self._reports.recv()


def _run_child(target: Callable[..., None], *args: object) -> None:
    """Runs `target`, which blocks until the driver kills this process or dies."""

    def exit_with_driver() -> None:
        driver = multiprocessing.parent_process()
        assert driver is not None
        driver.join()
        signal.raise_signal(signal.SIGKILL)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_driver, daemon=True).start()
    target(*args)
