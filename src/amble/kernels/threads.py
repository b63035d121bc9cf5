"""Runs compiled calls on threads, so that they share the cores and Ctrl-C is heard meanwhile."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, TypeVar

from amble.base.progress import progress

Result = TypeVar("Result")

_MANY_JOBS = 4


def thread_count() -> int:
    """The cores that this process may use, or NUMBA_NUM_THREADS where that is set."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, int(os.environ.get("NUMBA_NUM_THREADS") or cores or 1))


def run_all(jobs: Sequence[Callable[[], Result]], description: str) -> list[Result]:
    """The result of each job, in order. After an error or Ctrl-C, no further job starts."""
    waiting = deque(enumerate(jobs))
    finished: SimpleQueue[tuple[int, Any, BaseException | None]] = SimpleQueue()

    def run_next() -> bool:
        try:
            number, job = waiting.popleft()
        except IndexError:
            return False
        try:
            finished.put((number, job(), None))
        except BaseException as error:
            finished.put((number, None, error))
        return True

    def work() -> None:
        while run_next():
            pass

    # Many jobs are short, and this thread takes its share. A few may be long, and it only listens for Ctrl-C.
    joins_in = len(jobs) >= _MANY_JOBS
    results: dict[int, Result] = {}
    try:
        for _ in range(min(thread_count() - joins_in, len(jobs))):
            Thread(target=work, daemon=True).start()  # a compiled call cannot be stopped, and must not delay the exit
        with progress(description, len(jobs) if len(jobs) > 1 else None) as advance:
            while len(results) < len(jobs):
                if joins_in and finished.empty():
                    run_next()
                try:
                    number, result, error = finished.get(timeout=0.2)
                except Empty:
                    advance(0)
                    continue
                if error is not None:
                    raise error
                results[number] = result
                advance(1)
    finally:
        waiting.clear()
    return [results[number] for number in range(len(jobs))]


def run_sized(jobs: Sequence[Callable[[], Result]], description: str, size: float) -> list[Result]:
    """Like `run_all`, but on the calling thread where `size`, in array elements, is too small for threads."""
    return run_all(jobs, description) if size > 200_000 else [job() for job in jobs]
