"""The door's own lock: what a grant does to it, and what else keeps it open."""

from dataclasses import replace

from edge_iris.door.cues import Cue
from edge_iris.door.events import Kind
from edge_iris.door.policy import open_hours
from edge_iris.door.policy.state import Door, Grant, Release
from edge_iris.door.policy.vocabulary import Moment, ReportEvent, SetLock, Show, Transition

# A relay takes about this long to move, and the visitor is owed the whole of open_seconds.
RELAY_SECONDS = 0.005
# Time for a door to swing clear of its lock, or to bounce off its frame.
SWING_SECONDS = 0.5


def follow(door: Door, now: Moment, why: str | None = None, at_once: bool = False) -> Transition:
    """Brings the lock into line with the door's state. `why` is the reason if that locks it."""
    if door.may_stand_open and door.open_since is not None:
        door = replace(door, open_since=now.monotonic)  # Held open counts from the end of that.
    if door.unlocked_until is not None and now.monotonic >= door.unlocked_until:
        door = replace(door, unlocked_until=None, held=False)
    release = _release(door, now, at_once)
    if release is door.release:
        return door, []
    if release is None:
        return lock(door, now, why or _why_it_ended(door))
    door = replace(door, release=release)
    if release in (Release.FIRE, Release.OPEN_HOURS):
        return door, [SetLock(True), ReportEvent(Kind.UNLOCKED, release.value)]
    return door, []


def _release(door: Door, now: Moment, at_once: bool) -> Release | None:
    if door.fire:
        return Release.FIRE
    if open_hours.stands_open(door, now):
        return Release.OPEN_HOURS
    if door.unlocked_until is not None:
        return Release.TIMER
    if not door.config.lock.bolt or door.locked or door.open_since is None:
        return None
    if at_once or (door.lockdown and door.release is Release.FIRE):
        return None
    overdue = now.monotonic - door.open_since >= door.config.alarm.held_open_seconds
    return None if overdue else Release.BOLT


def _why_it_ended(door: Door) -> str:
    if door.release in (Release.FIRE, Release.OPEN_HOURS):
        return f"{door.release} ended"
    if door.open_since is None:
        return "time is up"
    return "held open" if door.config.lock.bolt else "door was opened"


def open_for(door: Door, grant: Grant, now: Moment) -> Transition:
    until = now.monotonic + door.config.lock.open_seconds + RELAY_SECONDS
    return _unlock(door, max(until, door.unlocked_until or until), grant)


def hold(door: Door, seconds: float, reason: str, now: Moment) -> Transition:
    return _unlock(replace(door, held=True, scan=None), now.monotonic + seconds, Grant(reason))


def _unlock(door: Door, until: float, grant: Grant) -> Transition:
    door = replace(door, unlocked_until=until, release=door.release or Release.TIMER)
    report = ReportEvent(Kind.UNLOCKED, grant.reason, grant.person, grant.person is not None)
    return door, [SetLock(True), report, Show(Cue.GRANTED)]


def end_unlocks(door: Door, now: Moment, why: str, at_once: bool = False) -> Transition:
    """Ends a grant or a hold. With `at_once`, a bolt does not wait for the door to shut."""
    return follow(replace(door, unlocked_until=None, held=False), now, why, at_once)


def lock(door: Door, now: Moment, why: str) -> Transition:
    door = replace(door, release=None, may_open_until=now.monotonic + SWING_SECONDS)
    return door, [SetLock(False), ReportEvent(Kind.LOCKED, why)]


def door_opened(door: Door, now: Moment) -> Transition:
    if door.unlocked_until is not None and not door.held:
        door = replace(door, unlocked_until=min(door.unlocked_until, now.monotonic + SWING_SECONDS))
    return replace(door, open_since=now.monotonic), [ReportEvent(Kind.DOOR_OPENED)]


def door_shut(door: Door, now: Moment) -> Transition:
    # A contact that flickers as the door starts to move must not throw the bolt.
    swung = door.open_since is not None and now.monotonic - door.open_since >= SWING_SECONDS
    if door.config.lock.bolt and swung and not door.held:
        door = replace(door, unlocked_until=None)
    door = replace(door, open_since=None, may_open_until=now.monotonic + SWING_SECONDS)
    door, locking = follow(door, now, "door was shut")
    return door, [ReportEvent(Kind.DOOR_CLOSED), *locking]
