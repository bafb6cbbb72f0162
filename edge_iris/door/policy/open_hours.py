"""When the door stands unlocked."""

from dataclasses import replace
from datetime import datetime, timedelta

from edge_iris.door.policy.state import Door, Opening
from edge_iris.door.policy.vocabulary import Moment
from edge_iris.protocol.rules import WeeklySpan, wall_clock


def stands_open(door: Door, now: Moment) -> bool:
    return bool(door.config.open_hours.spans) and obstacle(door, now) is None


def obstacle(door: Door, now: Moment) -> str | None:
    """What keeps a door with open hours from standing open now, if anything does."""
    if door.lockdown:
        return "lockdown"
    if door.config_broken:
        return "the config is broken"
    if door.calendar is None:
        return "no usable bundle gives the holidays"
    if (local := _local(door, now)) is None:
        return "the clock is not trusted"
    if local.date() in door.calendar.holidays:
        return "holiday"
    if not (openings := _openings(door, local)):
        return "outside the hours"
    if openings & door.cancelled_openings:
        return "an administrator locked the door"
    days = {local.date(), *(day for day, _ in openings)}
    if door.config.open_hours.first_person and days.isdisjoint(door.entry_days):
        return "nobody has come in today"
    return None


def note_entry(door: Door, now: Moment) -> Door:
    local = _local(door, now)
    if local is None or local.date() in door.entry_days:
        return door
    return replace(door, entry_days=(*door.entry_days[-1:], local.date()))


def cancel(door: Door, now: Moment) -> Door:
    """Keeps the door from standing open for the rest of the present stretch of open hours."""
    local = _local(door, now)
    return replace(door, cancelled_openings=_openings(door, local)) if local else door


def _local(door: Door, now: Moment) -> datetime | None:
    return wall_clock(now.unix, door.calendar.time_zone) if door.calendar else None


def _openings(door: Door, local: datetime) -> frozenset[Opening]:
    spans = door.config.open_hours.spans
    return frozenset(
        (local.date() - timedelta(days=local.weekday() != span.day), _stretch_start(span, spans))
        for span in spans
        if span.covers(local)
    )


def _stretch_start(span: WeeklySpan, spans: tuple[WeeklySpan, ...]) -> int:
    """A day's spans that touch or overlap are one stretch."""
    start = span.start
    for other in sorted(spans, reverse=True):
        reaches = other.end >= start or other.end <= other.start
        if other.day == span.day and other.start < start and reaches:
            start = other.start
    return start
