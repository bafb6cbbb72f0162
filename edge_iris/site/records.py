"""What a site knows. Each record is stored whole, as one encrypted value."""

from datetime import date
from enum import StrEnum
from functools import lru_cache

from msgspec import Struct, field
from msgspec.structs import force_setattr

from edge_iris.protocol.card_number import Card
from edge_iris.protocol.keys import SiteKeys
from edge_iris.protocol.messages import Side
from edge_iris.protocol.rules import MINUTES_PER_DAY, Schedule
from edge_iris.protocol.terms import Broker, HomeAssistant
from edge_iris.site.recency import Heard

ENOUGH_IMAGES = 3  # One image of an eye works; with this many, fewer visits need a second try.


def eye_label(side: Side | None) -> str:
    return f"{side} eye" if side else "eye of unknown side"


class PersonStatus(StrEnum):
    ACTIVE = "active"
    SUSPENDED = "suspended"
    REVOKED = "revoked"


class EyeRecord(Struct, frozen=True, array_like=True):
    """An eye gets a new `id` with each new template. An eye with a `problem` goes to no door.

    `origin` is the id that the eye first had. It changes only when all its images are replaced.
    """

    id: int
    side: Side | None
    images: int
    visible_light: bool
    problem: str = ""
    origin: int = 0

    def __post_init__(self) -> None:
        if not self.origin:
            force_setattr(self, "origin", self.id)

    @property
    def enough(self) -> bool:
        return not self.problem and self.images >= ENOUGH_IMAGES

    @property
    def label(self) -> str:
        return eye_label(self.side)


class OwnRule(Struct, frozen=True, omit_defaults=True):
    """One person's rule for one door. It takes the place of their groups' and of "everyone".

    With `through_groups` it opens nothing by itself: they pass when one of their groups may, and
    only within `schedule`. `group_dates` then gives a group longer dates for this person alone.
    `not_everyone` marks the rule of someone who has lost a limited rule at this door, so that
    dropping it does not make them one of "everyone".
    """

    schedule: Schedule = Schedule()
    through_groups: bool = False
    group_dates: dict[str, Schedule] = {}
    not_everyone: bool = False


class PersonRecord(Struct, frozen=True, omit_defaults=True):
    """Four things decide where a person may pass: `dates`, `groups`, `own_rules` and `barred`.

    The last two go by the door's name. Their dates bound their access at every door.
    """

    id: int
    name: str
    added_on: date
    changed_on: date
    staff_number: str | None = None
    status: PersonStatus = PersonStatus.ACTIVE
    revoked_on: date | None = None
    consent_on: date | None = None
    consent_withdrawn_on: date | None = None
    earlier_withdrawal: date | None = None  # A withdrawal that a later consent has replaced.
    first_day: date | None = None
    last_day: date | None = None
    start_minute: int = 0
    end_minute: int = MINUTES_PER_DAY
    reflex_waived: bool = False
    card: Card | None = None
    former_names: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    own_rules: dict[str, OwnRule] = {}
    barred: tuple[str, ...] = ()
    eyes: tuple[EyeRecord, ...] = ()

    @property
    def dates(self) -> Schedule:
        return Schedule(self.first_day, self.last_day, (), self.start_minute, self.end_minute)

    @property
    def usable_eyes(self) -> list[EyeRecord]:
        return [eye for eye in self.eyes if not eye.problem]


class ImageRecord(Struct, frozen=True):
    """`centre` is where the enrolled eye lies, since a picture may show two."""

    id: int
    file_name: str
    sha256: bytes
    added_on: date
    centre: tuple[float, float]
    visible_light: bool
    problem: str = ""


class GroupRecord(Struct, frozen=True):
    name: str
    doors: dict[str, Schedule] = {}


class Farewell(Struct, frozen=True):
    """The empty bundle for a removed door that has not confirmed it, and the door's secret."""

    secret: bytes
    serial: int
    bundle: bytes

    def __repr__(self) -> str:
        return f"Farewell(serial={self.serial})"  # Keeps the secret out of logs.


class DoorRecord(Struct, frozen=True):
    """`serial` is that of the last export. Any one of `receipts` may be the door's latest.

    `sd_cards` has, for each SD card, the last serial given out when it was first heard from.
    The site's record of the door's bundles is complete only after the serial `unlisted_through`.
    """

    id: int
    name: str
    secret: bytes
    key_made_on: date
    time_zone: str
    everyone: bool = False
    infrared: bool = True
    serial: int = 0
    exported_at: float | None = None
    exported_content: bytes = b""
    receipts: tuple[Heard, ...] = ()
    confirmed_at: float | None = None
    sd_cards: dict[str, int] = field(default_factory=dict, name="cards")
    config: str | None = None
    config_heard: Heard | None = None
    former_key_ids: tuple[bytes, ...] = ()
    awaits_key: bool = False  # Its key was replaced, and no receipt has come under the new one.
    trusts_former_key: bool = False  # It trusts a site key from before a new passphrase.
    unheard_since: float | None = None  # When the site was restored; a later receipt clears it.
    foreign_serial: int = 0  # The latest bundle from another copy of the site, until a takeover.
    taken_over_through: int = 0  # A person has agreed to replace any bundle up to this serial.
    farewell: Farewell | None = None
    software: str = ""  # This and the next two are as the door last reported them.
    unusable: str = ""  # Why it has no usable bundle.
    clock_trusted: bool | None = None
    unlisted_through: int = 0

    @property
    def confirmed_serial(self) -> int | None:
        return self.receipts[-1].holds if self.receipts else None

    @property
    def problem(self) -> str:
        return self.receipts[-1].problem if self.receipts else ""

    def __repr__(self) -> str:
        return f"DoorRecord(name={self.name!r})"  # Keeps the secret out of logs.


class Meaning(Struct, frozen=True):
    """What `text` means under `column` in this site's rosters. With no column it is a heading."""

    column: str
    text: str
    means: str


class LinkRecord(Struct, frozen=True):
    """`former` are brokers that a door may still use. `authority` is the site CA's secret.

    `home_users` are the names under which Home Assistant has had a certificate since its first, of
    which only the last is valid. `revoked` are the names that the broker's files last revoked.
    """

    broker: Broker | None = None
    former: tuple[Broker, ...] = ()
    authority: bytes | None = None
    home_assistant: HomeAssistant | None = None
    home_users: tuple[str, ...] = ()
    revoked: tuple[str, ...] = ()


class Holiday(Struct, frozen=True, order=True):
    """Both days are included. Holidays may adjoin or overlap, and each stays its own."""

    first: date
    last: date
    name: str = ""


class Settings(Struct, frozen=True):
    """Doors and groups are keyed by `name_key`. `restored_from` is set until it is confirmed."""

    keys: SiteKeys
    doors: dict[str, DoorRecord] = {}
    doors_ever: int = 0
    groups: dict[str, GroupRecord] = {}
    retention_days: int | None = None
    backed_up_at: float | None = None
    backup_outdated: bool = False  # No backup has been made since the site's keys changed.
    ever_restored: bool = False
    restored_from: float | None = None
    former_keys: tuple[SiteKeys, ...] = ()
    removed_doors: dict[str, DoorRecord] = {}
    roster_meanings: tuple[Meaning, ...] = ()
    holiday_list: tuple[Holiday, ...] = ()
    lockdown: bool = False
    lockdown_exceptions: tuple[int, ...] = ()  # The doors for which `lockdown` is reversed.
    link: LinkRecord = LinkRecord()

    @property
    def holidays(self) -> tuple[date, ...]:
        """Every day that lies in a holiday, in order."""
        return _days_of(self.holiday_list)

    def locks(self, door: DoorRecord) -> bool:
        """Whether the site has the door in lockdown."""
        return self.lockdown != (door.id in self.lockdown_exceptions)


@lru_cache(maxsize=4)
def _days_of(holidays: tuple[Holiday, ...]) -> tuple[date, ...]:
    days = {
        n for each in holidays for n in range(each.first.toordinal(), each.last.toordinal() + 1)
    }
    return tuple(map(date.fromordinal, sorted(days)))
