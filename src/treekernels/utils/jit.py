"""Decorators that compile a function with numba, and cache the machine code."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

from treekernels.utils.progress import step

F = TypeVar("F", bound=Callable[..., Any])

# "contract" lets a * b + c be one instruction, and keeps infinities and the order of sums.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}


def compiled(function: F) -> F:
    """Compile a function that releases the GIL, and cache it for later processes.

    numba caches beside the package or, if that is read-only, in the user's cache. It misses a
    change in another file, so compiled functions that call each other must share one.
    """
    return _cached(function, _OPTIONS)


def inlined(function: F) -> F:
    """Compile a function into its callers' loops, where a call would cost more than the work."""
    return _cached(function, _OPTIONS | {"forceinline": True})


def holding_the_gil(function: F) -> F:
    """Compile a function that keeps the GIL, and so may call Python's C interface."""
    return _cached(function, _OPTIONS | {"nogil": False})


def reordered(function: F) -> F:
    """Compile a function whose sums may be reordered, so that they can be vectorised."""
    return _cached(function, _OPTIONS | {"fastmath": {"contract", "reassoc"}})


def _cached(function: F, options: dict[str, Any]) -> F:
    try:
        return cast(F, njit(function, cache=True, **options))
    except RuntimeError:  # neither folder is writable
        return cast(F, njit(function, **options))


class _Compiling(event.Listener):
    """Shows a step while numba compiles. It does so under one lock, so the events are nested."""

    def __init__(self) -> None:
        self._open: list[ExitStack] = []

    def on_start(self, started: Any) -> None:
        self._open.append(stack := ExitStack())
        if str(started.data["dispatcher"].py_func.__module__).startswith("treekernels."):
            stack.enter_context(step("Compiling, once"))

    def on_end(self, ended: Any) -> None:
        self._open.pop().close()


event.register("numba:compile", _Compiling())
