"""When each alarm starts and ends."""

from dataclasses import replace

from edge_iris.door.events import Kind
from edge_iris.door.policy.state import Alarm, Door
from edge_iris.door.policy.vocabulary import Action, Moment, ReportEvent, Transition


def door_opened(door: Door, now: Moment) -> Transition:
    watched = door.config.alarm.forced and not door.config.is_reader
    if watched and door.locked and now.monotonic > door.may_open_until:
        return _raise(door, Alarm.FORCED, now.monotonic)
    return door, []


def follow(door: Door, moment: Moment) -> Transition:
    now = moment.monotonic
    # Only a panel knows when it has opened the door, and for how long.
    open_since = None if door.may_stand_open or door.config.is_reader else door.open_since
    too_long = open_since is not None and now - open_since >= door.config.alarm.held_open_seconds
    causes = {Alarm.FIRE: door.fire, Alarm.TAMPER: door.tampered, Alarm.HELD_OPEN: too_long}
    actions: list[Action] = []
    for alarm in filter(causes.get, causes):
        door, more = _raise(door, alarm, now)
        actions += more
    causes[Alarm.FORCED] = open_since is not None
    if over := [alarm for alarm, end in door.alarms if not causes[alarm] and now >= end]:
        door = replace(door, alarms=tuple(entry for entry in door.alarms if entry[0] not in over))
    return door, actions + [ReportEvent(Kind.ALARM_CLEARED, alarm.value) for alarm in over]


def _raise(door: Door, alarm: Alarm, now: float) -> Transition:
    if alarm in dict(door.alarms):
        return door, []
    # An intruder who shuts the door or the lid at once must still be heard.
    earliest_end = now if alarm is Alarm.HELD_OPEN else now + door.config.alarm.min_seconds
    door = replace(door, alarms=(*door.alarms, (alarm, earliest_end)))
    return door, [ReportEvent(Kind.ALARM, alarm.value)]
