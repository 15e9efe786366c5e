"""The engine's jobs in threads: the same bits, errors and Ctrl-C."""

import signal
import subprocess
import sys
import threading
import time
from functools import partial

import joblib
import numpy as np
import pytest
from forests import SPACE, fan
from threadpoolctl import threadpool_info

from treekernels import CSPTK, PTK, InputError
from treekernels.kernels.engine import threads, tiler


@pytest.fixture
def always_in_threads(monkeypatch):
    """Sends even these few tiles through joblib."""
    monkeypatch.setattr(tiler, "WORTH_THREADS", 0)


@pytest.mark.usefixtures("always_in_threads")
def test_symmetry_and_threads(forest):
    gram = CSPTK(SPACE)(forest)
    assert np.array_equal(gram, gram.T)
    assert np.array_equal(gram.diagonal(), np.ones(len(forest)))
    for n_jobs in (2, 16, -1):
        assert np.array_equal(CSPTK(SPACE, n_jobs=n_jobs)(forest), gram)
    one, two, others = CSPTK(SPACE), CSPTK(SPACE, n_jobs=2), forest[::-1]
    assert np.array_equal(two(forest, others), one(forest, others))
    assert np.array_equal(two.paired(forest, others), one.paired(forest, others))


@pytest.mark.usefixtures("always_in_threads")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_overflow_is_an_error(n_jobs):
    with pytest.raises(InputError, match="trees 1 and 1 .*lower lam or mu"):
        PTK(lam=1, mu=1, n_jobs=n_jobs)([fan("y"), fan("x" * 600)])


def test_a_failed_job_ends_the_run_before_all_are_prepared():
    jobs = iter([lambda: 1 / 0] * 1000)
    with pytest.raises(ZeroDivisionError):
        threads.run_jobs(jobs, 2)
    assert len(list(jobs)) > 900


def test_no_job_runs_on_after_ctrl_c():
    started, ended, count = [], [], iter(range(200))

    def job():
        if threading.current_thread() is threading.main_thread():
            time.sleep(0.01)
            return
        started.append(1)
        if next(count) == 5:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.3)
        time.sleep(0.01)
        ended.append(1)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threads.run_jobs([job] * 2000, 2)
    finally:
        signal.signal(signal.SIGINT, before)
    assert len(ended) == len(started) < 50


@pytest.mark.parametrize("error", [InputError, KeyboardInterrupt])
@pytest.mark.parametrize("after", [0, 20, 500])
def test_an_error_while_preparing_jobs_comes_through(error, after):
    def jobs():
        yield from [int] * after
        raise error("from the trees")

    with pytest.raises(error, match="from the trees"):
        threads.run_jobs(jobs(), 2)


def test_few_jobs_are_prepared_ahead():
    done = []

    def jobs():
        for index in range(2000):
            assert index - len(done) < 100
            yield partial(done.append, index)

    threads.run_jobs(jobs(), 2)
    assert sorted(done) == list(range(2000))


@pytest.mark.parametrize("config", [{}, {"backend": "loky"}, {"prefer": "processes"}], ids=str)
def test_jobs_run_in_threads_with_one_blas_thread_and_the_usual_switch_interval(config):
    both_here, seen, expected = (
        threading.Barrier(2, timeout=60),
        set(),
        (1, sys.getswitchinterval()),
    )

    def look():
        blas = max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")
        both_here.wait()
        seen.add((blas, sys.getswitchinterval()))

    with joblib.parallel_config(**config):
        threads.run_jobs([look] * 12, 2)
    assert seen == {expected}


def test_a_small_call_starts_no_threads(forest, monkeypatch):
    compare = PTK(n_jobs=-1).against(forest * 7)
    monkeypatch.delattr(joblib, "Parallel")
    assert compare(forest[:1]).shape == (1, 4900)


def test_one_thread_does_not_import_joblib():
    code = """import sys
from treekernels import PTK, Tree
PTK()([Tree("x")])
assert "joblib" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True)
