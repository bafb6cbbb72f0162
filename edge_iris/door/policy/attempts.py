"""When the scanner is asked for an attempt, and how failures slow that."""

from dataclasses import replace

from edge_iris.door.cues import RHYTHMS, Cue
from edge_iris.door.events import Kind
from edge_iris.door.policy.state import Door
from edge_iris.door.policy.vocabulary import Action, Moment, ReportEvent, StartScan, Transition
from edge_iris.protocol.rules import Denial
from edge_iris.vision.refusal import Refusal

# Beside visit_seconds to recognise and as long again for liveness, a scan first waits for an eye.
SCAN_SLACK_SECONDS = 4.0
# From the start of a failed attempt to that of the next: at most 12 guesses a minute.
SECONDS_PER_GUESS = 5.0
# A poor picture says nothing of who it was, and an owner who meets a lockdown is no impostor.
_NO_GUESS = {*Refusal, Denial.LOCKDOWN}


def ask_for_scan(door: Door, now: Moment) -> Transition:
    idle = door.scanner_ready and not door.busy and door.scan is None
    files_await_panel = door.config.is_reader and not door.paced and not door.panel_met
    if not idle or files_await_panel or now.monotonic < door.no_scan_until:
        return door, []
    scan = door.scans_asked + 1
    expires = now.monotonic + _longest_scan(door)
    return replace(door, scans_asked=scan, scan=scan, scan_expires=expires), [StartScan(scan)]


def _longest_scan(door: Door) -> float:
    return 2 * door.config.camera.visit_seconds + SCAN_SLACK_SECONDS


def expire(door: Door, now: Moment) -> Transition:
    if door.failures and now.monotonic >= door.forget_failures_at:
        door = replace(door, failures=0)
    if door.paced and door.scan is not None and now.monotonic >= door.scan_expires:
        door = replace(door, scan=None, overdue=True)  # Whoever it was may have left.
    return door, []


def answered(door: Door) -> Door:
    return replace(door, scan=None, overdue=False)


def succeeded(door: Door) -> Door:
    return replace(door, failures=0)


def failed(door: Door, moment: Moment, reason: str, *, faked: bool = False) -> Transition:
    """`faked` says that liveness was tried, which is a guess even if the picture is blamed."""
    if not door.paced:
        return door, []
    now, wait = moment.monotonic, RHYTHMS[Cue.REFUSED].seconds
    if faked or reason not in _NO_GUESS:
        began = door.scan_expires - _longest_scan(door)
        wait = max(wait, began + SECONDS_PER_GUESS - now)
    if reason in _NO_GUESS:
        return replace(door, no_scan_until=now + wait), []
    limits, failures = door.config.attempts, door.failures + 1
    actions: list[Action] = []
    if failures >= limits.free:
        doublings = min(failures - limits.free, 32)
        longest = max(limits.first_wait_seconds, limits.longest_wait_seconds)
        wait = max(wait, min(limits.first_wait_seconds * 2**doublings, longest))
        why = f"{failures} failed attempts: waiting {round(wait, 1):g} s"
        actions.append(ReportEvent(Kind.SLOWED, why))
    forget_at = now + wait + limits.forget_seconds
    door = replace(door, failures=failures, no_scan_until=now + wait, forget_failures_at=forget_at)
    return door, actions
