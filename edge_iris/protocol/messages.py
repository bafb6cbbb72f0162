"""What a door tells its site."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct, field

Side = Literal["left", "right"]
EARLIEST_TIME = 1_704_067_200  # 2024-01-01. A clock that reads earlier is wrong.
PAST_SLACK_SECONDS = 24 * 3600  # How far a door's clock may lag the PC's, as in a wrong time zone.
GAP = "gap"  # The event that stands in a log for what was lost.
MERGE_REACH = 100  # Repeats are merged only into this many of a log's last entries.


class CapturedImage(Struct, frozen=True):
    side: Side
    png: bytes


class Capture(Struct, frozen=True, tag=True):
    """One person's enrolment images, taken at the door."""

    name: str
    taken_at: float
    images: tuple[CapturedImage, ...]
    no_reflex: bool = False


class Stamp(Struct, frozen=True):
    """A message's place in its door's sequence. Files of version 1 have none.

    `sd_card` is a random name for each SD card, and `number` counts up on it. `lowest_serial` is
    the lowest that the door would install, and `key_serial` the lowest that its key file allows.
    """

    sd_card: str = field(name="card")
    number: int
    lowest_serial: int
    key_serial: int

    @classmethod
    def unknown(cls, lowest_serial: int = 0) -> "Stamp":
        """For a message that has no stamp, so that its SD card and its number are not known."""
        return cls("", 0, lowest_serial, 0)

    @property
    def known(self) -> bool:
        return bool(self.sd_card)


class Receipt(Struct, frozen=True, tag=True):
    """Which bundle the door holds (None if no usable one), and why any that came was refused.

    `software` is the door's version of Edge Iris, and `unusable` says why `serial` is None. Both
    are empty in receipts from doors before 0.3.0, and `clock_trusted` is None. `roster` is from
    `pack_roster`, or empty if the door has left it out.
    """

    serial: int | None
    written_at: float
    problem: str = ""
    stamp: Stamp | None = None
    software: str = ""
    unusable: str = ""
    clock_trusted: bool | None = None
    roster: bytes = b""


class LogEntry(Struct, frozen=True, omit_defaults=True):
    """One row of the audit log. `number` is the door's own; `time` is Unix time by its clock.

    Numbers run from 1 without a break, so a missing one is an entry that was dropped. An entry
    that stands for `count` repeats, up to `last_time`, keeps its number and time as it grows.
    """

    number: int
    time: float
    event: str
    person: str | None = None
    reason: str = ""
    clock_trusted: bool = True
    image: str | None = None
    person_id: int | None = None
    count: int = 1
    last_time: float | None = None


def with_gaps(entries: Iterable[LogEntry]) -> Iterator[LogEntry]:
    """One log's entries, given in order of number, with a gap wherever numbers are missing.

    A gap takes its first missing number, and the time of the entry that follows it.
    """
    expected = 1
    for entry in entries:
        if (lost := entry.number - expected) > 0:
            reason = f"{lost:,} {'entry was' if lost == 1 else 'entries were'} lost before this"
            yield LogEntry(expected, entry.time, GAP, None, reason, entry.clock_trusted)
        yield entry
        expected = entry.number + 1


class Log(Struct, frozen=True, tag=True):
    """`log_id` differs for each log whose numbers start anew. Older logs have none."""

    entries: tuple[LogEntry, ...]
    log_id: str = ""


class SavedConfig(Struct, frozen=True, tag="Config"):
    """The door's config file, which the site keeps so that a dead SD card can be replaced."""

    text: str
    written_at: float = 0.0
    stamp: Stamp | None = None


Message = Capture | Receipt | Log | SavedConfig
