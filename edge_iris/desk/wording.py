"""Numbers, dates and the site's messages, as the page words them."""

from collections.abc import Sequence
from datetime import date, datetime

from edge_iris.protocol.hours import format_hours
from edge_iris.protocol.rules import Schedule
from edge_iris.site.access.schedules import describe_own_rule, is_empty
from edge_iris.site.records import OwnRule
from edge_iris.text.dates import spell


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def moment(when: float | datetime) -> str:
    local = when if isinstance(when, datetime) else datetime.fromtimestamp(when)
    return f"{spell(local)}, {local:%H:%M}"


def clock(end: date | None) -> str:
    """The time of day of a period's start or end, if it has one."""
    return f"{end:%H:%M}" if isinstance(end, datetime) else ""


def dates(schedule: Schedule) -> str:
    first, last = (
        end and f"{spell(end)} {clock(end)}".strip() for end in (schedule.first, schedule.last)
    )
    if first and last:
        return "never" if is_empty(schedule) else f"{first} to {last}"
    return f"from {first}" if first else f"until {last}" if last else ""


def times(schedule: Schedule) -> str:
    return ", ".join(filter(None, [format_hours(schedule.hours), dates(schedule)])) or "at any time"


def when(schedules: Sequence[Schedule]) -> str:
    return sentence(" or ".join(map(times, schedules)))


def own_rule(rule: OwnRule) -> str:
    return describe_own_rule(rule, times)
