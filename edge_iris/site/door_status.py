"""What each door holds, as far as the site can know, against what it should hold."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from msgspec import msgpack

from edge_iris.site.access import Access, admitted
from edge_iris.site.records import DoorRecord, PersonRecord, PersonStatus
from edge_iris.site.site import Site
from edge_iris.vision import fingerprint

ERASED_PERSON = "an erased person"


class DoorState(StrEnum):
    NEVER_EXPORTED = "never exported"
    CHANGED = "changed since export"
    UNCONFIRMED = "exported, not confirmed"
    UP_TO_DATE = "up to date"


@dataclass(frozen=True, slots=True)
class Leftover:
    """Someone who may no longer pass, but is in a bundle that the door may still hold."""

    person_id: int
    name: str
    why: str  # "revoked", "erased", "suspended", "not allowed" or "no usable eye"


@dataclass(frozen=True, slots=True)
class DoorStatus:
    door: DoorRecord
    state: DoorState
    people: int
    may_still_admit: list[Leftover]
    visible_light: list[str]  # Enrolled from visible-light pictures, though the door is infrared.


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
        return site.derived(
            ("status", door.id, fingerprint.FINGERPRINT), lambda: _work_out(site, door)
        )


def doors_needing_export(site: Site) -> list[str]:
    behind = (DoorState.NEVER_EXPORTED, DoorState.CHANGED)
    return [status.door.name for status in door_statuses(site) if status.state in behind]


def doors_that_may_admit(site: Site, *person_ids: int) -> list[str]:
    """The doors that may go on admitting any of these people, who have lost their access."""
    gone = set(person_ids)
    return [
        status.door.name
        for status in door_statuses(site)
        if any(left.person_id in gone for left in status.may_still_admit)
    ]


def content_digest(door: DoorRecord, people: Sequence[tuple[PersonRecord, Access]]) -> bytes:
    """Changes exactly when the door's bundle would."""
    content = [(person.name, person.eyes, access.schedules) for person, access in people]
    encoded = msgpack.encode((fingerprint.FINGERPRINT, door.time_zone, content))
    return hashlib.sha256(encoded).digest()


def _work_out(site: Site, door: DoorRecord) -> DoorStatus:
    people = admitted(site, door.name)
    if door.exported_at is None:
        state = DoorState.NEVER_EXPORTED
    elif door.exported_content != content_digest(door, people):
        state = DoorState.CHANGED
    elif door.confirmed_serial != door.serial:
        state = DoorState.UNCONFIRMED
    else:
        state = DoorState.UP_TO_DATE

    # The door holds the bundle of its last receipt, or any that was exported since.
    rows = site.database.rows(
        "SELECT person FROM exported WHERE door = ? AND serial >= ?",
        door.id,
        door.confirmed_serial or 0,
    )
    gone = {number for (number,) in rows} - {person.id for person, _ in people}
    leftovers = sorted(
        (_leftover(site, number) for number in gone),
        key=lambda left: (left.why != "revoked", left.why != "erased", left.name),
    )
    visible = site.derived("visible light", lambda: _enrolled_in_visible_light(site))
    named = [person.name for person, _ in people if person.id in visible] if door.infrared else []
    return DoorStatus(door, state, len(people), leftovers, sorted(named))


def _enrolled_in_visible_light(site: Site) -> set[int]:
    return {p.id for p in site.people() for eye in p.eyes if eye.visible_light and not eye.problem}


def _leftover(site: Site, number: int) -> Leftover:
    person = site.find_person(number)
    if person is None:
        return Leftover(number, ERASED_PERSON, "erased")
    if person.status != PersonStatus.ACTIVE:
        return Leftover(number, person.name, person.status.value)
    return Leftover(number, person.name, "not allowed" if person.usable_eyes else "no usable eye")
