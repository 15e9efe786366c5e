"""Compiling with numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])

# "contract" lets a * b + c be one instruction, and keeps infinities and the order of sums.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}


def compiled(function: F) -> F:
    """Machine code that runs beside other threads, and is kept for later processes.

    numba keeps it beside the package or, if that is read-only, in the user's cache. It misses a
    change in another file, so compiled functions that call each other must share one.
    """
    return _cached(function, _OPTIONS)


def inlined(function: F) -> F:
    """Part of a compiled function's inner loop, where a call would cost more than the work."""
    return _cached(function, _OPTIONS | {"forceinline": True})


def holding_the_gil(function: F) -> F:
    """Machine code that may call Python's C interface."""
    return _cached(function, _OPTIONS | {"nogil": False})


def reordered(function: F) -> F:
    """Compiled with sums in any one order, so that they can take vector instructions."""
    return _cached(function, _OPTIONS | {"fastmath": {"contract", "reassoc"}})


def _cached(function: F, options: dict[str, Any]) -> F:
    try:
        return cast(F, njit(function, cache=True, **options))
    except RuntimeError:  # neither folder is writable
        return cast(F, njit(function, **options))
