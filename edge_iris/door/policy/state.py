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
    """The site's and the door's are set and lifted separately. `by` names who set the door's."""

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
    """An iris that waits for the keypad or, if `person` is None, a keypad that waits for one."""

    person: Person | None
    expires: float


@dataclass(frozen=True, slots=True)
class Grant:
    """Permission to pass once. `person` is set if an eye was recognised."""

    reason: str
    person: Person | None = None


Opening = tuple[date, int]
"""One stretch of open hours, by the day and minute at which it began."""


@dataclass(frozen=True, slots=True)
class LockTime:
    """When an administrator locked the door. `unix` is None until a trusted clock can tell it."""

    monotonic: float
    unix: float | None


@dataclass(frozen=True, slots=True)
class Door:
    config: Config
    config_broken: bool = False  # Then `config` is the last good one.
    paced: bool = True  # Visitors can walk off or try again, so scans expire and failures slow.

    lockdown: Lockdown = Lockdown()
    fire: bool = False
    calendar: Calendar | None = None  # None without a usable bundle.
    installed_serial: int | None = None  # The bundle on the SD card, if it may be used.
    loaded_serial: int | None = None  # The bundle that the scanner and `calendar` go by.
    first_factor: FirstFactor | None = None
    entry_days: tuple[date, ...] = ()  # The last two days on which someone was let in.
    locked_at: LockTime | None = None

    release: Release | None = None
    unlocked_until: float | None = None
    held: bool = False  # Unlocked for a set time, by an administrator.
    open_since: float | None = None
    may_open_until: float = 0.0
    tampered: bool = False
    alarms: tuple[tuple[Alarm, float], ...] = ()  # Each alarm, with its earliest end.

    panel_met: bool = False  # The panel has polled at least once since the start.
    read: Grant | None = None  # The card read that is on its way to the panel.

    scanner_ready: bool = False
    scans_asked: int = 0
    scan: int | None = None  # The only scan whose answer counts.
    scan_expires: float = 0.0
    overdue: bool = False  # The last scan to end was not answered in time.
    no_scan_until: float = 0.0
    failures: int = 0
    forget_failures_at: float = 0.0

    @property
    def locked(self) -> bool:
        return self.release is None

    @property
    def loaded_is_current(self) -> bool:
        return self.loaded_serial == self.installed_serial

    @property
    def may_stand_open(self) -> bool:
        return self.held or self.release in (Release.FIRE, Release.OPEN_HOURS)

    @property
    def busy(self) -> bool:
        """Someone's turn is not over, so the next visitor waits."""
        awaits_keypad = self.first_factor is not None and self.first_factor.person is not None
        passing = self.unlocked_until is not None or self.release is Release.BOLT
        return awaits_keypad or self.read is not None or passing
