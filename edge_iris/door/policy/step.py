"""What the door does about everything that happens to it. No clock, pin or file is inside."""

from dataclasses import replace

from edge_iris.door.events import Kind
from edge_iris.door.hardware.pins import Input
from edge_iris.door.ipc.messages import Lost, Nobody, Ready, Recognised, Rejected
from edge_iris.door.ipc.requests import LockRequest, UnlockRequest
from edge_iris.door.policy.cues import RHYTHMS, Cue
from edge_iris.door.policy.state import (
    Action,
    Alarm,
    Door,
    InputChanged,
    Moment,
    PolicyInput,
    ReportEvent,
    ScannerLent,
    SetAlarm,
    SetLock,
    Show,
    StartScan,
    Transition,
)
from edge_iris.vision.refusal import Refusal

# A relay takes about this long to move, and the visitor is owed the whole of open_seconds.
RELAY_SECONDS = 0.005
# Time for a door to swing clear of its lock, or to bounce off its frame.
SWING_SECONDS = 0.5
# Beside visit_seconds to recognise and as long again for liveness, a scan first waits for an eye.
SCAN_SLACK_SECONDS = 4.0


def start(door: Door, inputs: dict[Input, bool], now: Moment) -> Transition:
    """Locks, whatever went before. A button found pressed counts only once pressed anew."""
    door = replace(door, may_open_until=now.monotonic + SWING_SECONDS)
    actions: list[Action] = [SetLock(False), ReportEvent(Kind.LOCKED, "start")]
    for switch in (Input.DOOR_CONTACT, Input.TAMPER):
        if inputs.get(switch):
            door, more = step(door, InputChanged(switch, True), now)
            actions += more
    return door, actions


def step(door: Door, event: PolicyInput, now: Moment) -> Transition:
    """Timers run before the event, so that nothing which has expired can act."""
    sounding = bool(door.alarms)
    door, actions = _expire(door, now.monotonic)
    door, more = _react(door, event, now)
    actions += more
    for follow_up in (_watch_held_open, _clear_alarms, _ask_for_scan):
        door, more = follow_up(door, now.monotonic)
        actions += more
    if bool(door.alarms) != sounding:
        actions.append(SetAlarm(not sounding))
    return door, actions


def _expire(door: Door, now: float) -> Transition:
    if door.failures and now >= door.forget_failures_at:
        door = replace(door, failures=0)
    # A file waits at the door for ever; a person may have left.
    if door.scan is not None and door.visitors is None and now >= door.scan_expires:
        door = replace(door, scan=None, overdue=True)
    if door.unlocked_until is not None and now >= door.unlocked_until:
        return _lock(door, now, "time is up" if door.open_since is None else "door was opened")
    return door, []


def _react(door: Door, event: PolicyInput, moment: Moment) -> Transition:
    now = moment.monotonic
    match event:
        case Recognised(scan=scan) | Rejected(scan=scan) | Nobody(scan=scan) if scan != door.scan:
            return door, []  # The answer to a scan that was given up.
        case Recognised(person=person):
            if denial := person.rules.denial(moment.unix):
                return _deny(door, now, denial.value, person.name)
            report = ReportEvent(Kind.UNLOCKED, "recognised", person.name, door.visitor)
            return _unlock(replace(_end_attempt(door), failures=0), now, report)
        case Rejected(reason=reason):
            return _deny(door, now, reason)
        case Nobody():
            return replace(door, scan=None, overdue=False), []
        case Ready():
            return replace(door, scanner_ready=True), []
        case Lost(reason=reason) if door.scan is not None and door.visitors is not None:
            return _deny(replace(door, scanner_ready=False), now, f"cut off: {reason}")
        case Lost() | ScannerLent():
            return replace(door, scanner_ready=False, scan=None), []
        case InputChanged(input=Input.EXIT_BUTTON | Input.KEYPAD as button, active=True):
            return _unlock(door, now, ReportEvent(Kind.UNLOCKED, button.value))
        case InputChanged(input=Input.DOOR_CONTACT, active=is_open):
            return _door_opened(door, now) if is_open else _door_closed(door, now)
        case InputChanged(input=Input.TAMPER, active=is_open):
            door = replace(door, tampered=is_open)
            return _raise_alarm(door, Alarm.TAMPER, now) if is_open else (door, [])
        case UnlockRequest(seconds=seconds, by=by) if seconds is not None:
            report = ReportEvent(Kind.UNLOCKED, f"administrator {by}, for {seconds:g} s")
            return _unlock_until(replace(door, held=True), now + seconds, report)
        case UnlockRequest(by=by):
            return _unlock(door, now, ReportEvent(Kind.UNLOCKED, f"administrator {by}"))
        case LockRequest(by=by) if not door.locked:
            return _lock(door, now, f"administrator {by}")
    return door, []


def _unlock(door: Door, now: float, report: ReportEvent) -> Transition:
    until = now + door.config.lock.open_seconds + RELAY_SECONDS
    return _unlock_until(door, max(until, door.unlocked_until or until), report)


def _unlock_until(door: Door, until: float, report: ReportEvent) -> Transition:
    door = replace(door, unlocked_until=until, scan=None)
    return door, [SetLock(True), report, Show(Cue.GRANTED)]


def _lock(door: Door, now: float, reason: str) -> Transition:
    door = replace(door, unlocked_until=None, held=False, may_open_until=now + SWING_SECONDS)
    return door, [SetLock(False), ReportEvent(Kind.LOCKED, reason)]


def _end_attempt(door: Door) -> Door:
    seen = door.visitors_seen + (door.visitor is not None)
    return replace(door, scan=None, overdue=False, visitors_seen=seen)


def _deny(door: Door, now: float, reason: str, person: str | None = None) -> Transition:
    actions: list[Action] = [
        ReportEvent(Kind.DENIED, reason, person, door.visitor),
        Show(Cue.REFUSED),
    ]
    door = _end_attempt(door)
    if door.visitors is not None:
        return door, actions
    wait = RHYTHMS[Cue.REFUSED].seconds
    if reason in list(Refusal):  # A poor picture was compared with nobody, so it was no guess.
        return replace(door, no_scan_until=now + wait), actions
    limits, failures = door.config.attempts, door.failures + 1
    if failures >= limits.free:
        doublings = min(failures - limits.free, 32)
        wait = max(wait, min(limits.first_wait_seconds * 2**doublings, limits.longest_wait_seconds))
        actions.append(ReportEvent(Kind.SLOWED, f"{failures} failed attempts: waiting {wait:g} s"))
    forget_at = now + wait + limits.forget_seconds
    door = replace(door, failures=failures, no_scan_until=now + wait, forget_failures_at=forget_at)
    return door, actions


def _ask_for_scan(door: Door, now: float) -> Transition:
    idle = door.scanner_ready and door.locked and door.scan is None
    if not idle or door.finished or now < door.no_scan_until:
        return door, []
    scan = door.scans_asked + 1
    expires = now + 2 * door.config.camera.visit_seconds + SCAN_SLACK_SECONDS
    door = replace(door, scans_asked=scan, scan=scan, scan_expires=expires)
    return door, [StartScan(scan, door.visitor)]


def _door_opened(door: Door, now: float) -> Transition:
    door = replace(door, open_since=now)
    actions: list[Action] = [ReportEvent(Kind.DOOR_OPENED)]
    if door.unlocked_until is not None:
        if not door.held:
            door = replace(door, unlocked_until=min(door.unlocked_until, now + SWING_SECONDS))
    elif now > door.may_open_until and door.config.alarm.forced:
        door, more = _raise_alarm(door, Alarm.FORCED, now)
        actions += more
    return door, actions


def _door_closed(door: Door, now: float) -> Transition:
    door = replace(door, open_since=None, may_open_until=now + SWING_SECONDS)
    return door, [ReportEvent(Kind.DOOR_CLOSED)]


def _watch_held_open(door: Door, now: float) -> Transition:
    if door.open_since is None:
        return door, []
    if door.held:
        return replace(door, open_since=now), []  # It may stand open until the hold ends.
    if now - door.open_since < door.config.alarm.held_open_seconds:
        return door, []
    return _raise_alarm(door, Alarm.HELD_OPEN, now)


def _raise_alarm(door: Door, alarm: Alarm, now: float) -> Transition:
    if alarm in dict(door.alarms):
        return door, []
    # An intruder who shuts the door or the lid at once must still be heard.
    earliest_end = now if alarm is Alarm.HELD_OPEN else now + door.config.alarm.min_seconds
    door = replace(door, alarms=(*door.alarms, (alarm, earliest_end)))
    return door, [ReportEvent(Kind.ALARM, alarm.value)]


def _clear_alarms(door: Door, now: float) -> Transition:
    def lasts(alarm: Alarm, earliest_end: float) -> bool:
        if alarm is Alarm.TAMPER:
            return door.tampered or now < earliest_end
        return (door.open_since is not None and not door.held) or now < earliest_end

    over = [entry for entry in door.alarms if not lasts(*entry)]
    if over:
        door = replace(door, alarms=tuple(entry for entry in door.alarms if entry not in over))
    return door, [ReportEvent(Kind.ALARM_CLEARED, alarm.value) for alarm, _ in over]
