"""Schedules as sets of minutes, so that two are compared by meaning and not by spelling.

A minute is counted on the wall clock from a Monday's midnight. Weekly hours are an integer with
one bit for each minute of the week.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from functools import lru_cache
from itertools import pairwise

from msgspec.structs import replace

from edge_iris.protocol.rules import MINUTES_PER_DAY, MINUTES_PER_WEEK, Schedule, WeeklySpan

Stretch = tuple[int, int, int]  # From one minute up to another, and the weekly hours between.

_WHOLE_WEEK = (1 << MINUTES_PER_WEEK) - 1
_FOR_EVER = date.max.toordinal() * MINUTES_PER_DAY


def minute_of(local: datetime) -> int:
    return _midnight(local) + local.hour * 60 + local.minute


def start_of(schedule: Schedule) -> int:
    return _midnight(schedule.first_day) + schedule.start_minute if schedule.first_day else 0


def end_of(schedule: Schedule) -> int:
    """The first minute after the schedule's period."""
    return _midnight(schedule.last_day) + schedule.end_minute if schedule.last_day else _FOR_EVER


def stretches(schedules: Sequence[Schedule], holidays: Sequence[date] = ()) -> list[Stretch]:
    """The times at which any of the schedules admits. Weekly hours do not hold on a holiday."""
    found = []
    for schedule in schedules:
        start, end, week = start_of(schedule), end_of(schedule), _week(schedule.hours)
        for midnight in sorted(map(_midnight, holidays)) if schedule.hours else ():
            found.append((start, min(end, midnight), week))
            start = max(start, midnight + MINUTES_PER_DAY)
        found.append((start, end, week))
    return [stretch for stretch in found if stretch[0] < stretch[1]]


def moved(times: Sequence[Stretch], minutes: int) -> list[Stretch]:
    """The same times on a clock that is `minutes` ahead."""
    return [
        (start + minutes, end if end == _FOR_EVER else end + minutes, _turned(week, minutes))
        for start, end, week in times
    ]


def beyond(these: Sequence[Stretch], those: Sequence[Stretch], since: int) -> tuple[Schedule, ...]:
    """The times from the minute `since` on that are among `these` and not among `those`."""
    edges = {edge for stretch in (*these, *those) for edge in stretch[:2] if edge > since}
    left: list[Stretch] = []
    for start, end in pairwise(sorted({since, *edges})):
        if week := _hours_at(these, start) & ~_hours_at(those, start):
            joins = left and left[-1][1:] == (start, week)
            left.append((left.pop()[0] if joins else start, end, week))
    return tuple(schedule for stretch in left for schedule in _as_schedule(*stretch, since))


def period_within(schedule: Schedule, limit: Schedule) -> Schedule:
    """The schedule, cut to the dates of `limit`. It may then end before it begins."""
    first, last = max(schedule, limit, key=start_of), min(schedule, limit, key=end_of)
    return Schedule(
        first.first_day, last.last_day, schedule.hours, first.start_minute, last.end_minute
    )


def within(schedule: Schedule, limit: Schedule) -> Schedule | None:
    """The times that both admit, or None if their hours never meet."""
    both = period_within(schedule, limit)
    if not limit.hours:
        return both
    if not schedule.hours:
        return replace(both, hours=limit.hours)
    week = _week(schedule.hours) & _week(limit.hours)
    return replace(both, hours=_spans(week)) if week else None


def _as_schedule(start: int, end: int, week: int, since: int) -> Iterator[Schedule]:
    reached = _turned((1 << min(end - start, MINUTES_PER_WEEK)) - 1, start)
    if week & reached:
        hours = _spans(week & reached) if reached & ~week else ()
        first_day, start_minute = (None, 0) if start == since else _day_and_minute(start)
        last_day, last_minute = _day_and_minute(min(end, _FOR_EVER) - 1)
        last = None if end >= _FOR_EVER else last_day
        yield Schedule(first_day, last, hours, start_minute, last_minute + 1)


def _hours_at(times: Sequence[Stretch], minute: int) -> int:
    hours = 0
    for start, end, week in times:
        if start <= minute < end:
            hours |= week
    return hours


@lru_cache(maxsize=1024)
def _week(hours: tuple[WeeklySpan, ...]) -> int:
    week = 0
    for span in hours:
        length = (span.end - span.start) % MINUTES_PER_DAY or MINUTES_PER_DAY
        week |= _turned((1 << length) - 1, span.day * MINUTES_PER_DAY + span.start)
    return week or _WHOLE_WEEK


@lru_cache(maxsize=1024)
def _spans(week: int) -> tuple[WeeklySpan, ...]:
    """The hours as spans. A night stays one span across midnight, if that is shorter to read."""
    bits = f"{week:0{MINUTES_PER_WEEK}b}"[::-1]
    by_day = {
        (day, run.start()): run.end()
        for day in range(7)
        for run in re.finditer("1+", bits[day * MINUTES_PER_DAY : (day + 1) * MINUTES_PER_DAY])
    }
    joined = dict(by_day)
    for (day, start), end in by_day.items():
        morning = (day + 1) % 7, 0
        if end == MINUTES_PER_DAY and by_day.get(morning, start) < start:
            joined[day, start] = joined.pop(morning)
    ends = min(by_day, joined, key=lambda ends: len({(at[1], end) for at, end in ends.items()}))
    return tuple(WeeklySpan(day, start, end) for (day, start), end in ends.items())


def _turned(week: int, minutes: int) -> int:
    if week == _WHOLE_WEEK:
        return week
    shifted = week << minutes % MINUTES_PER_WEEK
    return shifted & _WHOLE_WEEK | shifted >> MINUTES_PER_WEEK


def _midnight(day: date) -> int:
    return (day.toordinal() - 1) * MINUTES_PER_DAY


def _day_and_minute(minute: int) -> tuple[date, int]:
    days, rest = divmod(minute, MINUTES_PER_DAY)
    return date.fromordinal(days + 1), rest
