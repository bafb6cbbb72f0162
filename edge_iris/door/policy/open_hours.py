"""When the door stands unlocked."""

from dataclasses import replace
from datetime import datetime, timedelta

from edge_iris.door.policy.state import Door, LockTime, Opening
from edge_iris.door.policy.vocabulary import Moment, SaveLockTime, Transition
from edge_iris.protocol.rules import WeeklySpan, wall_clock


def stands_open(door: Door, now: Moment) -> bool:
    return bool(door.config.open_hours.spans) and obstacle(door, now) is None


def obstacle(door: Door, now: Moment) -> str | None:
    """What keeps a door with open hours from standing open now, if anything does."""
    if door.lockdown:
        return "lockdown"
    if door.config_broken:
        return "the config is broken"
    # A working scanner loads a new bundle within moments, so the lock does not cycle for that.
    soon_loaded = door.scanner_ready and door.installed_serial is not None
    if door.calendar is None or not (door.loaded_is_current or soon_loaded):
        return "no usable bundle gives the holidays"
    if (local := _local(door, now.unix)) is None:
        return "the clock is not trusted"
    if local.date() in door.calendar.holidays:
        return "holiday"
    if not (openings := _openings(door, local)):
        return "outside the hours"
    if openings & _cancelled_openings(door):
        return "an administrator locked the door"
    days = {local.date(), *(day for day, _ in openings)}
    if door.config.open_hours.first_person and days.isdisjoint(door.entry_days):
        return "nobody has come in today"
    return None


def note_entry(door: Door, now: Moment) -> Door:
    local = _local(door, now.unix)
    if local is None or local.date() in door.entry_days:
        return door
    return replace(door, entry_days=(*door.entry_days[-1:], local.date()))


def cancel(door: Door, now: Moment) -> Door:
    """Keeps the door from standing open for the rest of the present stretch of open hours."""
    return replace(door, locked_at=LockTime(now.monotonic, now.unix))


def date_the_lock(door: Door, now: Moment) -> Transition:
    """Works out when `lock` was run, if the clock was not trusted then and is now."""
    if door.locked_at is None or door.locked_at.unix is not None or now.unix is None:
        return door, []
    unix = now.unix - (now.monotonic - door.locked_at.monotonic)
    return replace(door, locked_at=replace(door.locked_at, unix=unix)), [SaveLockTime(unix)]


def _cancelled_openings(door: Door) -> frozenset[Opening]:
    local = _local(door, door.locked_at.unix) if door.locked_at else None
    return _openings(door, local) if local else frozenset()


def _local(door: Door, unix: float | None) -> datetime | None:
    return wall_clock(unix, door.calendar.time_zone) if door.calendar else None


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
