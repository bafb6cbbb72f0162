"""What each door holds, as far as the site can know, against what it should hold."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from msgspec import Struct, msgpack
from msgspec.structs import replace

from edge_iris.errors import Remedy, Step
from edge_iris.site.access.gains_and_losses import Privilege
from edge_iris.site.access.who_may_pass import AccessList, access_list_of
from edge_iris.site.doors import holdings
from edge_iris.site.doors.content import content_digest
from edge_iris.site.people.tombstones import ERASED_PERSON
from edge_iris.site.records import DoorRecord, PersonRecord, PersonStatus
from edge_iris.site.site import Site
from edge_iris.text.lists import NAMES_SHOWN, listed
from edge_iris.vision import pipeline_version

NEEDS_KEY = "takes no bundle until it has been given its new key file."
TRUSTS_OLD_KEY = "still trusts the old key, with which older backups can sign."

_IN_LOCKDOWN = "in spite of the lockdown"
_WHY = {
    Privilege.TIMES: "at times that were taken away",
    Privilege.EYE: "with an eye that was removed",
    Privilege.WAIVER: "without the pupil's reflex",
    Privilege.CARD: "under a card number that was taken away",
}
_LOCKDOWN = {
    (False, False): "",
    (True, False): "Lockdown not confirmed",
    (True, True): "In lockdown",
    (False, True): "In lockdown until the lifting is confirmed",
}


class DoorState(StrEnum):
    NEVER_EXPORTED = "never exported"
    CHANGED = "changed since export"
    UNCONFIRMED = "exported, not confirmed"
    UP_TO_DATE = "up to date"


class Doubt(StrEnum):
    """Why the site cannot tell whom a door admits. Each text is printed after the door's name."""

    UNKNOWN_BUNDLE = "has a bundle that this site does not know, and may still admit anyone."
    RESTORED = (
        "has not been heard from since the restore, and may hold a later bundle. If the passphrase "
        "was changed after the backup, it needs a new key file."
    )
    SD_CARDS = "has sent receipts that differ, and the site cannot tell which SD card is in use."


class Leftover(Struct, frozen=True, gc=False):
    """Someone whom the door may still admit when it should not.

    `label` tells namesakes apart. It is worked out only for the few whom a warning names.
    """

    person_id: int
    name: str
    label: str
    why: str  # "revoked", "erased", "suspended", "not allowed", "no usable eye", or a phrase.


@dataclass(frozen=True, slots=True)
class DoorStatus:
    door: DoorRecord
    state: DoorState
    people: int
    may_still_admit: list[Leftover]
    visible_light: list[str]  # Enrolled from visible-light pictures, though the door is infrared.
    doubt: Doubt | None
    needs_export: bool
    lockdown: bool  # What the site has ordered, whether or not the door has heard.
    in_lockdown: bool  # What the door has confirmed.
    closure_pending: bool  # A lockdown or a holiday that the door has not confirmed.

    @property
    def loss_pending(self) -> bool:
        return bool(self.may_still_admit) or self.closure_pending

    @property
    def leftover_words(self) -> str:
        """Like "Bob (revoked)". Those whom only a lockdown keeps out share one reason."""
        locked_out = [left.label for left in self.may_still_admit if left.why == _IN_LOCKDOWN]
        others = [f"{x.label} ({x.why})" for x in self.may_still_admit if x.why != _IN_LOCKDOWN]
        parts = listed(others), locked_out and f"{listed(locked_out)} ({_IN_LOCKDOWN})"
        return "; ".join(str(part) for part in parts if part)

    @property
    def lockdown_words(self) -> str:
        """Empty if neither the site nor the door has a lockdown."""
        return _LOCKDOWN[self.lockdown, self.in_lockdown]

    @property
    def next_step(self) -> Remedy:
        """What brings the door up to date by stick."""
        if self.door.foreign_serial:
            return Remedy(Step.CONFIRM)
        return Remedy(Step.EXPORT if self.needs_export else Step.COLLECT, self.door.name)

    @property
    def cautions(self) -> list[tuple[str, Remedy]]:
        """What else an administrator must know of the door, each with what to do about it."""
        door, step = self.door, self.next_step
        found = [(f'"{door.name}" {self.doubt}', step)] if self.doubt else []
        if door.awaits_key:
            found.append((f'"{door.name}" {NEEDS_KEY}', Remedy(Step.WRITE_KEY, door.name)))
        if door.trusts_former_key:
            found.append((f'"{door.name}" {TRUSTS_OLD_KEY}', step))
        return found


def door_statuses(site: Site) -> list[DoorStatus]:
    """Doors that may still admit a revoked person come first, then those with other losses."""
    with site.reading():
        statuses = [door_status(site, door.name) for door in site.doors()]
    return sorted(
        statuses,
        key=lambda status: (
            not any(left.why in ("revoked", "erased") for left in status.may_still_admit),
            not status.may_still_admit,
            status.state == DoorState.UP_TO_DATE,
        ),
    )


def door_status(site: Site, name: str) -> DoorStatus:
    with site.reading():
        door = site.door(name)
        key = "status", msgpack.encode(door), pipeline_version.PIPELINE_VERSION, date.today()
        return site.derived(key, lambda: _work_out(site, door))


def lockdowns(statuses: Iterable[DoorStatus]) -> dict[str, list[str]]:
    """The names of the doors that have a lockdown, under the words for how far it has got."""
    found: dict[str, list[str]] = {}
    for status in statuses:
        if words := status.lockdown_words:
            found.setdefault(words, []).append(status.door.name)
    return found


def doors_needing_export(site: Site) -> list[str]:
    return [status.door.name for status in door_statuses(site) if status.needs_export]


def doors_behind(site: Site) -> list[str]:
    """Those that have had a bundle, and have not confirmed the one that they should hold now."""
    settled = DoorState.UP_TO_DATE, DoorState.NEVER_EXPORTED
    return [status.door.name for status in door_statuses(site) if status.state not in settled]


def doors_behind_on_losses(site: Site) -> list[str]:
    """Those that have yet to confirm a lockdown, a holiday or anybody's loss of access."""
    return [status.door.name for status in door_statuses(site) if status.loss_pending]


def doors_that_may_admit(site: Site, *person_ids: int) -> list[str]:
    """The doors that may go on admitting any of these people, who have lost some access."""
    gone = set(person_ids)
    return [
        status.door.name
        for status in door_statuses(site)
        if status.doubt in (Doubt.UNKNOWN_BUNDLE, Doubt.RESTORED)
        or any(left.person_id in gone for left in status.may_still_admit)
    ]


def _work_out(site: Site, door: DoorRecord) -> DoorStatus:
    access_list, doubt = access_list_of(site, door.name), _doubt(site, door)
    current = bool(door.exported_content) and door.exported_content == content_digest(site, door)
    if door.exported_at is None and not door.serial:
        state = DoorState.NEVER_EXPORTED
    elif not current:
        state = DoorState.CHANGED
    elif doubt or door.confirmed_serial != door.serial:
        state = DoorState.UNCONFIRMED
    else:
        state = DoorState.UP_TO_DATE

    lost: dict[int, Privilege] = {}
    undelivered = holdings.undelivered(site, door, last_is_current=current)
    for loss in undelivered.losses:
        lost.setdefault(loss.person_id, loss.what)
    leftovers = _leftovers(site, lost, access_list)
    visible = site.derived("visible light", lambda: _enrolled_in_visible_light(site))
    named = [label for number, label in visible if door.infrared and number in access_list.people]
    needs_export = not current or not _last_bundle_settles(door)
    in_lockdown = holdings.confirmed_lockdown(site, door)
    return DoorStatus(
        door=door,
        state=state,
        people=len(access_list.people),
        may_still_admit=leftovers,
        visible_light=named,
        doubt=doubt,
        needs_export=needs_export,
        lockdown=access_list.lockdown,
        in_lockdown=in_lockdown,
        closure_pending=undelivered.closure or access_list.lockdown > in_lockdown,
    )


def _doubt(site: Site, door: DoorRecord) -> Doubt | None:
    if holdings.holds_unknown_bundle(site, door):
        return Doubt.UNKNOWN_BUNDLE
    if door.unheard_since is not None:
        return Doubt.RESTORED
    return Doubt.SD_CARDS if _receipts_differ(door) else None


def _receipts_differ(door: DoorRecord) -> bool:
    return len({receipt.holds for receipt in door.receipts}) > 1


def _last_bundle_settles(door: DoorRecord) -> bool:
    """Whether a receipt for the last bundle would end every doubt."""
    if _receipts_differ(door) and any(each.serial_then >= door.serial for each in door.receipts):
        return False
    return 1000 * (door.unheard_since or 0) <= door.serial


def _enrolled_in_visible_light(site: Site) -> list[tuple[int, str]]:
    people = [p for p in site.people() if any(e.visible_light and not e.problem for e in p.eyes)]
    return [(person.id, site.label(person)) for person in sorted(people, key=lambda p: p.name)]


def _leftovers(site: Site, lost: dict[int, Privilege], access_list: AccessList) -> list[Leftover]:
    """The revoked come first, then the erased. After a lockdown the list has everybody."""
    people = site.people_by_id()
    found = [_leftover(n, people.get(n), what, access_list) for n, what in lost.items()]
    found.sort(key=lambda left: (left.why != "revoked", left.why != "erased", left.name))
    for place, left in enumerate(found[:NAMES_SHOWN]):
        if person := people.get(left.person_id):
            found[place] = replace(left, label=site.label(person))
    return found


def _leftover(
    number: int, person: PersonRecord | None, what: Privilege, access_list: AccessList
) -> Leftover:
    if person is None:
        return Leftover(number, ERASED_PERSON, ERASED_PERSON, "erased")
    if person.status != PersonStatus.ACTIVE:
        why = person.status.value
    elif number in access_list.people:
        why = _IN_LOCKDOWN if access_list.lockdown else _WHY[what]
    else:
        why = "not allowed" if person.usable_eyes else "no usable eye"
    return Leftover(number, person.name, person.name, why)
