"""Spreading runs over threads, which the compiled loop lets work at the same time."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeAlias, TypeVar

import numpy as np

from corbandit.arrays import Flags
from corbandit.options import Workers, checked

Job = TypeVar("Job")
Result = TypeVar("Result")

# Called now and then, on the caller's thread, with the jobs done and the jobs in all.
Progress: TypeAlias = Callable[[int, int], None]

_THREAD_NAME = "corbandit-run"
# Seconds to wait after Ctrl-C. One round can take many, if it plans on a large model; that thread
# is left to stop by itself.
_PATIENCE = 0.3


def has_running_workers() -> bool:
    """Whether a thread is still at work, and would hold up the interpreter's exit."""
    return any(thread.name.startswith(_THREAD_NAME) for thread in threading.enumerate())


def worker_count(workers: int | None) -> int:
    """The number asked for, or one for each core that this process may use."""
    if workers is not None:
        return int(checked("workers", workers, Workers))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_jobs(
    work: Callable[[Job, Flags], Result],
    jobs: Sequence[Job],
    workers: int,
    progress: Progress | None = None,
) -> list[Result]:
    """`work(job, stop)` for every job, in order. An error or Ctrl-C sets `stop[0]` for the rest."""
    stop = np.zeros(1, dtype=np.bool_)
    results: dict[int, Result] = {}
    waiting = enumerate(jobs)

    def drain() -> None:
        for index, job in waiting:
            results[index] = work(job, stop)
            if stop[0]:
                return

    pool, patience = ThreadPoolExecutor(workers, _THREAD_NAME), None
    busy = set()
    try:
        for _ in range(min(workers, len(jobs))):
            busy.add(pool.submit(drain))
        while busy:
            finished, busy = wait(busy, timeout=0.1, return_when=FIRST_EXCEPTION)
            for thread in finished:
                thread.result()
            if progress:
                progress(len(results), len(jobs))
    except KeyboardInterrupt:
        patience = _PATIENCE
        raise
    finally:
        stop[0] = True
        pool.shutdown(wait=not wait(busy, patience).not_done)
    return [results[index] for index in range(len(jobs))]
