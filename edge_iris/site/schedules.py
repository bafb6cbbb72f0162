"""Dates and schedules as people type them, and back."""

from datetime import date, datetime

from edge_iris.bundle.hours import format_hours
from edge_iris.bundle.rules import Schedule
from edge_iris.errors import EdgeIrisError
from edge_iris.site.roster.dates import readings
from edge_iris.site.time_sets import end_of, start_of


def parse_day(text: str) -> date:
    """Read "today" or a date, unless it could be either day or month first."""
    if text.strip().lower() == "today":
        return date.today()
    days = sorted(readings(text).values())
    if len(days) == 2:
        raise EdgeIrisError(f'"{text}" could be day or month first. Write {days[0]} or {days[1]}.')
    if not days:
        raise EdgeIrisError(f'"{text}" is not a date. Write it as year-month-day, like 2030-12-31.')
    return days[0]


def written(end: date | None) -> str:
    """The text that `parse_end` reads back."""
    return end.isoformat(" ", "minutes") if isinstance(end, datetime) else str(end or "")


def describe(schedule: Schedule) -> str:
    parts = [
        format_hours(schedule.hours),
        f"from {written(schedule.first)}" if schedule.first_day else "",
        f"until {written(schedule.last)}" if schedule.last_day else "",
    ]
    if end_of(schedule) <= start_of(schedule):
        return "at no time"
    return " ".join(filter(None, parts)) or "at any time"
