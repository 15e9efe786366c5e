"""Threads, and cutting work into batches."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import Any, TypeVar

from treekernels.utils.progress import progress

T = TypeVar("T")
R = TypeVar("R")


def usable_threads(wanted: int | None) -> int:
    """Turn joblib's `n_jobs` into a number of threads, at most the cores that we may use."""
    # None asks joblib's `parallel_config`, which nobody can have set without importing joblib.
    if wanted == 1 or (wanted is None and "joblib" not in sys.modules):
        return 1
    from joblib import cpu_count, effective_n_jobs

    return max(1, min(effective_n_jobs(wanted), cpu_count()))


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
