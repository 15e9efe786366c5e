"""Doing a matrix's jobs in the calling thread and in joblib's."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from threading import Lock
from time import sleep
from typing import Any

import scipy.linalg  # noqa: F401  (loads the BLAS that numba calls, so that it can be limited)

from treekernels.utils.threads import one_blas_thread

Job = Callable[[], object]


class Once:
    """A call that the first thread makes, while any others wait for its result."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._call: Any = partial(function, *arguments)
        self._lock = Lock()

    def __call__(self) -> Any:
        with self._lock:
            if self._call:
                self._result, self._call = self._call(), None
        return self._result


def run_jobs(jobs: Iterable[Job], threads: int) -> None:
    """Start the jobs in their order, and take each from the iterator only when a thread is free."""
    with one_blas_thread():
        if threads > 1:
            _run_in_threads(iter(jobs), threads)
        else:
            for job in jobs:
                job()


def _run_in_threads(jobs: Iterator[Job], threads: int) -> None:
    from joblib import Parallel, delayed

    # Errors are kept from joblib, which would raise them while other threads still write tiles.
    errors: list[BaseException] = []
    taking = Lock()

    def take() -> Job | None:
        with taking:
            return None if errors else next(jobs, None)

    def work() -> None:
        try:
            for job in iter(take, None):
                job()
        except BaseException as error:
            errors.append(error)

    parallel = Parallel(threads, backend="threading", return_as="generator", verbose=0)
    try:
        helpers = parallel([delayed(work)()] * (threads - 1))
        work()
    except BaseException as error:  # no thread could start, or Ctrl-C came while they did
        errors.append(error)
        raise
    while parallel.n_completed_tasks < threads - 1:
        try:
            sleep(0.0002)  # joblib itself would look only every 10 ms
        except BaseException as error:
            errors.append(error)
    list(helpers)
    if errors:
        raise errors[0]
