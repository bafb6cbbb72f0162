import itertools

import pytest

from edge_iris.parallel import map_in_parallel


def test_results_keep_their_order_and_an_endless_source_is_not_drained():
    squares = map_in_parallel(lambda n: n * n, itertools.count())
    assert list(itertools.islice(squares, 5)) == [0, 1, 4, 9, 16]


def test_a_failure_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(map_in_parallel(lambda n: 1 / n, [2, 1, 0]))
