"""The one answer to "who may pass": what each door's bundle would hold.

Bundles are made from it, and every report of who gains or loses is a difference of two.
"""

from datetime import date

from msgspec import Struct

from edge_iris.protocol.card_number import Card
from edge_iris.protocol.rules import Person, Rules, Schedule
from edge_iris.site.access.rules import DoorRules, rules_key, why_no_door
from edge_iris.site.records import DoorRecord, PersonRecord
from edge_iris.site.site import Site


class Credentials(Struct, frozen=True, array_like=True, gc=False):
    """What a door knows a person by. `templates` has their eyes' ids, and `eyes` the origins."""

    name: str
    templates: tuple[int, ...]
    eyes: tuple[int, ...]
    reflex_waived: bool
    card: Card | None = None


class AccessList(Struct, frozen=True):
    """One door's people and their times, each by the person's id."""

    door: str
    time_zone: str
    people: dict[int, Credentials] = {}
    times: dict[int, tuple[Schedule, ...]] = {}
    holidays: tuple[date, ...] = ()
    lockdown: bool = False

    def person(self, number: int) -> Person:
        """As the bundle holds them."""
        holder, rules = self.people[number], Rules(self.time_zone, self.times[number])
        return Person(holder.name, rules, number, holder.reflex_waived, holder.card)


def who_may_pass(site: Site) -> dict[int, AccessList]:
    """By the door's id."""
    with site.reading():
        return {door.id: access_list_of(site, door.name) for door in site.doors()}


def access_list_of(site: Site, door: str) -> AccessList:
    with site.reading():
        record = site.door(door)
        return site.derived(("access_list", record.id), lambda: _work_out(site, record))


def _work_out(site: Site, door: DoorRecord) -> AccessList:
    examples, holders = site.derived("credentials", lambda: _credentials(site))
    access = list(map(DoorRules(site, door).access, examples))
    people, times = {}, {}
    for number, holder, example in holders:
        if allowed := access[example]:
            people[number], times[number] = holder, allowed.schedules
    holidays, lockdown = site.settings.holidays, site.settings.locks(door)
    return AccessList(door.name, door.time_zone, people, times, holidays, lockdown)


def _credentials(site: Site) -> tuple[list[PersonRecord], list[tuple[int, Credentials, int]]]:
    """One example person for each different set of rules, so that each set is worked out once.

    The second list has everybody's id, their credentials and the place of their example.
    """
    places: dict[object, int] = {}
    examples: list[PersonRecord] = []
    holders = []
    for person, key, holder in filter(None, site.of_each_person(_as_doors_know)):
        place = places.setdefault(key, len(examples))
        if place == len(examples):
            examples.append(person)
        holders.append((person.id, holder, place))
    return examples, holders


def _as_doors_know(person: PersonRecord) -> tuple[PersonRecord, bytes, Credentials] | None:
    if why_no_door(person):
        return None
    eyes = person.usable_eyes
    templates, origins = tuple([e.id for e in eyes]), tuple([e.origin for e in eyes])
    holder = Credentials(person.name, templates, origins, person.reflex_waived, person.card)
    return person, rules_key(person), holder
