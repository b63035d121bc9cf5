"""One source for each loop: interpreted while the job is small, compiled by Numba once it is not.

Importing Numba and loading a cached kernel takes a few tenths of a second, and compiling takes seconds.
So a kernel runs as plain Python until the work asked of it would have paid for that.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import RLock
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

INTERPRETED_WORK = 100_000
"""The most work, in microseconds of plain Python, that a single call does uncompiled."""

_INTERPRETED_IN_ALL = 5 * INTERPRETED_WORK
_LOADING_WORK = 2_000  # worth loading a cached kernel for, once Numba is running anyway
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

    _any_compiled = False

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = self._uncompiled = function
        self._dispatcher: Any = None
        self._interpreted_work = 0.0
        self.__doc__ = function.__doc__

    def vectorised(self, function: Function) -> Function:
        """Marks a form that hands whole arrays to the loop's helpers, to use instead of interpreting the loop."""
        self._uncompiled = function
        return function

    def sized(self, work: float) -> Any:
        """The form for a job that would take about `work` microseconds uncompiled."""
        self._interpreted_work += work
        large = work > INTERPRETED_WORK or self._interpreted_work > _INTERPRETED_IN_ALL
        if large or (Kernel._any_compiled and work > _LOADING_WORK and self._is_cached()):
            self._interpreted_work = np.inf
            return self.compiled
        return self.interpreted

    def interpreted(self, *arguments: Any) -> Any:
        with np.errstate(all="ignore"):  # words wrap and floats overflow in silence, as in compiled code
            return self._uncompiled(*arguments)

    @property
    def compiled(self) -> Any:
        with _lock:
            if self._dispatcher is None:
                self._dispatcher, Kernel._any_compiled = dispatcher(self._function, cached=True), True
            return self._dispatcher

    def _is_cached(self) -> bool:
        folder = self.compiled.stats.cache_path
        return folder is not None and any(Path(folder).glob(f"*.{self._function.__name__}-*.nbi"))


def dispatcher(function: Callable[..., Any], *, cached: bool) -> Any:
    """The function as Numba compiles it on its first call."""
    import numba

    _register_helpers()
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    if cached:
        with suppress(RuntimeError):  # no folder can be written to: compile in each process instead
            compiled.enable_caching()
            compiled._cache.save_overload = _ignoring_os_errors(compiled._cache.save_overload)
    return compiled


def _ignoring_os_errors(save: Callable[..., None]) -> Callable[..., None]:
    def save_if_possible(*arguments: Any) -> None:
        with suppress(OSError):  # a full disk costs the cache, not the job
            save(*arguments)

    return save_if_possible


def _register_helpers() -> None:
    from numba.extending import overload

    with _lock:
        while _unregistered:
            function, source = _unregistered.pop()
            options = {"error_model": "numpy", "forceinline": True}
            overload(function, jit_options=options, strict=False)(lambda *_, source=source: source)
