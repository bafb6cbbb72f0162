"""Dates and schedules as people type them, and back."""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.hours import format_hours
from edge_iris.protocol.rules import MINUTES_PER_DAY, Schedule
from edge_iris.site.access.time_sets import end_of, start_of
from edge_iris.site.records import OwnRule
from edge_iris.text.dates import readings

_WITH_TIME = re.compile(
    r"(?P<day>.*?\w)(?:t|,? at |,? )"
    r"(?P<hour>\d\d?)(?:[:.h](?P<minute>\d\d)(?::\d\d)?)? ?(?P<half>[ap]m)?"
)
_TIME_ALONE = re.compile(r"\d\d?(?::\d\d){0,2} ?(?:[ap]m)?")
_SECONDS = re.compile(r":\d\d:([0-5]\d)")
_LONGEST_END = 80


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


def parse_end(text: str, read_day: Callable[[str], date] = parse_day) -> date | None:
    """Read one end of a period: a day, a `datetime` for a day with a time, or None for "none"."""
    plain = " ".join(text.lower().split())
    if plain in ("", "none"):
        return None
    parts = _WITH_TIME.fullmatch(plain[:_LONGEST_END])
    if not parts or not (parts["minute"] or parts["half"]):
        if ":" in plain:
            raise _bad_time(text)
        return read_day(text)
    hour, minute, half = int(parts["hour"]), int(parts["minute"] or 0), parts["half"]
    if half and not 1 <= hour <= 12:
        raise _bad_time(text)
    minutes = (hour % 12 + 12 * (half == "pm") if half else hour) * 60 + minute
    if minute > 59 or minutes > MINUTES_PER_DAY or ":" in parts["day"]:
        raise _bad_time(text)
    day = read_day(parts["day"])
    if day == date.max:
        return day  # Stands for "never" in many files, and has no next midnight.
    return datetime.combine(day, time()) + timedelta(minutes=minutes)


def parse_moment(text: str, now: datetime) -> datetime:
    """Read a day with a time, or a time of today, in the zone of `now`. No text means `now`."""
    plain = " ".join(text.lower().split())
    if plain in ("", "now"):
        return now
    dated = f"today {plain}" if _TIME_ALONE.fullmatch(plain) else plain
    moment = parse_end(dated, lambda day: now.date() if day == "today" else parse_day(day))
    if not isinstance(moment, datetime) or not 1970 < moment.year < 9999:
        raise _bad_time(text)
    seconds = _SECONDS.search(plain)
    return moment.replace(second=int(seconds[1]) if seconds else 0, tzinfo=now.tzinfo)


def is_empty(schedule: Schedule) -> bool:
    return end_of(schedule) <= start_of(schedule)


def checked(schedule: Schedule) -> Schedule:
    if is_empty(schedule):
        raise EdgeIrisError(
            f"Access cannot end on {written(schedule.last)}, "
            f"before it begins on {written(schedule.first)}."
        )
    return schedule


def written(end: date | None) -> str:
    """The text that `parse_end` reads back."""
    return end.isoformat(" ", "minutes") if isinstance(end, datetime) else str(end or "")


def describe(schedule: Schedule) -> str:
    return "at no time" if is_empty(schedule) else describe_limits(schedule)


def describe_limits(schedule: Schedule) -> str:
    """Each limit as it is set, even where together they leave no time."""
    parts = [
        format_hours(schedule.hours),
        f"from {written(schedule.first)}" if schedule.first_day else "",
        f"until {written(schedule.last)}" if schedule.last_day else "",
    ]
    return " ".join(filter(None, parts)) or "at any time"


def describe_own_rule(rule: OwnRule, words: Callable[[Schedule], str] = describe) -> str:
    """All that the rule says. `words` describes one schedule."""
    if not rule.through_groups:
        without_it = "; without this rule, only when their groups may pass"
        return words(rule.schedule) + without_it * rule.not_everyone
    parts = ["only when their groups may pass"]
    if rule.schedule.time_limited:
        parts.append(f"and only {words(rule.schedule)}")
    for group, dates in rule.group_dates.items():
        extent = words(dates) if dates.time_limited else "to every day"
        parts.append(f'with the dates of "{group}" extended {extent}')
    return ", ".join(parts)


def _bad_time(text: str) -> EdgeIrisError:
    return EdgeIrisError(
        f'"{text}" is not a date with a time of day. Write it like 2031-06-30 15:00, '
        "in the door's time and with no zone."
    )
