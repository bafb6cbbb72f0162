"""Spreads work on many images over all cores."""

import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from itertools import chain, islice
from typing import Any, TypeVar

from edge_iris.errors import EdgeIrisError

Item = TypeVar("Item")
Result = TypeVar("Result")

# For a recognising process's environment. Its arrays are small, so spare threads would only spin.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
_worker_function: Callable[[Any], Any]


def map_in_parallel(
    function: Callable[[Item], Result], items: Iterable[Item], few: int = 150
) -> Iterator[Result]:
    """Yields each item's result in order, taking items only a little ahead of their use.

    Recognition is many small steps that hold the interpreter's lock, so the work goes to other
    processes, through pipes. Starting them takes about a second, which a `few` items do not repay.
    """
    from loky import BrokenProcessPool, ProcessPoolExecutor, cpu_count

    items, workers = iter(items), cpu_count()
    first = deque(islice(items, few + 1))
    items = chain((first.popleft() for _ in range(len(first))), items)
    if len(first) <= few or workers == 1:
        yield from map(function, items)
        return
    pool = ProcessPoolExecutor(
        workers, initializer=_start_worker, initargs=(function,), env=ONE_THREAD
    )
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(_work, item))
            if len(pending) > 4 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool as error:
        raise EdgeIrisError("A worker process was killed, perhaps for lack of memory.") from error
    finally:
        pool.shutdown()


def _start_worker(function: Callable[[Any], Any]) -> None:
    global _worker_function
    _worker_function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on.


def _work(item: Any) -> Any:
    return _worker_function(item)
