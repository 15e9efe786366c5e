"""Decorators that compile a function with numba, and cache the machine code."""

import logging
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import update_wrapper
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

from llvmlite.binding import get_host_cpu_features, get_host_cpu_name
from numba import njit, typeof
from numba.core import event
from numba.extending import typeof_impl

from treekernels.utils.environment import cache_fault
from treekernels.utils.files import digest
from treekernels.utils.progress import step

log = logging.getLogger(__name__)

F = TypeVar("F", bound=Callable[..., Any])

# "contract" lets a * b + c be one instruction, and keeps infinities and the order of sums.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
_CPU = digest([os.getenv("NUMBA_CPU_NAME") or get_host_cpu_name(), get_host_cpu_features()])


def compiled(function: F) -> F:
    """Compile a function that releases the GIL, and cache it for later processes.

    numba caches beside the package or, if that is read-only, in the user's cache. It misses a
    change in another file, so compiled functions that call each other must share one.
    """
    return _cached(function, _OPTIONS)


def inlined(function: F) -> F:
    """Compile a function into its callers' loops, where a call would cost more than the work."""
    return _cached(function, _OPTIONS | {"forceinline": True})


def reordered(function: F) -> F:
    """Compile a function whose sums may be reordered, so that they can be vectorised."""
    return _cached(function, _OPTIONS | {"fastmath": {"contract", "reassoc"}})


def _cached(function: F, options: dict[str, Any]) -> F:
    """Compile a function on its first call, with a cache if any folder can hold one."""
    # numba names the cache's files after the function, and does not lock them. So two types of CPU
    # that shared a name could get each other's code.
    function.__qualname__ += f"_{_CPU}"
    try:
        return cast(F, _Cached(njit(function, cache=True, **options)))
    except RuntimeError:  # neither folder is writable
        return cast(F, njit(function, **options))


class _Cached:
    """A compiled function that replaces a damaged cache, and names one that it cannot write."""

    def __init__(self, dispatcher: Any) -> None:
        self.dispatcher = dispatcher
        update_wrapper(self, dispatcher, updated=())

    def __call__(self, *arguments: Any) -> Any:
        try:
            try:
                return self.dispatcher(*arguments)
            except (EOFError, UnpicklingError):
                log.warning("numba's cache in %s is damaged, so it is made again", self._emptied())
                return self.dispatcher(*arguments)
        except OSError as error:  # after a failed write, an index may name an older version's code
            raise cache_fault(error, self._emptied(), "NUMBA_CACHE_DIR") from None

    def _emptied(self) -> Path:
        """Delete the indexes in the cache's folder, and return the folder."""
        folder = Path(self.dispatcher.stats.cache_path)
        for index in folder.glob("*.nbi"):
            with suppress(OSError):
                index.unlink()
        return folder


# So that compiled functions can call each other.
typeof_impl.register(_Cached, lambda cached, _: typeof(cached.dispatcher))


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
