import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count, islice
from threading import Event

import joblib
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from treekernels.utils.threads import (
    for_each,
    in_order,
    one_blas_thread,
    shared_cache,
    shared_property,
    usable_threads,
)


@pytest.mark.parametrize("threads", [1, 3])
def test_results_come_in_order_and_few_are_ahead(threads):
    assert list(islice(in_order(str, items := count(), threads), 50)) == list(map(str, range(50)))
    assert next(items) < 50 + 2 * threads


@pytest.mark.parametrize("threads", [1, 3])
def test_an_error_reaches_the_caller(threads):
    with pytest.raises(ValueError, match="'x'"):
        for_each(int, "12x4", threads)


def test_a_long_call_learns_that_its_result_is_not_wanted():
    ended, started, told = Event(), Event(), []

    def call(item):
        if item == "fail":
            raise ValueError(started.wait(60))
        started.set()
        told.append(ended.wait(60))

    with pytest.raises(ValueError, match="True"):
        list(in_order(call, ["fail", "long"], 2, ended))
    assert told == [True]


def blas():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture
def eight_cores(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    monkeypatch.setattr(joblib, "effective_n_jobs", lambda jobs: jobs % 9)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    with threadpool_limits(8):
        yield


@pytest.mark.usefixtures("eight_cores")
@pytest.mark.parametrize(("stated", "threads"), [("3", 3), ("2,1", 2), ("0", 8), ("many", 8)])
def test_all_cores_means_those_that_the_environment_allows(monkeypatch, stated, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", stated)
    assert (usable_threads(-1), usable_threads(5)) == (threads, 5)


@pytest.mark.usefixtures("eight_cores")
def test_threadpoolctls_limit_is_obeyed_and_outlasts_calls_that_overlap():
    with threadpool_limits(3), ExitStack() as second:
        with one_blas_thread():
            second.enter_context(one_blas_thread())
        assert blas() == {1} and usable_threads(-1) == 3
        second.close()
        assert blas() == {3}


def test_blas_gets_its_threads_back_when_another_thread_leaves_last():
    def set_limit(limit):
        threadpool_limits(limit)
        with threadpool_limits():  # lets other threads set limits again
            pass

    before, second = max(blas()), ExitStack()
    with ThreadPoolExecutor(1) as other, ExitStack() as finish:
        finish.callback(set_limit, before)
        set_limit(3)
        with one_blas_thread():
            other.submit(second.enter_context, one_blas_thread()).result()
        other.submit(second.close).result()
        assert blas() == {3}
        with threadpool_limits(2):
            assert blas() == {2}


def test_first_calls_at_once_load_once():
    loads = []

    def load(_):
        loads.append(time.sleep(0.02))

    cached, model = shared_cache(load), type("Model", (), {"state": shared_property(load)})()
    for_each(cached, ["parser"] * 8, 8)
    for_each(lambda _: model.state, range(8), 8)
    assert len(loads) == 2
