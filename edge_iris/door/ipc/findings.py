"""What `check` and `capture` report. Light to import, since the commands only print these."""

from msgspec import Struct


class Finding(Struct, frozen=True):
    """One part of the door. A failure has a remedy; `ok` is None for what was not tried."""

    part: str
    ok: bool | None
    detail: str
    remedy: str = ""


class DoorwayReport(Struct, frozen=True):
    findings: list[Finding]
    pictures: dict[str, bytes] = {}  # PNG files by name.


class CaptureReport(Struct, frozen=True):
    file: str
    images: dict[str, int]  # By side.
    missing: dict[str, str]  # Why a side has none.
    no_reflex: bool = False  # No pupil of theirs answered the white light.
