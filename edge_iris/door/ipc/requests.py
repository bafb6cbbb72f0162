"""What an administrator's command asks of the running daemon, and what it gets back."""

from enum import StrEnum
from typing import Annotated, Any

from msgspec import Meta, Struct

from edge_iris.door.cues import Cue
from edge_iris.door.events import Event
from edge_iris.protocol.rules import Calendar

MAX_UNLOCK_SECONDS = 24 * 3600
MAX_AIM_SECONDS = 3600


class StatusRequest(Struct, frozen=True, tag=True):
    pass


class EventsRequest(Struct, frozen=True, tag=True):
    """Asks for every event from now on, each as a `Reported`."""


class UnlockRequest(Struct, frozen=True, tag=True):
    """With `seconds`, the door stays unlocked that long however often it is opened."""

    seconds: Annotated[float, Meta(gt=0, le=MAX_UNLOCK_SECONDS)] | None
    by: str


class LockRequest(Struct, frozen=True, tag=True):
    by: str


class AnnounceRequest(Struct, frozen=True, tag=True):
    """Plays a cue on the light and buzzer, and logs `event` if there is one."""

    cue: Cue
    event: str = ""
    reason: str = ""


class CaptureRequest(Struct, frozen=True, tag=True):
    name: str
    by: str = ""


class CheckRequest(Struct, frozen=True, tag=True):
    pass


class AimRequest(Struct, frozen=True, tag=True):
    """Asks for glimpses, until the time is up or whoever asked has gone."""

    seconds: Annotated[float, Meta(gt=0, le=MAX_AIM_SECONDS)]


ScannerJob = CaptureRequest | CheckRequest | AimRequest
Request = StatusRequest | EventsRequest | UnlockRequest | LockRequest | AnnounceRequest | ScannerJob


class Note(Struct, frozen=True, tag=True):
    """Progress of a job, before its reply."""

    text: str


class Reported(Struct, frozen=True, tag=True):
    event: Event


class Reply(Struct, frozen=True, tag=True):
    text: str = ""
    result: Any = None
    ok: bool = True


class BundleInUse(Struct, frozen=True, tag=True):
    serial: int
    people: int
    eyes: int
    exported_at: float
    time_zones: tuple[str, ...]
    """Those that the rules of time-limited people use."""
    calendar: Calendar = Calendar()
    tightened_eyes: int = 0


class PanelState(StrEnum):
    UNCONNECTED = "not connected"
    SECURE = "connected, on the secure channel"
    CLEAR = "connected, in clear text"


class DaemonStatus(Struct, frozen=True):
    locked: bool
    relocks_in_seconds: float | None
    slowed_for_seconds: float | None
    inputs: dict[str, bool]
    alarms: tuple[str, ...]
    scanner_ready: bool
    scanner_pid: int | None
    bundle: BundleInUse | None
    clock_trusted: bool
    clock: str
    faults: dict[str, str]
    up_seconds: float
    kept_open_by: str | None = None
    lockdown: tuple[str, ...] = ()
    """Where it was set: "site", "door" or both."""
    holiday: bool = False
    open_hours: str | None = None
    open_hours_obstacle: str | None = None
    second_factor: bool = False
    panel: PanelState | None = None
    """None at a door that drives its own lock."""
