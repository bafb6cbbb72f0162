"""Putting off the signals that would end or freeze a command while it holds the door."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

# These are harmless or cannot be caught. A fault would come again as soon as its handler returned.
_LEFT_ALONE = ("CHLD", "CONT", "URG", "WINCH", "KILL", "STOP", "TTIN", "TTOU")
_FAULTS = ("BUS", "FPE", "ILL", "SEGV")


@contextmanager
def signals_put_off() -> Iterator[list[int]]:
    """Yields the signals that have come so far. They take their course when the block ends."""
    left_alone = {getattr(signal, f"SIG{name}", None) for name in _LEFT_ALONE + _FAULTS}
    received: list[int] = []
    previous = {
        number: signal.signal(number, lambda got, _: received.append(got))
        for number in signal.valid_signals() - left_alone
        if signal.getsignal(number) not in (signal.SIG_IGN, None)
    }
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        for got in received:
            signal.raise_signal(got)
