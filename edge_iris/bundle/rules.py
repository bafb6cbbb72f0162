"""When a person may pass one door. Pure: the caller brings the time."""

from datetime import date, datetime
from enum import StrEnum
from typing import Annotated
from zoneinfo import ZoneInfo

from msgspec import Meta, Struct

MINUTES_PER_DAY = 24 * 60
MINUTES_PER_WEEK = 7 * MINUTES_PER_DAY


class Denial(StrEnum):
    """Why the rules keep out a person whom the door has recognised."""

    NOT_ALLOWED = "not allowed through this door"
    CLOCK_UNTRUSTED = "access is time-limited and the door's clock is not trusted"
    NOT_YET_VALID = "access has not begun"
    EXPIRED = "access has expired"
    OUTSIDE_HOURS = "outside allowed hours"


class WeeklySpan(Struct, frozen=True, order=True, array_like=True):
    """Weekly hours on the wall clock, from `start` up to but not including `end`.

    `day` is 0 for Monday; times are minutes after midnight. An `end` at or before `start` lies
    in the next day. Because it is the wall clock that counts, an hour that daylight saving
    repeats is open both times, and one that it skips is not made up for.
    """

    day: Annotated[int, Meta(ge=0, le=6)]
    start: Annotated[int, Meta(ge=0, lt=MINUTES_PER_DAY)]
    end: Annotated[int, Meta(ge=0, le=MINUTES_PER_DAY)]

    def covers(self, local: datetime) -> bool:
        minute = local.weekday() * MINUTES_PER_DAY + local.hour * 60 + local.minute
        since_start = (minute - self.day * MINUTES_PER_DAY - self.start) % MINUTES_PER_WEEK
        return since_start < ((self.end - self.start) % MINUTES_PER_DAY or MINUTES_PER_DAY)


class Schedule(Struct, frozen=True, omit_defaults=True):
    """Validity dates, both included, and weekly hours. Whatever is left out sets no limit."""

    first_day: date | None = None
    last_day: date | None = None
    hours: tuple[WeeklySpan, ...] = ()

    @property
    def time_limited(self) -> bool:
        return bool(self.first_day or self.last_day or self.hours)

    def denial(self, local: datetime) -> Denial | None:
        if self.first_day and local.date() < self.first_day:
            return Denial.NOT_YET_VALID
        if self.last_day and local.date() > self.last_day:
            return Denial.EXPIRED
        if self.hours and not any(window.covers(local) for window in self.hours):
            return Denial.OUTSIDE_HOURS
        return None


class Rules(Struct, frozen=True):
    """One person's access to one door: any one of the schedules lets them in."""

    time_zone: str = "UTC"
    schedules: tuple[Schedule, ...] = (Schedule(),)

    @property
    def time_limited(self) -> bool:
        return all(schedule.time_limited for schedule in self.schedules)

    def denial(self, unix_time: float | None) -> Denial | None:
        """Why the person may not pass now, or None if they may. Pass None for an untrusted clock.

        The first call for a time zone reads that zone's file; later calls touch no disk.
        """
        if not self.schedules:
            return Denial.NOT_ALLOWED
        if not self.time_limited:
            return None
        if unix_time is None:
            return Denial.CLOCK_UNTRUSTED
        try:
            local = datetime.fromtimestamp(unix_time, ZoneInfo(self.time_zone))
        except (KeyError, OSError, OverflowError, ValueError):
            return Denial.CLOCK_UNTRUSTED  # An unknown zone or an absurd time: no local time.
        denials = [schedule.denial(local) for schedule in self.schedules]
        if None in denials:
            return None
        return Denial.OUTSIDE_HOURS if Denial.OUTSIDE_HOURS in denials else denials[0]


class Person(Struct, frozen=True):
    """Someone whom a bundle lets through its door."""

    name: str
    rules: Rules = Rules()
