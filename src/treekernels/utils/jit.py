"""Decorators that compile a function with numba, and cache the machine code."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast
from zlib import crc32

import numba
from numba.core.errors import NumbaError
from numba.core.registry import CPUDispatcher

from treekernels.utils.errors import SetupError
from treekernels.utils.progress import step

_warn_once = cache(logging.getLogger(__name__).warning)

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
    """Do as `njit(cache=True)` does, but with a folder for each type of CPU.

    numba's index is not locked, so two machines that share it could get each other's code.
    """
    dispatcher: Any = _Dispatcher(function, targetoptions=options | {"nopython": True})
    config: Any = numba.config  # its names are made at run time
    _, name, features = dispatcher.targetctx.codegen().magic_tuple()
    cpu, usual = f"{name}-{crc32(features.encode()):08x}", config.CACHE_DIR
    try:
        with suppress(RuntimeError):  # no folder is writable
            dispatcher.enable_caching()  # numba finds one
            config.CACHE_DIR = str(Path(dispatcher.stats.cache_path, cpu))
            dispatcher.enable_caching()
    finally:
        config.CACHE_DIR = usual
    return cast(F, dispatcher)


class _Dispatcher(CPUDispatcher):
    """A compiled function that shows its compiling, and outlives a full or damaged cache."""

    @step("Compiling, once")
    def compile(self, sig: Any) -> Any:
        try:
            return super().compile(sig)
        except (NumbaError, SetupError, MemoryError):
            raise
        except Exception as error:  # a damaged pickle can raise any
            if not self.stats.cache_path:
                raise
            folder = Path(self.stats.cache_path)
            cause = f"cannot be used ({error.strerror})" if isinstance(error, OSError) else None
        fault = f"numba's cache in {folder.parent} {cause or 'is damaged'}"
        advice = "mend that, or set $NUMBA_CACHE_DIR to another folder"
        try:
            # After a failed write too, since the index may now name an older version's code.
            for file in folder.glob(f"*.{self.py_func.__name__}-*"):
                file.unlink(missing_ok=True)
            code = super().compile(sig)  # if only the writing failed, the code is there
        except OSError:
            raise SetupError(f"{fault}; {advice}") from None
        _warn_once(f"{fault}, so the code is compiled again" + (f"; {advice}" if cause else ""))
        return code
