"""The policy's vocabulary: what a door remembers, what happens to it, and what it orders."""

from dataclasses import dataclass
from enum import StrEnum

from edge_iris.door.config import Config
from edge_iris.door.events import Kind
from edge_iris.door.hardware.pins import Input
from edge_iris.door.ipc.messages import Lost, Ready, ScanResult
from edge_iris.door.ipc.requests import LockRequest, UnlockRequest
from edge_iris.door.policy.cues import Cue


class Alarm(StrEnum):
    HELD_OPEN = "held open"
    FORCED = "forced open"
    TAMPER = "tamper"


@dataclass(frozen=True, slots=True)
class Moment:
    """Every timer runs on `monotonic`. Only rules see `unix`, which is None if in doubt."""

    monotonic: float
    unix: float | None = None


@dataclass(frozen=True, slots=True)
class Door:
    """Times are monotonic seconds."""

    config: Config
    visitors: tuple[str, ...] | None = None  # The files camera's, in order.
    visitors_seen: int = 0

    unlocked_until: float | None = None
    held: bool = False  # Unlocked for a set time, by an administrator.
    open_since: float | None = None
    may_open_until: float = 0.0
    tampered: bool = False
    alarms: tuple[tuple[Alarm, float], ...] = ()  # Each with its earliest end.

    scanner_ready: bool = False
    scans_asked: int = 0
    scan: int | None = None  # The only one whose answer counts.
    scan_expires: float = 0.0
    overdue: bool = False  # The last scan to end was not answered in time.
    no_scan_until: float = 0.0
    failures: int = 0
    forget_failures_at: float = 0.0

    @property
    def locked(self) -> bool:
        return self.unlocked_until is None

    @property
    def visitor(self) -> str | None:
        """The file whose turn it is."""
        if self.visitors is None or self.visitors_seen == len(self.visitors):
            return None
        return self.visitors[self.visitors_seen]

    @property
    def finished(self) -> bool:
        return self.visitors is not None and self.visitor is None and self.locked


@dataclass(frozen=True, slots=True)
class Tick:
    pass


@dataclass(frozen=True, slots=True)
class InputChanged:
    input: Input
    active: bool


@dataclass(frozen=True, slots=True)
class ScannerLent:
    """The scanner is at an administrator's job until it is next Ready."""


PolicyInput = (
    Tick | InputChanged | Ready | Lost | ScannerLent | ScanResult | UnlockRequest | LockRequest
)


@dataclass(frozen=True, slots=True)
class ReportEvent:
    event: Kind
    reason: str | None = None
    person: str | None = None
    image: str | None = None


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
    image: str | None


Action = SetLock | SetAlarm | Show | StartScan | ReportEvent
Transition = tuple[Door, list[Action]]
