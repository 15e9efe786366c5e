"""Threads for work that releases the GIL, whose results are too large to hold all at once."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def in_order(
    function: Callable[[T], R], items: Iterable[T], threads: int, ended: Event | None = None
) -> Iterator[R]:
    """Like `map`. The threads keep only a few items ahead of the reader, unlike joblib's.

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
    deque(in_order(function, items, threads), maxlen=0)
