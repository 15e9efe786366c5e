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
    try:
        return cast(F, njit(function, cache=True, **_OPTIONS))
    except RuntimeError:  # neither folder is writable
        return cast(F, njit(function, **_OPTIONS))
