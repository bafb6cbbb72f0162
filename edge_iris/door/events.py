"""What the door reports, on standard output and in its audit log."""

from enum import StrEnum

from msgspec import Struct

from edge_iris.protocol import messages


class Kind(StrEnum):
    READY = "ready"
    STOPPED = "stopped"
    LOCKED = "locked"
    UNLOCKED = "unlocked"
    DENIED = "denied"
    SLOWED = "slowed"
    GUIDANCE = "guidance"
    DOOR_OPENED = "door opened"
    DOOR_CLOSED = "door closed"
    ALARM = "alarm"
    ALARM_CLEARED = "alarm cleared"
    LOCKDOWN = "lockdown"
    LOCKDOWN_LIFTED = "lockdown lifted"
    BUNDLE = "bundle"
    CLOCK = "clock"
    CAPTURE = "capture"
    CHECK = "check"
    AIM = "aim"
    FAULT = "fault"
    RECOVERED = "recovered"
    GAP = messages.GAP


class Event(Struct, frozen=True):
    """`monotonic` is for measuring between events; `time` is Unix time by the door's clock."""

    event: str
    monotonic: float
    person: str | None
    reason: str | None
    image: str | None
    time: float
    clock_trusted: bool
    person_id: int | None = None
