"""A progress bar on standard error, for work that turns out to be long."""

import sys
import time
from _thread import allocate_lock  # threading.Lock, without adding that module to every start-up
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_PATIENCE_SECONDS = 1.0
_screen = allocate_lock()  # held by the one job whose bar is showing


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yields `advance(amount)`. The bar appears after a second, and only on a terminal."""
    due = time.monotonic() + _PATIENCE_SECONDS
    done = 0.0
    bar: Any = None

    def advance(amount: float) -> None:
        nonlocal done, bar, due
        done += amount
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done)
        elif time.monotonic() > due:
            due += _PATIENCE_SECONDS
            if _on_terminal() and _screen.acquire(blocking=False):
                bar = _start_bar(description, total, done)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.stop()
            _screen.release()


def _on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def _start_bar(description: str, total: float | None, done: float) -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task(description, total=total, completed=int(done))
    bar.start()
    return bar
