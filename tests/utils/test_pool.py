from itertools import count, islice
from threading import Event

import pytest

from treekernels.utils.threads import for_each, in_order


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
