"""Numbers, dates and the site's messages, as the page words them."""

import re
from collections.abc import Sequence
from datetime import date, datetime

from edge_iris.bundle.hours import format_hours
from edge_iris.bundle.rules import Schedule
from edge_iris.site.roster.dates import spell

_COMMAND_HINT = re.compile(r"(?<=[.?]) [^.?]*: edge-iris .*$")
_OPTIONS = {
    "with --again": 'by ticking "Enrol erased people again" on the Enrol page',
    " (--person)": " in the field for it",
}


def for_page(message: str) -> str:
    """A message of the site's, without its advice for the command line."""
    for option, control in _OPTIONS.items():
        message = message.replace(option, control)
    return "\n".join(_COMMAND_HINT.sub("", line) for line in message.split("\n"))


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def moment(when: float | datetime) -> str:
    local = when if isinstance(when, datetime) else datetime.fromtimestamp(when)
    return f"{spell(local)}, {local:%H:%M}"


def dates(first: date | None, last: date | None) -> str:
    if first and last:
        return f"{spell(first)} to {spell(last)}" if first <= last else "never"
    return f"from {spell(first)}" if first else f"until {spell(last)}" if last else ""


def when(schedules: Sequence[Schedule]) -> str:
    texts = (
        ", ".join(filter(None, [format_hours(s.hours), dates(s.first_day, s.last_day)]))
        for s in schedules
    )
    return sentence(" or ".join(text or "at any time" for text in texts))
