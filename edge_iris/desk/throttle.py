"""Slows down the guessing of passwords, without ever turning the right one away for it.

After a few failures each attempt waits before it is checked, and one source's attempts wait in
turn. No account is locked, since a stranger could then keep its operator out.
"""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from werkzeug.exceptions import TooManyRequests

MOST_WAITING = 24  # Attempts from all the sources that have failed. Each holds a thread.

_MOST_WAITING_A_SOURCE = 12
_FREE_FAILURES = 3
_FIRST_DELAY_SECONDS, _LONGEST_DELAY_SECONDS = 0.5, 4.0
_FORGOTTEN_AFTER_SECONDS = 15 * 60
_REMEMBERED = 10_000

T = TypeVar("T")


@dataclass(slots=True)
class _Failures:
    count: int = 0
    last: float = 0.0
    waiting: int = 0
    turn: threading.Lock = field(default_factory=threading.Lock)


class Throttle:
    def __init__(self) -> None:
        self._mutex = threading.Lock()
        self._failures: OrderedDict[tuple[str, str], _Failures] = OrderedDict()
        self._waiting = 0

    def attempt(self, source: str, target: str, check: Callable[[], T | None]) -> T | None:
        """Run `check` in its turn. None from it is a failure, held against source and target.

        A success forgives nothing, or one operator's password would buy guesses at another's.
        """
        with self._mutex:
            of_source, of_target = self._of("source", source), self._of("target", target)
            suspect = of_source.count >= _FREE_FAILURES
            crowded = suspect and self._waiting >= MOST_WAITING
            if crowded or of_source.waiting >= _MOST_WAITING_A_SOURCE:
                raise TooManyRequests(retry_after=int(_LONGEST_DELAY_SECONDS))
            of_source.waiting += 1
            self._waiting += 1
        try:
            with of_source.turn:
                if delay := _delay(max(of_source.count, of_target.count)):
                    time.sleep(delay)
                if (result := check()) is None:
                    with self._mutex:
                        for failures in (of_source, of_target):
                            failures.count, failures.last = failures.count + 1, time.monotonic()
                return result
        finally:
            with self._mutex:
                of_source.waiting -= 1
                self._waiting -= 1

    def _of(self, kind: str, name: str) -> _Failures:
        failures = self._failures.setdefault((kind, name), _Failures())
        self._failures.move_to_end((kind, name))
        if len(self._failures) > _REMEMBERED:
            self._failures.popitem(last=False)
        if time.monotonic() - failures.last > _FORGOTTEN_AFTER_SECONDS:
            failures.count = 0
        return failures


def _delay(failures: int) -> float:
    if failures < _FREE_FAILURES:
        return 0.0
    doublings = min(failures - _FREE_FAILURES, 10)
    return min(_FIRST_DELAY_SECONDS * 2.0**doublings, _LONGEST_DELAY_SECONDS)
