"""What each door holds, as far as the site can know, against what it should hold."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from msgspec import Struct, msgpack
from msgspec.structs import replace

from edge_iris.errors import Remedy, Step
from edge_iris.site.access.gains_and_losses import Gained
from edge_iris.site.access.who_may_pass import Admission, admission_at
from edge_iris.site.doors import holdings
from edge_iris.site.doors.content import content_digest
from edge_iris.site.people.tombstones import ERASED_PERSON
from edge_iris.site.records import DoorRecord, PersonRecord, PersonStatus
from edge_iris.site.site import Site
from edge_iris.text.lists import NAMES_SHOWN
from edge_iris.vision import pipeline_version

_WHY = {
    Gained.TIMES: "at times that were taken away",
    Gained.EYE: "with an eye that was removed",
    Gained.WAIVER: "without the pupil's reflex",
    Gained.CARD: "under a card number that was taken away",
}


class DoorState(StrEnum):
    NEVER_EXPORTED = "never exported"
    CHANGED = "changed since export"
    UNCONFIRMED = "exported, not confirmed"
    UP_TO_DATE = "up to date"


class Doubt(StrEnum):
    """Why the site cannot tell whom a door admits. Each follows the door's name."""

    UNKNOWN_BUNDLE = "holds a bundle that this site does not know, and may still admit anyone."
    RESTORED = "has not been heard from since the restore, and may hold a later bundle."
    CARDS = "has sent receipts that differ, and the site cannot tell which SD card is in use."


class Leftover(Struct, frozen=True, gc=False):
    """Someone whom the door may still admit when it should not.

    `label` tells namesakes apart, among the first few, which are all that a warning names.
    """

    person_id: int
    name: str
    label: str
    why: str  # "revoked", "erased", "suspended", "not allowed", "no usable eye", or how.


@dataclass(frozen=True, slots=True)
class DoorStatus:
    door: DoorRecord
    state: DoorState
    people: int
    may_still_admit: list[Leftover]
    visible_light: list[str]  # Enrolled from visible-light pictures, though the door is infrared.
    doubt: Doubt | None
    needs_export: bool
    lockdown: bool  # The site's, whether or not the door has heard.

    @property
    def cautions(self) -> list[tuple[str, Remedy]]:
        """What else an administrator must know of the door, each with what to do about it."""
        door = self.door
        step = Remedy(Step.EXPORT if self.needs_export else Step.COLLECT, door.name)
        found = [(f'"{door.name}" {self.doubt}', step)] if self.doubt else []
        if door.awaits_key:
            text = f'"{door.name}" takes no bundle until it has been given its new key file.'
            found.append((text, Remedy(Step.WRITE_KEY, door.name)))
        if door.trusts_former_key:
            text = f'"{door.name}" still trusts the old key, with which older backups can sign.'
            found.append((text, step))
        return found


def door_statuses(site: Site) -> list[DoorStatus]:
    """Doors that may still admit someone come first, and among them those with the revoked."""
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


def doors_needing_export(site: Site) -> list[str]:
    return [status.door.name for status in door_statuses(site) if status.needs_export]


def doors_behind_on_losses(site: Site) -> list[str]:
    """Those that have yet to confirm a lockdown, or anybody's loss of access."""
    return [
        status.door.name
        for status in door_statuses(site)
        if status.may_still_admit or (status.lockdown and status.state != DoorState.UP_TO_DATE)
    ]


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
    admission, doubt = admission_at(site, door.name), _doubt(site, door)
    current = bool(door.exported_content) and door.exported_content == content_digest(site, door)
    if door.exported_at is None and not door.serial:
        state = DoorState.NEVER_EXPORTED
    elif not current:
        state = DoorState.CHANGED
    elif doubt or door.confirmed_serial != door.serial:
        state = DoorState.UNCONFIRMED
    else:
        state = DoorState.UP_TO_DATE

    lost: dict[int, Gained] = {}
    for loss in holdings.losses_not_delivered(site, door, last_is_current=current):
        lost.setdefault(loss.person_id, loss.what)
    leftovers = _leftovers(site, lost, admission)
    visible = site.derived("visible light", lambda: _enrolled_in_visible_light(site))
    named = [label for number, label in visible if door.infrared and number in admission.people]
    needs_export = not current or not _last_bundle_settles(door)
    people, lockdown = len(admission.people), admission.lockdown
    return DoorStatus(door, state, people, leftovers, named, doubt, needs_export, lockdown)


def _doubt(site: Site, door: DoorRecord) -> Doubt | None:
    if holdings.holds_unknown_bundle(site, door):
        return Doubt.UNKNOWN_BUNDLE
    if door.unheard_since is not None:
        return Doubt.RESTORED
    return Doubt.CARDS if _receipts_differ(door) else None


def _receipts_differ(door: DoorRecord) -> bool:
    return len({receipt.holds for receipt in door.receipts}) > 1


def _last_bundle_settles(door: DoorRecord) -> bool:
    """Whether a receipt for the last bundle would end every doubt."""
    if _receipts_differ(door) and any(each.serial_then >= door.serial for each in door.receipts):
        return False
    return (door.unheard_since or 0) <= (door.exported_at or 0)


def _enrolled_in_visible_light(site: Site) -> list[tuple[int, str]]:
    people = [p for p in site.people() if any(e.visible_light and not e.problem for e in p.eyes)]
    return [(person.id, site.label(person)) for person in sorted(people, key=lambda p: p.name)]


def _leftovers(site: Site, lost: dict[int, Gained], admission: Admission) -> list[Leftover]:
    """The revoked first, then the erased. After a lockdown they are everybody."""
    people = site.derived("by id", lambda: {person.id: person for person in site.people()})
    found = [_leftover(n, people.get(n), what, admission) for n, what in lost.items()]
    found.sort(key=lambda left: (left.why != "revoked", left.why != "erased", left.name))
    for place, left in enumerate(found[:NAMES_SHOWN]):
        if person := people.get(left.person_id):
            found[place] = replace(left, label=site.label(person))
    return found


def _leftover(
    number: int, person: PersonRecord | None, what: Gained, admission: Admission
) -> Leftover:
    if person is None:
        return Leftover(number, ERASED_PERSON, ERASED_PERSON, "erased")
    if person.status != PersonStatus.ACTIVE:
        why = person.status.value
    elif number in admission.people:
        why = "in spite of the lockdown" if admission.lockdown else _WHY[what]
    else:
        why = "not allowed" if person.usable_eyes else "no usable eye"
    return Leftover(number, person.name, person.name, why)
