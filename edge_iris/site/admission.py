"""The one answer to "who may pass": what each door's bundle would hold.

Bundles are made from it, and every report of who gains or loses is a difference of two.
"""

from datetime import date

from msgspec import Struct

from edge_iris.bundle.card import Card
from edge_iris.bundle.rules import Person, Rules, Schedule
from edge_iris.site.access import DoorPolicy, recognisable
from edge_iris.site.records import DoorRecord, PersonRecord
from edge_iris.site.site import Site


class Holder(Struct, frozen=True, array_like=True, gc=False):
    """A person as every door knows them. `templates` and `eyes` are their eyes' ids and origins."""

    name: str
    templates: tuple[int, ...]
    eyes: tuple[int, ...]
    reflex_waived: bool
    card: Card | None = None


class Admission(Struct, frozen=True):
    """One door's people and their times, each by the person's id."""

    door: str
    time_zone: str
    people: dict[int, Holder] = {}
    times: dict[int, tuple[Schedule, ...]] = {}
    holidays: tuple[date, ...] = ()
    lockdown: bool = False

    def person(self, number: int) -> Person:
        """As the bundle holds them."""
        holder, rules = self.people[number], Rules(self.time_zone, self.times[number])
        return Person(holder.name, rules, number, holder.reflex_waived, holder.card)


def who_may_pass(site: Site) -> dict[int, Admission]:
    """By the door's id."""
    with site.reading():
        return {door.id: admission_at(site, door.name) for door in site.doors()}


def admission_at(site: Site, door: str) -> Admission:
    with site.reading():
        record = site.door(door)
        return site.derived(("admission", record.id), lambda: _work_out(site, record))


def _work_out(site: Site, door: DoorRecord) -> Admission:
    holders = site.derived("holders", lambda: [(p, _holder(p)) for p in recognisable(site)])
    access_of = DoorPolicy(site, door).access
    people, times = {}, {}
    for person, holder in holders:
        if access := access_of(person):
            people[person.id], times[person.id] = holder, access.schedules
    holidays, lockdown = site.settings.holidays, site.settings.locks(door)
    return Admission(door.name, door.time_zone, people, times, holidays, lockdown)


def _holder(person: PersonRecord) -> Holder:
    eyes = person.usable_eyes
    templates, origins = tuple([eye.id for eye in eyes]), tuple([eye.origin for eye in eyes])
    return Holder(person.name, templates, origins, person.reflex_waived, person.card)
