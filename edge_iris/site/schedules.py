"""Dates and schedules as people type them, and back."""

from datetime import date

from edge_iris.bundle.hours import format_hours
from edge_iris.bundle.rules import Schedule
from edge_iris.errors import EdgeIrisError
from edge_iris.site.roster.dates import readings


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


def describe(schedule: Schedule) -> str:
    parts = [
        format_hours(schedule.hours),
        f"from {schedule.first_day}" if schedule.first_day else "",
        f"until {schedule.last_day}" if schedule.last_day else "",
    ]
    return " ".join(filter(None, parts)) or "at any time"
