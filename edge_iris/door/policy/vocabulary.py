"""What the policy is told, and what it orders."""

from collections.abc import Callable
from dataclasses import dataclass

from edge_iris.door.cues import Cue
from edge_iris.door.events import Kind
from edge_iris.door.hardware.panel.messages import PanelLink, ReadSettled
from edge_iris.door.hardware.pins import Input
from edge_iris.door.ipc.messages import Lost, Ready, ScanResult
from edge_iris.door.ipc.requests import LockRequest, UnlockRequest
from edge_iris.door.policy.state import Door, Lockdown
from edge_iris.protocol.card_number import Card
from edge_iris.protocol.rules import Calendar, Person


@dataclass(frozen=True, slots=True)
class Moment:
    """Every timer runs on `monotonic`. Only rules see `unix`, which is None if in doubt."""

    monotonic: float
    unix: float | None = None


@dataclass(frozen=True, slots=True)
class Tick:
    pass


@dataclass(frozen=True, slots=True)
class InputChanged:
    input: Input
    active: bool


@dataclass(frozen=True, slots=True)
class BundleChanged:
    """Another bundle is on the SD card. `serial` is None if the door may use none."""

    serial: int | None


@dataclass(frozen=True, slots=True)
class CalendarChanged:
    """The scanner has loaded the bundle with this serial, or has found none that it can use."""

    calendar: Calendar | None
    serial: int | None = None


@dataclass(frozen=True, slots=True)
class ScannerLent:
    """The scanner is at an administrator's job until it is next Ready."""


PolicyInput = (
    Tick
    | InputChanged
    | Lockdown
    | BundleChanged
    | CalendarChanged
    | Ready
    | Lost
    | ScannerLent
    | ScanResult
    | UnlockRequest
    | LockRequest
    | PanelLink
    | ReadSettled
)


@dataclass(frozen=True, slots=True)
class ReportEvent:
    """Each answered scan leads to exactly one report that `ends_attempt`."""

    event: Kind
    reason: str | None = None
    person: Person | None = None
    ends_attempt: bool = False


@dataclass(frozen=True, slots=True)
class SetLock:
    unlocked: bool


@dataclass(frozen=True, slots=True)
class SetAlarm:
    on: bool


@dataclass(frozen=True, slots=True)
class Show:
    cue: Cue


@dataclass(frozen=True, slots=True)
class StartScan:
    scan: int


@dataclass(frozen=True, slots=True)
class SendRead:
    card: Card
    expires: float


@dataclass(frozen=True, slots=True)
class WithdrawRead:
    why: str


@dataclass(frozen=True, slots=True)
class SaveLockTime:
    """A trusted clock has now shown when `lock` was run."""

    unix: float


Action = (
    SetLock | SetAlarm | Show | StartScan | SendRead | WithdrawRead | SaveLockTime | ReportEvent
)
Transition = tuple[Door, list[Action]]


def in_turn(door: Door, now: Moment, *rules: Callable[[Door, Moment], Transition]) -> Transition:
    actions: list[Action] = []
    for rule in rules:
        door, more = rule(door, now)
        actions += more
    return door, actions
