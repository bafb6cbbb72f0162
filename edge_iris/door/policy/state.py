"""What a door remembers. Times are monotonic seconds."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from edge_iris.door.config import Config
from edge_iris.protocol.rules import Calendar, Person


class Alarm(StrEnum):
    HELD_OPEN = "held open"
    FORCED = "forced open"
    TAMPER = "tamper"
    FIRE = "fire"


class Release(StrEnum):
    """What keeps the lock open, strongest first."""

    FIRE = "fire input"
    OPEN_HOURS = "open hours"
    TIMER = "timer"
    BOLT = "door not shut"


@dataclass(frozen=True, slots=True)
class Lockdown:
    """The two are set and lifted apart. `by` is the administrator who set the door's own."""

    from_site: bool = False
    at_door: bool = False
    by: str = ""

    def __bool__(self) -> bool:
        return self.from_site or self.at_door

    @property
    def places(self) -> tuple[str, ...]:
        return ("site",) * self.from_site + ("door",) * self.at_door


@dataclass(frozen=True, slots=True)
class FirstFactor:
    """A person's iris, or with no person a closing of the keypad's relay, awaiting the other."""

    person: Person | None
    expires: float


@dataclass(frozen=True, slots=True)
class Grant:
    """Leave to pass once. It has a person when an eye earned it."""

    reason: str
    person: Person | None = None


Opening = tuple[date, int]
"""One stretch of open hours, by the day and minute at which it began."""


@dataclass(frozen=True, slots=True)
class Door:
    config: Config
    config_broken: bool = False  # Then `config` is the last good one.
    paced: bool = True  # Visitors can walk off or try again, so scans expire and failures slow.

    lockdown: Lockdown = Lockdown()
    fire: bool = False
    calendar: Calendar | None = None  # None without a usable bundle.
    first_factor: FirstFactor | None = None
    entry_days: tuple[date, ...] = ()  # The last two on which someone was let in.
    cancelled_openings: frozenset[Opening] = frozenset()

    release: Release | None = None
    unlocked_until: float | None = None
    held: bool = False  # Unlocked for a set time, by an administrator.
    open_since: float | None = None
    may_open_until: float = 0.0
    tampered: bool = False
    alarms: tuple[tuple[Alarm, float], ...] = ()  # Each with its earliest end.

    panel_met: bool = False  # It has polled, at some time since the start.
    read: Grant | None = None  # On its way to the panel.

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
        return self.release is None

    @property
    def may_stand_open(self) -> bool:
        return self.held or self.release in (Release.FIRE, Release.OPEN_HOURS)

    @property
    def busy(self) -> bool:
        """Someone's turn is not over, so the next visitor waits."""
        awaits_keypad = self.first_factor is not None and self.first_factor.person is not None
        passing = self.unlocked_until is not None or self.release is Release.BOLT
        return awaits_keypad or self.read is not None or passing
