"""Running tasks in threads while the caller prepares the next ones.

joblib would prepare them in the thread that hands them out, and look for results only every 10 ms.
"""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401  (loads the BLAS that numba calls, so that it can be limited)
from threadpoolctl import ThreadpoolController

Task = Callable[[], object]

WAITING = 32  # tasks for each thread, enough to keep it busy while more are prepared
TURN_SECONDS = 1e-4

_thread_pools = cache(ThreadpoolController)


def one_blas_thread() -> Any:
    return _thread_pools().limit(limits=1, user_api="blas")


def run(tasks: Iterable[Task], threads: int) -> None:
    with one_blas_thread():
        if threads == 1:
            for task in tasks:
                task()
        else:
            with _short_turns():
                _run_in_pool(tasks, threads)


def _run_in_pool(tasks: Iterable[Task], threads: int) -> None:
    pool = ThreadPoolExecutor(threads)
    waiting: deque[Future[object]] = deque()
    try:
        for task in tasks:
            waiting.append(pool.submit(task))
            if len(waiting) > WAITING * threads:
                waiting.popleft().result()
        for future in waiting:
            future.result()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _short_turns() -> Iterator[None]:
    """Else a thread waits 5 ms for Python's lock after each task, which is as long as a task."""
    usual = sys.getswitchinterval()
    if usual < 2 * TURN_SECONDS:  # another call has shortened them, and will undo that
        yield
        return
    sys.setswitchinterval(TURN_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)
