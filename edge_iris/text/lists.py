"""Counts and lists of names, worded the same way by the commands and the page."""

from collections.abc import Sequence

NAMES_SHOWN = 20


def counted(number: int, noun: str) -> str:
    plural = {"person": "people", "log entry": "log entries"}.get(noun, f"{noun}s")
    return f"{number:,} {noun if number == 1 else plural}"


def listed(names: Sequence[str], total: int = 0) -> str:
    """`total` counts them all, where `names` are only the first."""
    more = (total or len(names)) - NAMES_SHOWN
    return ", ".join(names[:NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
