"""When a person may pass one door. Pure: the caller brings the time.

Every record here refuses fields that it does not know: a door that dropped a newer version's
limit would admit people whom the site keeps out.
"""

from collections.abc import Container
from datetime import date, datetime, time, timedelta
from enum import StrEnum
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from msgspec import Meta, Struct

from edge_iris.protocol.card_number import Card

MINUTES_PER_DAY = 24 * 60
MINUTES_PER_WEEK = 7 * MINUTES_PER_DAY


class Denial(StrEnum):
    """Why the rules keep out a person whom the door has recognised."""

    NOT_ALLOWED = "not allowed through this door"
    CLOCK_UNTRUSTED = "access is time-limited and the door's clock is not trusted"
    NOT_YET_VALID = "access has not begun"
    EXPIRED = "access has expired"
    OUTSIDE_HOURS = "outside allowed hours"
    HOLIDAY = "holiday"
    LOCKDOWN = "lockdown"
    NO_CARD = "no card number"


class WeeklySpan(Struct, frozen=True, order=True, array_like=True, forbid_unknown_fields=True):
    """Weekly hours on the wall clock, from `start` up to but not including `end`.

    `day` is 0 for Monday; times are minutes after midnight. An `end` at or before `start` lies
    in the next day. An hour that daylight saving skips is not made up for; `wall_clock` says what
    becomes of one that it repeats.
    """

    day: Annotated[int, Meta(ge=0, le=6)]
    start: Annotated[int, Meta(ge=0, lt=MINUTES_PER_DAY)]
    end: Annotated[int, Meta(ge=0, le=MINUTES_PER_DAY)]

    def covers(self, local: datetime) -> bool:
        minute = local.weekday() * MINUTES_PER_DAY + local.hour * 60 + local.minute
        since_start = (minute - self.day * MINUTES_PER_DAY - self.start) % MINUTES_PER_WEEK
        return since_start < ((self.end - self.start) % MINUTES_PER_DAY or MINUTES_PER_DAY)


class Schedule(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A period and weekly hours, on the wall clock. Whatever is left out sets no limit.

    The period runs from `start_minute` of `first_day` up to but not including `end_minute` of
    `last_day`, so by default both days are included whole.
    """

    first_day: date | None = None
    last_day: date | None = None
    hours: tuple[WeeklySpan, ...] = ()
    start_minute: Annotated[int, Meta(ge=0, lt=MINUTES_PER_DAY)] = 0
    end_minute: Annotated[int, Meta(ge=0, le=MINUTES_PER_DAY)] = MINUTES_PER_DAY

    @classmethod
    def between(
        cls, first: date | None, last: date | None, hours: tuple[WeeklySpan, ...] = ()
    ) -> Self:
        """Each end is a whole day, or a `datetime` for a time of that day."""
        first_day, start = _day_and_minute(first, 0)
        last_day, end = _day_and_minute(last, MINUTES_PER_DAY)
        if last_day and last_day > date.min and end == 0:  # One spelling for one moment.
            last_day, end = last_day - timedelta(days=1), MINUTES_PER_DAY
        return cls(first_day, last_day, hours, start, end)

    @property
    def first(self) -> date | None:
        """The start, as `between` takes it."""
        return _at(self.first_day, self.start_minute) if self.start_minute else self.first_day

    @property
    def last(self) -> date | None:
        """The end, as `between` takes it."""
        whole = self.end_minute == MINUTES_PER_DAY
        return self.last_day if whole else _at(self.last_day, self.end_minute)

    @property
    def time_limited(self) -> bool:
        return bool(self.first_day or self.last_day or self.hours)

    def denial(self, local: datetime, holidays: Container[date] = ()) -> Denial | None:
        now = local.date(), local.hour * 60 + local.minute
        if self.first_day and now < (self.first_day, self.start_minute):
            return Denial.NOT_YET_VALID
        if self.last_day and now >= (self.last_day, self.end_minute):
            return Denial.EXPIRED
        if self.hours and not any(window.covers(local) for window in self.hours):
            return Denial.OUTSIDE_HOURS
        if self.hours and local.date() in holidays:
            return Denial.HOLIDAY
        return None


class Rules(Struct, frozen=True, forbid_unknown_fields=True):
    """One person's access to one door: any one of the schedules lets them in."""

    time_zone: str = "UTC"
    schedules: tuple[Schedule, ...] = (Schedule(),)

    @property
    def time_limited(self) -> bool:
        return all(schedule.time_limited for schedule in self.schedules)

    def denial(self, unix_time: float | None, holidays: Container[date] = ()) -> Denial | None:
        """Why the person may not pass now, or None if they may. None is an untrusted clock."""
        if not self.schedules:
            return Denial.NOT_ALLOWED
        if not self.time_limited:
            return None
        if (local := wall_clock(unix_time, self.time_zone)) is None:
            return Denial.CLOCK_UNTRUSTED
        denials = [schedule.denial(local, holidays) for schedule in self.schedules]
        if None in denials:
            return None
        nearest = (Denial.HOLIDAY, Denial.OUTSIDE_HOURS)
        return next((denial for denial in nearest if denial in denials), denials[0])


class Person(Struct, frozen=True, forbid_unknown_fields=True):
    """Someone whom a bundle lets through its door. Bundles of version 1 have no `id`.

    `reflex_waived` excuses them from the pupil's reflex, and from no other check of liveness.
    """

    name: str
    rules: Rules = Rules()
    id: int | None = None
    reflex_waived: bool = False
    card: Card | None = None


class Calendar(Struct, frozen=True, forbid_unknown_fields=True):
    """A door's time zone and the site's holidays, each from midnight to midnight in that zone."""

    time_zone: str = "UTC"
    holidays: tuple[date, ...] = ()


def wall_clock(unix_time: float | None, time_zone: str) -> datetime | None:
    """The time that rules go by. None for no time, an absurd one or an unknown zone.

    It never runs backwards, or a rule that has ended would admit again: when daylight saving
    repeats an hour, it waits at that hour's last minute. Only a zone's first use reads a file.
    """
    if unix_time is None:
        return None
    try:
        local = datetime.fromtimestamp(unix_time, ZoneInfo(time_zone))
        while local.fold:
            unix_time -= 60
            local = datetime.fromtimestamp(unix_time, local.tzinfo)
    except (KeyError, OSError, OverflowError, ValueError):
        return None
    return local


def _day_and_minute(end: date | None, whole_day: int) -> tuple[date | None, int]:
    if isinstance(end, datetime):
        return end.date(), end.hour * 60 + end.minute
    return end, whole_day


def _at(day: date | None, minute: int) -> datetime | None:
    return datetime.combine(day, time(*divmod(minute, 60))) if day else None
