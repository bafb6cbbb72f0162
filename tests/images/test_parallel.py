import itertools
import os

import loky
import pytest

from edge_iris.errors import EdgeIrisError
from edge_iris.images.parallel import map_in_parallel


@pytest.fixture(autouse=True)
def _two_cores(monkeypatch):
    monkeypatch.setattr(loky, "cpu_count", lambda: 2)


def test_results_keep_their_order_and_an_endless_source_is_not_drained():
    results = map_in_parallel(lambda n: (n * n, os.getpid()), itertools.count())
    squares, processes = zip(*itertools.islice(results, 5), strict=True)
    assert squares == (0, 1, 4, 9, 16)
    assert os.getpid() not in processes


def test_a_few_items_stay_in_this_process():
    assert set(map_in_parallel(lambda _: os.getpid(), range(5))) == {os.getpid()}


def test_a_failure_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(map_in_parallel(lambda n: 1 / n, [2, 1, 0], few=0))


def test_a_killed_worker_is_a_plain_error():
    with pytest.raises(EdgeIrisError, match="worker process was killed"):
        list(map_in_parallel(os._exit, [1], few=0))
