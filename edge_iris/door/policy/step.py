"""Who is granted, from a credential and the door's mode. No clock, pin or file is inside.

`relay` turns a grant into an open lock and `panel` into a card read. `attempts` paces the scanner,
and `alarms` watches.
"""

from dataclasses import replace
from functools import partial

from edge_iris.door.cues import Cue
from edge_iris.door.events import Kind
from edge_iris.door.hardware.panel.messages import PanelLink, ReadSettled
from edge_iris.door.hardware.pins import Input
from edge_iris.door.ipc.messages import NO_BUNDLE, Lost, Nobody, Ready, Recognised, Rejected
from edge_iris.door.ipc.requests import LockRequest, UnlockRequest
from edge_iris.door.policy import alarms, attempts, open_hours, panel, relay
from edge_iris.door.policy.state import Door, FirstFactor, Grant, Lockdown
from edge_iris.door.policy.vocabulary import (
    Action,
    BundleChanged,
    CalendarChanged,
    InputChanged,
    Moment,
    PolicyInput,
    ReportEvent,
    ScannerLent,
    SetAlarm,
    Show,
    Transition,
    WithdrawRead,
    in_turn,
)
from edge_iris.protocol.rules import Denial, Person

BUNDLE_CHANGED = "a new bundle came before the attempt was over"
BROKEN_CONFIG = "broken config"
IRIS_ALONE = "iris without the keypad"
KEYPAD_ALONE = "keypad without an iris"


def start(door: Door, inputs: dict[Input, bool], lockdown: Lockdown, now: Moment) -> Transition:
    """Locks the door. A button that is already pressed counts only when it is pressed again."""
    door, actions = relay.lock(door, now, "start")
    switches = (Input.DOOR_CONTACT, Input.TAMPER, Input.FIRE)
    found: list[PolicyInput] = [InputChanged(one, True) for one in switches if inputs.get(one)]
    for event in [lockdown, *found]:
        door, more = step(door, event, now)
        actions += more
    return door, actions


def step(door: Door, event: PolicyInput, now: Moment) -> Transition:
    """Timers run before the event, so that nothing which has expired can act."""
    sounding = bool(door.alarms)
    timers = (open_hours.date_the_lock, attempts.expire, _expire_first_factor, relay.follow)
    consequences = (relay.follow, alarms.follow, attempts.ask_for_scan)
    door, actions = in_turn(door, now, *timers, partial(_react, event), *consequences)
    if bool(door.alarms) != sounding:
        actions.append(SetAlarm(not sounding))
    return door, actions


def closed_to_all(door: Door) -> str | None:
    """Why no eye, keypad or administrator opens the door now, if that is so."""
    if door.lockdown:
        return Denial.LOCKDOWN.value
    return BROKEN_CONFIG if door.config_broken else None


def _react(event: PolicyInput, door: Door, now: Moment) -> Transition:
    match event:
        case Recognised(scan=scan) | Rejected(scan=scan) | Nobody(scan=scan) if scan != door.scan:
            return door, []  # The answer to a scan that was given up.
        case Recognised(scan=scan) if not door.loaded_is_current:
            # The scanner used a bundle that is no longer in force. With a newer one it tries again.
            answer = Rejected(scan, NO_BUNDLE) if door.installed_serial is None else Nobody(scan)
            return _react(answer, door, now)
        case Recognised(person=person):
            return _present(attempts.answered(door), person, now)
        case Rejected(reason=reason, person=faked):
            closed = closed_to_all(door)
            denial = _denial(closed or reason, None if closed else faked, ends_attempt=True)
            door, slowing = attempts.failed(attempts.answered(door), now, reason, faked=bool(faked))
            return door, denial + slowing
        case Nobody():
            return attempts.answered(door), []
        case Ready():
            return replace(door, scanner_ready=True), []
        case Lost() | ScannerLent():
            return replace(door, scanner_ready=False, scan=None), []
        case InputChanged(input=Input.KEYPAD, active=True):
            return _present(door, None, now)
        case InputChanged(input=Input.EXIT_BUTTON, active=True):
            return _carry_out(door, Grant(Input.EXIT_BUTTON.value), now)
        case InputChanged(input=Input.DOOR_CONTACT, active=True):
            return in_turn(door, now, relay.door_opened, alarms.door_opened)
        case InputChanged(input=Input.DOOR_CONTACT):
            return relay.door_shut(door, now)
        case InputChanged(input=Input.TAMPER, active=active):
            return replace(door, tampered=active), []
        case InputChanged(input=Input.FIRE, active=active):
            return replace(door, fire=active), []
        case Lockdown():
            return _change_lockdown(door, event, now)
        case BundleChanged(serial=serial) if serial != door.installed_serial:
            return _drop_recognised(replace(door, installed_serial=serial))
        case CalendarChanged(calendar=calendar, serial=serial):
            return replace(door, calendar=calendar, loaded_serial=serial), []
        case PanelLink(fault=None):
            return replace(door, panel_met=True), []
        case ReadSettled(failure=failure):
            return panel.settled(door, failure, now)
        case UnlockRequest() | LockRequest() if door.config.is_reader:
            return door, []
        case UnlockRequest(by=by) if closed := closed_to_all(door):
            return door, [ReportEvent(Kind.DENIED, f"{closed}: administrator {by}")]
        case UnlockRequest(seconds=seconds, by=by) if seconds is not None:
            return relay.hold(door, seconds, f"administrator {by}, for {seconds:g} s", now)
        case UnlockRequest(by=by):
            return _carry_out(door, Grant(f"administrator {by}"), now)
        case LockRequest(by=by):
            return relay.end_unlocks(open_hours.cancel(door, now), now, f"administrator {by}")
    return door, []


def _present(door: Door, iris: Person | None, now: Moment) -> Transition:
    """Judges a recognised iris or, given None, a closing of the keypad's relay."""
    first, second_factor = door.first_factor, door.config.second_factor
    paired = first is not None and (first.person is None) != (iris is None)
    person = iris or (first.person if first and paired else None)
    if paired:
        door = replace(door, first_factor=None)  # It is used up even if the person is refused.
    if reason := closed_to_all(door) or (person and _kept_out(door, person, now)):
        door, slowing = attempts.failed(door, now, reason) if person else (door, [])
        return door, _denial(str(reason), person, ends_attempt=person is not None) + slowing
    if second_factor.enabled and not paired:
        door, actions = _drop_first_factor(door)
        first = FirstFactor(iris, now.monotonic + second_factor.seconds)
        return replace(door, first_factor=first), [*actions, Show(Cue.SECOND_FACTOR)]
    reason = "recognised and keypad" if paired else "recognised" if iris else Input.KEYPAD.value
    door = attempts.succeeded(door) if person else door
    return _carry_out(open_hours.note_entry(door, now), Grant(reason, person), now)


def _kept_out(door: Door, person: Person, now: Moment) -> Denial | None:
    holidays = door.calendar.holidays if door.calendar else ()
    no_card = Denial.NO_CARD if door.config.is_reader and person.card is None else None
    return person.rules.denial(now.unix, holidays) or no_card


def _carry_out(door: Door, grant: Grant, now: Moment) -> Transition:
    """The one way from a grant to whatever opens the door."""
    if not door.config.is_reader:
        return relay.open_for(replace(door, scan=None), grant, now)
    card = grant.person.card if grant.person else None
    return panel.send(replace(door, scan=None), grant, card, now) if card else (door, [])


def _expire_first_factor(door: Door, now: Moment) -> Transition:
    if door.first_factor and now.monotonic >= door.first_factor.expires:
        return _drop_first_factor(door)
    return door, []


def _drop_first_factor(door: Door, reason: str | None = None) -> Transition:
    if door.first_factor is None:
        return door, []
    person = door.first_factor.person
    reason = reason or (IRIS_ALONE if person else KEYPAD_ALONE)
    return replace(door, first_factor=None), _denial(reason, person, person is not None)


def _drop_recognised(door: Door) -> Transition:
    """A new bundle may revoke someone who was recognised and has not yet been let in."""
    if door.first_factor and door.first_factor.person:
        return _drop_first_factor(door, BUNDLE_CHANGED)
    return door, [WithdrawRead(BUNDLE_CHANGED)] if door.read else []


def _denial(reason: str, person: Person | None, ends_attempt: bool) -> list[Action]:
    return [ReportEvent(Kind.DENIED, reason, person, ends_attempt), Show(Cue.REFUSED)]


def _change_lockdown(door: Door, lockdown: Lockdown, now: Moment) -> Transition:
    before, door = door.lockdown, replace(door, lockdown=lockdown)
    changes = [
        ("from the site", before.from_site, lockdown.from_site),
        (f"at the door{lockdown.by and ', by '}{lockdown.by}", before.at_door, lockdown.at_door),
    ]
    actions: list[Action] = [
        ReportEvent(Kind.LOCKDOWN if on else Kind.LOCKDOWN_LIFTED, where)
        for where, was_on, on in changes
        if on != was_on
    ]
    if before or not lockdown:
        return door, actions
    # Whoever came in earlier may have left, so open hours wait for a first person again.
    door, denial = _drop_first_factor(replace(door, entry_days=()), Denial.LOCKDOWN.value)
    door, locking = relay.end_unlocks(door, now, Denial.LOCKDOWN.value, at_once=True)
    withdrawal: list[Action] = [WithdrawRead(Denial.LOCKDOWN.value)] if door.read else []
    return door, withdrawal + actions + locking + denial
