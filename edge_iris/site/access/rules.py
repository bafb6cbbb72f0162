"""Which rule applies to a person at a door. docs/site.md states the rules.

A bar comes first, then the person's own rule, then their groups' rules, and last the door's
"everyone". If the rules were added up instead, an end date would mean nothing at a door that is
open to everyone. `who_may_pass.py` turns these rules into each door's list of people.
"""

from msgspec import Struct, msgpack
from msgspec.structs import replace

from edge_iris.protocol.rules import Schedule
from edge_iris.site.access.time_sets import within
from edge_iris.site.records import DoorRecord, PersonRecord, PersonStatus
from edge_iris.site.site import Site, Who

ALWAYS = Schedule()
OWN_RULE, EVERYONE = "own rule", "everyone"


class Access(Struct, frozen=True, gc=False):
    """What lets a person through one door. `through` is "own rule", "everyone" or group names."""

    door: str
    schedules: tuple[Schedule, ...]
    through: str


class DoorRules:
    """The rules of one door, for looking up many people."""

    def __init__(self, site: Site, door: DoorRecord) -> None:
        self.door = door
        self._groups = {g.name: g.doors[door.name] for g in site.groups() if door.name in g.doors}
        self._everyone = Access(door.name, (ALWAYS,), EVERYONE) if door.everyone else None
        self._shared: dict[tuple[str, ...], Access | None] = {}

    def access(self, person: PersonRecord) -> Access | None:
        """What the rules give someone within their dates, whatever their status."""
        rule = self.rule(person)
        if rule is None or self.door.name in person.barred:
            return None
        return _limited(rule, person.dates) if person.first_day or person.last_day else rule

    def rule(self, person: PersonRecord) -> Access | None:
        """The rule that applies, before a bar or the person's dates are taken into account."""
        own = person.own_rules.get(self.door.name)
        if own is None:
            if person.groups not in self._shared:
                self._shared[person.groups] = self._through_groups(person) or self._everyone
            return self._shared[person.groups]
        if not own.through_groups:
            return Access(self.door.name, (own.schedule,), OWN_RULE)
        rule = self._through_groups(person)
        return _limited(rule, own.schedule) if rule else None

    def group_rules(self, person: PersonRecord) -> dict[str, Schedule]:
        """The rules of the person's groups, with any longer dates that their own rule gives."""
        rules = {name: self._groups[name] for name in person.groups if name in self._groups}
        if own := person.own_rules.get(self.door.name):
            for name, dates in own.group_dates.items():
                rules[name] = replace(dates, hours=rules[name].hours)
        return rules

    def _through_groups(self, person: PersonRecord) -> Access | None:
        rules = self.group_rules(person)
        schedules = tuple(dict.fromkeys(rules.values()))
        return Access(self.door.name, schedules, ", ".join(rules)) if rules else None


def rules_key(person: PersonRecord) -> bytes:
    """All that a `DoorRules` reads of a person. People with equal keys have equal access."""
    dates = person.first_day, person.last_day, person.start_minute, person.end_minute
    return msgpack.encode((person.groups, dates, person.own_rules, person.barred))


def rules_of_doors(site: Site) -> list[DoorRules]:
    return site.derived("all_rules", lambda: [DoorRules(site, door) for door in site.doors()])


def access_of(site: Site, who: Who) -> list[Access]:
    """The doors that the rules open to someone, whatever their status."""
    with site.reading():
        person = site.person(who)
        return [
            access for door_rules in rules_of_doors(site) if (access := door_rules.access(person))
        ]


def why_no_door(person: PersonRecord) -> str | None:
    """What keeps someone off every door's list, whatever the rules say, as in "is revoked"."""
    if person.status != PersonStatus.ACTIVE:
        return f"is {person.status}"
    return None if person.usable_eyes else "has no usable eye"


def recognisable(site: Site) -> list[PersonRecord]:
    """Those whom a door's list can hold."""
    return [person for person in site.people() if not why_no_door(person)]


def _limited(rule: Access, limit: Schedule) -> Access | None:
    schedules = tuple([both for each in rule.schedules if (both := within(each, limit))])
    return Access(rule.door, schedules, rule.through) if schedules else None
