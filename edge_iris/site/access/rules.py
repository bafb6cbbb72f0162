"""Which rule lets a person through a door, and when. docs/site.md states the rules.

The narrowest rule decides: a person's own rule for a door, else those of their groups, else the
door's "everyone". Adding the rules up instead would make an end date mean nothing at a door
that is open to everyone.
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


class DoorPolicy:
    """The rules of one door, for looking up many people."""

    def __init__(self, site: Site, door: DoorRecord) -> None:
        self.door = door
        self._groups = {g.name: g.doors[door.name] for g in site.groups() if door.name in g.doors}
        self._everyone = Access(door.name, (ALWAYS,), EVERYONE) if door.everyone else None
        self._shared: dict[tuple[str, ...], Access | None] = {}

    def access(self, person: PersonRecord) -> Access | None:
        """The rule that applies, within the person's own dates, whatever their status."""
        rule = self.rule(person)
        if rule is None or not (person.first_day or person.last_day):
            return rule
        return _limited(rule, person.dates)

    def rule(self, person: PersonRecord) -> Access | None:
        door = self.door.name
        if door in person.barred:
            return None
        if door in person.doors:
            return Access(door, (person.doors[door],), OWN_RULE)
        if door in person.extensions:
            rule = self._through_groups(person)
        elif person.groups in self._shared:
            rule = self._shared[person.groups]
        else:
            rule = self._shared[person.groups] = self._through_groups(person)
        if rule is None and door not in person.lapsed:
            rule = self._everyone
        return _limited(rule, person.limits[door]) if rule and door in person.limits else rule

    def group_rules(self, person: PersonRecord) -> dict[str, Schedule]:
        """The rules of the person's groups, each with any dates that were extended for them."""
        rules = {name: self._groups[name] for name in person.groups if name in self._groups}
        for name, dates in person.extensions.get(self.door.name, {}).items():
            rules[name] = replace(dates, hours=rules[name].hours)
        return rules

    def _through_groups(self, person: PersonRecord) -> Access | None:
        rules = self.group_rules(person)
        schedules = tuple(dict.fromkeys(rules.values()))
        return Access(self.door.name, schedules, ", ".join(rules)) if rules else None


def rules_key(person: PersonRecord) -> bytes:
    """All that a `DoorPolicy` reads of a person. Thousands share one, and so their access."""
    dates = person.first_day, person.last_day, person.start_minute, person.end_minute
    own = person.doors, person.barred, person.lapsed, person.limits, person.extensions
    return msgpack.encode((person.groups, dates, own))


def policies_of(site: Site) -> list[DoorPolicy]:
    return site.derived("policies", lambda: [DoorPolicy(site, door) for door in site.doors()])


def access_of(site: Site, who: Who) -> list[Access]:
    """The doors that the rules open to someone, whatever their status."""
    with site.reading():
        person = site.person(who)
        return [access for policy in policies_of(site) if (access := policy.access(person))]


def admitted(site: Site, door: str) -> list[tuple[PersonRecord, Access]]:
    """Those whom the door's next bundle will hold: active, allowed, and with a usable eye."""
    with site.reading():
        policy = DoorPolicy(site, site.door(door))
        return [
            (person, access)
            for person in site.derived("recognisable", lambda: recognisable(site))
            if (access := policy.access(person))
        ]


def recognisable(site: Site) -> list[PersonRecord]:
    return [p for p in site.people() if p.status == PersonStatus.ACTIVE and p.usable_eyes]


def _limited(rule: Access, limit: Schedule) -> Access | None:
    schedules = tuple([both for each in rule.schedules if (both := within(each, limit))])
    return Access(rule.door, schedules, rule.through) if schedules else None
