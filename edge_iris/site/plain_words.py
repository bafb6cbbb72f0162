"""Counts and lists of names, worded the same way by the commands and the page."""

from collections.abc import Sequence

_NAMES_SHOWN = 20


def counted(number: int, noun: str) -> str:
    plural = {"person": "people", "log entry": "log entries"}.get(noun, f"{noun}s")
    return f"{number:,} {noun if number == 1 else plural}"


def listed(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
