"""Plays cells in parallel, in this machine's processes or on Dask."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass
from typing import Any

from hannan._engine.watchdog import exit_with_parent
from hannan._sweeps.directory import Outcome

_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
_CRASH_MESSAGE = "its process died, even when it played alone: it crashed, or ran out of memory"

PlayFunction = Callable[[bytes], Outcome]
"""Takes a job's payload, and returns its results or an error message."""


@dataclass
class Job:
    cell_index: int
    fingerprint: str
    payload: bytes
    memory_fraction: float
    """The fraction of this machine's memory that the match needs."""


OutcomeCallback = Callable[[Job, Outcome], None]


def run_locally(
    play: PlayFunction,
    jobs: Iterator[Job],
    on_outcome: OutcomeCallback,
    max_process_count: int | None,
) -> None:
    """Each core gets a pool of one process, so that a crash fails only its own cell.

    The processes are new, because those of an earlier call would hold the user's modules as they
    were then.
    """
    from joblib.externals import loky

    idle_pools: list[Any] = []
    running: dict[Future[Outcome], tuple[Job, Any]] = {}
    retries: deque[Job] = deque()
    process_count = max_process_count or loky.cpu_count()

    def can_start(job: Job) -> bool:
        used_fraction = sum(other.memory_fraction for other, _ in running.values())
        return not running or (
            len(running) < process_count and used_fraction + job.memory_fraction <= 1
        )

    try:
        job = next(jobs, None)
        while job or running or retries:
            job = job or (retries.popleft() if retries else None)
            if job and can_start(job):
                if not idle_pools:
                    pool = loky.ProcessPoolExecutor(
                        1, env=_ONE_THREAD, initializer=_initialize_worker, initargs=(os.getpid(),)
                    )
                    idle_pools.append(pool)
                future = idle_pools[-1].submit(play, job.payload)
                running[future] = job, idle_pools.pop()
                job = next(jobs, None)
                continue
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                finished, pool = running.pop(future)
                if not isinstance(future.exception(), BrokenExecutor):
                    idle_pools.append(pool)
                    on_outcome(finished, future.result())
                elif finished.memory_fraction > 1:
                    on_outcome(finished, _CRASH_MESSAGE)
                else:  # The memory of the user's own code is unknown, so give it the whole machine.
                    finished.memory_fraction = float("inf")
                    retries.append(finished)
    finally:
        for _, pool in running.values():
            pool.shutdown(kill_workers=True)
        for pool in idle_pools:
            pool.shutdown()


def _initialize_worker(parent_id: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    exit_with_parent(parent_id)


def run_on_dask(
    play: PlayFunction,
    jobs: Iterator[Job],
    on_outcome: OutcomeCallback,
    client: Any,
    max_task_count: int,
) -> None:
    """Submits at most `max_task_count` cells at once. Dask retries a lost worker's cells."""
    from distributed import KilledWorker, as_completed

    running: dict[Any, Job] = {}
    finished = as_completed(loop=client.loop)  # type: ignore[no-untyped-call]

    def collect_task() -> None:
        task = next(finished)
        try:
            outcome = task.result()
        except KilledWorker as error:
            outcome = str(error)
        on_outcome(running.pop(task), outcome)

    try:
        for job in jobs:
            task = client.submit(play, job.payload, pure=False)
            running[task] = job
            finished.add(task)  # type: ignore[no-untyped-call]
            while len(running) >= max_task_count or finished.has_ready():  # type: ignore[no-untyped-call]
                collect_task()
        while running:
            collect_task()
    finally:
        client.cancel(list(running))
