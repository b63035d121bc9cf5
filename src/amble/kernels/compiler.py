"""One source for each loop: interpreted while the job is small, compiled by Numba once it is not.

Importing Numba and loading a cached kernel takes a few tenths of a second, and compiling takes seconds.
So a kernel runs as plain Python until the work asked of it would have paid for that.
"""

from collections.abc import Callable
from contextlib import suppress
from threading import RLock
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

INTERPRETED_WORK = 100_000
"""The most work, in microseconds of plain Python, that a single call does uncompiled."""

_INTERPRETED_IN_ALL = 5 * INTERPRETED_WORK
_unregistered: list[tuple[Callable[..., Any], Callable[..., Any]]] = []
_lock = RLock()


def helper(function: Function) -> Function:
    """Marks a function that kernels call."""
    _unregistered.append((function, function))
    return function


def compiled_as(loop: Callable[..., Any]) -> Callable[[Function], Function]:
    """Marks a one-line NumPy helper, and names the loop that stands for it in compiled code."""

    def mark(function: Function) -> Function:
        _unregistered.append((function, loop))
        return function

    return mark


class Kernel:
    """A function of arrays and numbers. `kernel.sized(work)` gives the form that suits a job."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._compiled: Callable[..., Any] | None = None
        self._interpreted_work = 0.0
        self.__doc__ = function.__doc__

    def sized(self, work: float) -> Callable[..., Any]:
        """The form for a job that would take about `work` microseconds in plain Python."""
        if (
            self._compiled is None
            and work <= INTERPRETED_WORK
            and self._interpreted_work <= _INTERPRETED_IN_ALL
        ):
            self._interpreted_work += work
            return self.interpreted
        return self.compiled

    def interpreted(self, *arguments: Any) -> Any:
        with np.errstate(all="ignore"):  # words wrap and floats overflow in silence, as in compiled code
            return self._function(*arguments)

    @property
    def compiled(self) -> Callable[..., Any]:
        with _lock:
            if self._compiled is None:
                self._compiled = _compile(self._function)
            return self._compiled


def register_helpers() -> None:
    """Makes every helper defined so far callable from compiled code."""
    from numba.extending import overload

    with _lock:
        while _unregistered:
            function, source = _unregistered.pop()
            options = {"error_model": "numpy", "forceinline": True}
            overload(function, jit_options=options, strict=False)(lambda *_, source=source: source)


def _compile(function: Callable[..., Any]) -> Callable[..., Any]:
    import numba

    register_helpers()
    dispatcher = numba.njit(function, nogil=True, error_model="numpy")
    try:
        dispatcher.enable_caching()
    except RuntimeError:  # no folder can be written to: compile in each process instead
        return dispatcher  # type: ignore[no-any-return]
    save = dispatcher._cache.save_overload

    def save_if_possible(*arguments: Any) -> None:
        with suppress(OSError):  # a full disk costs the cache, not the job
            save(*arguments)

    dispatcher._cache.save_overload = save_if_possible
    return dispatcher  # type: ignore[no-any-return]
