"""Computing tiles in joblib's threads, while the next trees are encoded."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from threading import Lock, Semaphore
from typing import Any, NamedTuple

import scipy.linalg  # noqa: F401  (loads the BLAS that numba calls, so that it can be limited)

from treekernels.utils.threads import cut, one_blas_thread

BATCH_TILES = 4  # full tiles in one of joblib's tasks: more would leave threads idle at the end
SERIAL_BATCHES = 3  # so few take about as long as the 10 ms that joblib sleeps between polls


class TileJob(NamedTuple):
    """A call that computes and stores one tile."""

    compute: Callable[[], object]
    size: float = 1.0  # as a share of a full tile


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


def run_jobs(jobs: Iterable[TileJob], threads: int) -> None:
    """Run the jobs in any order, and take only a bounded number from the iterator ahead."""
    with one_blas_thread():
        if threads > 1:
            batches = (batch for _, batch in cut(jobs, lambda job: job.size, BATCH_TILES))
            first = list(islice(batches, SERIAL_BATCHES + 1))
            if len(first) > SERIAL_BATCHES:
                _run_in_threads(chain(first, batches), threads)
                return
            jobs = chain.from_iterable(first)
        for job in jobs:
            job.compute()


def _run_in_threads(batches: Iterator[list[TileJob]], threads: int) -> None:
    from joblib import Parallel, delayed

    # Errors are kept from joblib, which would raise them while other threads still store tiles.
    errors: list[BaseException] = []
    idle = Semaphore(threads)

    def attempt(call: Callable[[], Any]) -> Any:
        try:
            return None if errors else call()
        except BaseException as error:
            errors.append(error)

    def compute(batch: list[TileJob]) -> None:
        with idle:
            for job in batch:
                attempt(job.compute)

    until_error = iter(lambda: attempt(lambda: next(batches, None)), None)
    parallel = Parallel(threads, backend="threading", pre_dispatch="4*n_jobs", verbose=0)
    attempt(lambda: parallel(map(delayed(compute), until_error)))
    for _ in range(threads):  # after Ctrl-C, joblib does not wait for them
        idle.acquire()
    idle.release(threads)
    if errors:
        raise errors[0]
