"""Threads, their limits and what they share, and cutting work into batches."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, cached_property, wraps
from importlib import import_module
from threading import Event, RLock
from typing import Any, TypeVar

from treekernels.utils.progress import progress

T = TypeVar("T")
R = TypeVar("R")


def usable_threads(wanted: int | None) -> int:
    """Turn joblib's `n_jobs` into a number of threads, at most the cores that we may use.

    A negative number, which asks for all cores, also obeys the limit that the process has been set:
    by $OMP_NUM_THREADS, as in joblib's workers, or on BLAS, as by threadpoolctl.
    """
    # None asks joblib's `parallel_config`, which nobody can have set without importing joblib.
    if wanted == 1 or (wanted is None and "joblib" not in sys.modules):
        return 1
    from joblib import cpu_count, effective_n_jobs

    if (asked := effective_n_jobs(wanted)) == 1:
        return 1
    limits = [asked, cpu_count()]
    if wanted and wanted < 0:
        stated = os.getenv("OMP_NUM_THREADS", "").partition(",")[0].strip()  # a list is for nesting
        limits += [int(stated)] if stated.isdecimal() and int(stated) else []
        limits += _blas.limits().values()
    return max(1, min(limits))


class _Blas:
    """The loaded BLAS libraries, and the callers that hold them to one thread.

    threadpoolctl's own `with` restores what it found, so two that overlap would leave the 1 behind.
    """

    def __init__(self) -> None:
        self._lock, self._holders = RLock(), 0
        self._before: dict[str, int] = {}

    def limits(self) -> dict[str, int]:
        """Map each library's path to the number of threads that it has when nobody holds it."""
        with self._lock:
            loaded = _blas_controller("scipy.linalg" in sys.modules).lib_controllers
            return {each.filepath: each.num_threads for each in loaded} | self._before

    @contextmanager
    def one_thread(self) -> Iterator[None]:
        """Hold BLAS to one thread within a `with`, so that its rounding is always the same."""
        try:
            with self._lock:
                self._holders += 1
                self._before = self.limits()
                self._set(dict.fromkeys(self._before, 1))
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._set(self._before)
                    self._before = {}

    def _set(self, limits: dict[str, int]) -> None:
        controller = _blas_controller("scipy.linalg" in sys.modules)
        for library in controller.lib_controllers:
            library.set_num_threads(limits.get(library.filepath, library.num_threads))
        # threadpoolctl 3.8 now ignores every other thread, until a `with` ends in this one.
        with controller.limit():
            pass


@cache
def _blas_controller(with_scipy: bool) -> Any:
    """Find the loaded BLAS libraries: once, since that is slow, and again when SciPy adds one."""
    from threadpoolctl import ThreadpoolController

    import_module("scipy.linalg" if with_scipy else "numpy")  # another thread may be halfway in it
    return ThreadpoolController().select(user_api="blas")


_blas = _Blas()
one_blas_thread = _blas.one_thread


def shared_cache(function: Callable[[T], R]) -> Callable[[T], R]:
    """Cache a function's results, and let threads wait for one that is being computed."""
    cached, lock = cache(function), RLock()

    @wraps(function)
    def call(argument: Any) -> R:
        with lock:
            return cached(argument)

    return call


class shared_property(cached_property[R]):
    """A cached property that only one thread computes, which Python 3.12 no longer ensures."""

    _computing = RLock()

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        with self._computing:
            return super().__get__(instance, owner)


def batches(items: Any, what: str, size: int = 2048) -> Iterator[Any]:
    """Yield consecutive slices of the items, with a progress bar labelled `what`."""
    with progress(None, what, total=len(items), unit=" texts") as bar:
        for start in range(0, len(items), size):
            yield (batch := items[start : start + size])
            bar.update(len(batch))


def cut(
    items: Iterable[T], size: Callable[[T], float], budget: float
) -> Iterator[tuple[slice, list[T]]]:
    """Yield (slice, items) for batches of at most `budget` in size, or of one larger item."""
    batch: list[T] = []
    start, used = 0, 0.0
    for item in items:
        used += size(item)
        if batch and used > budget:
            yield slice(start, start + len(batch)), batch
            batch, start, used = [], start + len(batch), size(item)
        batch.append(item)
    if batch:
        yield slice(start, start + len(batch)), batch


def in_order(
    function: Callable[[T], R], items: Iterable[T], threads: int, ended: Event | None = None
) -> Iterator[R]:
    """Map a function over items in threads, computing only a few results ahead of the reader.

    `ended` is set when no more results are wanted, as after Ctrl-C, so that long calls can stop.
    """
    if threads == 1:
        yield from map(function, items)
        return
    pending: deque[Future[R]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) == 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        if ended:
            ended.set()
        pool.shutdown(cancel_futures=True)


def for_each(function: Callable[[T], object], items: Iterable[T], threads: int) -> None:
    """Call a function on each item in threads, for its effect alone."""
    deque(in_order(function, items, threads), maxlen=0)
