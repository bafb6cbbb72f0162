"""What a door tells its site."""

from typing import Literal

from msgspec import Struct

Side = Literal["left", "right"]


class CapturedImage(Struct, frozen=True):
    side: Side
    png: bytes


class Capture(Struct, frozen=True, tag=True):
    """One person's enrolment images, taken at the door."""

    name: str
    taken_at: float
    images: tuple[CapturedImage, ...]


class Receipt(Struct, frozen=True, tag=True):
    """Which bundle the door holds (None if no usable one), and why any on the stick was refused."""

    serial: int | None
    written_at: float
    problem: str = ""


class LogEntry(Struct, frozen=True, omit_defaults=True):
    """One row of the audit log. `number` is the door's own; `time` is Unix time by its clock."""

    number: int
    time: float
    event: str
    person: str | None = None
    reason: str = ""
    clock_trusted: bool = True


class Log(Struct, frozen=True, tag=True):
    entries: tuple[LogEntry, ...]


class SavedConfig(Struct, frozen=True, tag="Config"):
    """The door's config file, kept by the site against the day that the SD card dies."""

    text: str


Message = Capture | Receipt | Log | SavedConfig
