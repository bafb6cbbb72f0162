"""Letting a restored site, or an out-of-date copy, take the doors over once a person has agreed."""

import hashlib
import time
from collections.abc import Collection
from dataclasses import dataclass, field

from msgspec import msgpack
from msgspec.structs import replace

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.names import name_key
from edge_iris.protocol.roster import DoorRoster, unpack_roster
from edge_iris.site.access.gains_and_losses import AccessChange, compare_door
from edge_iris.site.access.rules import Access, rules_of_doors, why_no_door
from edge_iris.site.access.who_may_pass import AccessList, Credentials, access_list_of
from edge_iris.site.doors.copies import foreign_rosters, forget_foreign_rosters
from edge_iris.site.doors.status import DoorState, door_status
from edge_iris.site.records import PersonRecord, PersonStatus
from edge_iris.site.site import Site
from edge_iris.text.lists import listed


@dataclass(frozen=True, slots=True)
class Entrants:
    """Who may enter where. `token` names this very list, for `confirm_restore`."""

    people: list[tuple[PersonRecord, list[Access]]]
    token: str


@dataclass(slots=True)
class Takeover:
    """What this copy's bundles would change at the doors that have listed whom they admit.

    `unknown_people` has, by door, those who lose it because this copy has never had them. The
    `unheard` doors may hold another copy's bundle, but have not listed it.
    """

    gains: list[AccessChange] = field(default_factory=list)
    losses: list[AccessChange] = field(default_factory=list)
    unknown_people: dict[str, list[str]] = field(default_factory=dict)
    lockdowns_lifted: list[str] = field(default_factory=list)
    holidays_dropped: list[str] = field(default_factory=list)
    unheard: list[str] = field(default_factory=list)


def takeover_changes(site: Site) -> Takeover:
    takeover = Takeover()
    with site.reading():
        rosters = foreign_rosters(site)
        for door in site.doors():
            if roster := unpack_roster(rosters.get(door.id, b"")):
                _compare(site, roster, access_list_of(site, door.name), takeover)
            elif door.foreign_serial or door.unheard_since:
                takeover.unheard.append(door.name)
    return takeover


def _compare(site: Site, roster: DoorRoster, ours: AccessList, takeover: Takeover) -> None:
    people, times = {}, {}
    for theirs in roster.people:
        # Both copies give out the next id to a newcomer, so the name has to agree as well.
        person = site.find_person(theirs.id or 0)
        names = map(name_key, (person.name, *person.former_names) if person else ())
        if person and name_key(theirs.name) in names:
            eyes = tuple(eye.origin for eye in person.usable_eyes)
            people[person.id] = Credentials(
                person.name, (), eyes, theirs.reflex_waived, theirs.card
            )
            times[person.id] = theirs.rules.schedules
        else:
            takeover.unknown_people.setdefault(ours.door, []).append(theirs.name)
    zone, holidays = roster.calendar.time_zone, roster.calendar.holidays
    # A lockdown is reported by itself, since as everybody's gain it would hide a revoked person's.
    found = compare_door(AccessList(ours.door, zone, people, times, holidays, ours.lockdown), ours)
    takeover.gains += found.gains
    takeover.losses += found.losses
    if roster.lockdown and not ours.lockdown:
        takeover.lockdowns_lifted.append(ours.door)
    if set(holidays) - set(ours.holidays):
        takeover.holidays_dropped.append(ours.door)


def who_may_enter(site: Site) -> Entrants:
    return site.derived("entrants", lambda: _entrants(site))


def _entrants(site: Site) -> Entrants:
    all_rules = rules_of_doors(site)
    people = [
        (person, [] if why_no_door(person) else [a for r in all_rules if (a := r.access(person))])
        for person in site.people()
        if person.status == PersonStatus.ACTIVE
    ]
    people.sort(key=lambda entry: entry[0].name.casefold())
    encoded = msgpack.encode([(person.name, access) for person, access in people])
    return Entrants(people, hashlib.sha256(encoded).hexdigest())


def confirm_restore(site: Site, token: str, answering: Collection[str] = ()) -> None:
    """Agree to the list that `who_may_enter` gave with `token`, and take the doors over.

    Each door's next bundle replaces whatever any copy has exported until now, and nothing later.
    `answering` names the doors that the link has just heard from.
    """
    with site.transaction():
        entrants = who_may_enter(site)
        if token != entrants.token:
            raise EdgeIrisError("The list of who may enter has just changed. Look at it again.")
        for door in site.doors():
            settled = not door.foreign_serial and (
                door_status(site, door.name).state == DoorState.UP_TO_DATE
            )
            if not (settled and door.name in answering):
                # Serials are times, so the time covers whatever a silent door may have been sent.
                unheard = 0 if door.name in answering else int(1000 * time.time())
                through = max(door.serial, door.foreign_serial, door.taken_over_through, unheard)
                content = door.exported_content if settled else b""
                site.save_door(
                    replace(
                        door, taken_over_through=through, foreign_serial=0, exported_content=content
                    )
                )
        removed = {k: replace(d, foreign_serial=0) for k, d in site.settings.removed_doors.items()}
        site.save_settings(replace(site.settings, restored_from=None, removed_doors=removed))
        forget_foreign_rosters(site)
        site.note(f"confirmed the list of who may enter ({len(entrants.people):,} on it)")


def takeover_warnings(takeover: Takeover) -> list[str]:
    """What a takeover does beyond the gains and losses of people whom this copy has."""
    found = [
        f'Unknown to this copy, and so no longer admitted at "{door}": {listed(names)}.'
        for door, names in takeover.unknown_people.items()
    ]
    if takeover.lockdowns_lifted:
        found.append(f"It lifts the lockdown of: {listed(takeover.lockdowns_lifted)}.")
    if takeover.holidays_dropped:
        found.append(f"It drops holidays at: {listed(takeover.holidays_dropped)}.")
    if takeover.unheard:
        found.append(
            f"Check the list, as these have not said whom they admit: {listed(takeover.unheard)}."
        )
    return found
