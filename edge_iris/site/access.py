"""Who may pass which door, and when.

The narrowest rule decides: a person's own rule for a door, else those of their groups, else the
door's "everyone". Adding the rules up instead would make an end date mean nothing at a door
that is open to everyone.
"""

from dataclasses import dataclass
from datetime import date

from msgspec.structs import replace

from edge_iris.bundle.rules import Schedule
from edge_iris.errors import EdgeIrisError
from edge_iris.site.groups import members
from edge_iris.site.records import DoorRecord, PersonRecord, PersonStatus
from edge_iris.site.schedules import describe
from edge_iris.site.site import Site, Who

ALWAYS = Schedule()


@dataclass(frozen=True, slots=True)
class Access:
    """What lets a person through one door. `through` is "own rule", "everyone" or group names."""

    door: str
    schedules: tuple[Schedule, ...]
    through: str


class DoorPolicy:
    """The rules of one door, for looking up many people."""

    def __init__(self, site: Site, door: DoorRecord) -> None:
        self._door = door
        self._groups = {g.name: g.doors[door.name] for g in site.groups() if door.name in g.doors}
        self._shared: dict[tuple[str, ...], Access | None] = {}

    def access(self, person: PersonRecord) -> Access | None:
        """The rule that applies, within the person's own dates, whatever their status."""
        rule = self.rule(person)
        if rule is None or not (person.first_day or person.last_day):
            return rule
        return Access(rule.door, tuple(_within(s, person) for s in rule.schedules), rule.through)

    def rule(self, person: PersonRecord) -> Access | None:
        door = self._door.name
        if door in person.barred:
            return None
        if door in person.doors:
            return Access(door, (person.doors[door],), "own rule")
        if person.groups not in self._shared:
            self._shared[person.groups] = self._through_groups(person.groups)
        return self._shared[person.groups]

    def _through_groups(self, groups: tuple[str, ...]) -> Access | None:
        if names := [name for name in groups if name in self._groups]:
            schedules = tuple(dict.fromkeys(self._groups[name] for name in names))
            return Access(self._door.name, schedules, ", ".join(names))
        return Access(self._door.name, (ALWAYS,), "everyone") if self._door.everyone else None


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


def set_validity(
    site: Site, who: Who, first_day: date | None, last_day: date | None
) -> PersonRecord:
    """Set the dates outside which no door admits someone."""
    dates = Schedule(first_day, last_day)
    _check(dates)
    with site.transaction():
        person = site.person(who)
        if (person.first_day, person.last_day) == (first_day, last_day):
            return person
        changed = replace(person, first_day=first_day, last_day=last_day)
        return site.save_person(changed, f"made valid {describe(dates)}")


def allow(site: Site, who: Who, door: str, schedule: Schedule = ALWAYS) -> PersonRecord:
    """Set someone's own rule for a door. This never ends a revocation or a suspension."""
    _check(schedule)
    with site.transaction():
        person, door = site.person(who), site.door(door).name
        if person.doors.get(door) == schedule:
            return person
        cleared = _without(person, door)
        changed = replace(cleared, doors=cleared.doors | {door: schedule})
        return site.save_person(changed, f'allowed through "{door}" {describe(schedule)}')


def disallow(site: Site, who: Who, door: str) -> PersonRecord:
    """Keep someone out of a door, barring them if a group or "everyone" would let them in."""
    with site.transaction():
        person, record = site.person(who), site.door(door)
        policy = DoorPolicy(site, record)
        if policy.access(person) is None:
            return person
        changed = _without(person, record.name)
        if policy.access(changed):
            changed = replace(changed, barred=(*changed.barred, record.name))
        return site.save_person(changed, f'no longer allowed through "{record.name}"')


def clear_rule(site: Site, who: Who, door: str) -> PersonRecord:
    """Drop someone's own rule or bar for a door, so that their groups or "everyone" decide."""
    with site.transaction():
        person, door = site.person(who), site.door(door).name
        changed = _without(person, door)
        if changed == person:
            return person
        return site.save_person(changed, f'own rule for "{door}" removed')


def allow_group(site: Site, name: str, door: str, schedule: Schedule = ALWAYS) -> None:
    _check(schedule)
    with site.transaction():
        group, door = site.group(name), site.door(door).name
        if group.doors.get(door) != schedule:
            site.save_group(replace(group, doors=group.doors | {door: schedule}))
            site.note(f'allowed the group "{group.name}" through "{door}" {describe(schedule)}')


def disallow_group(site: Site, name: str, door: str) -> None:
    """Drop a group's rule for a door. Other groups and "everyone" still apply to its members."""
    with site.transaction():
        group, door = site.group(name), site.door(door).name
        if door in group.doors:
            doors = {other: rule for other, rule in group.doors.items() if other != door}
            site.save_group(replace(group, doors=doors))
            site.note(f'removed the rule of the group "{group.name}" for "{door}"')
            for person in members(site, group.name):
                site.save_person(person, f'the group "{group.name}" lost its rule for "{door}"')


def _within(schedule: Schedule, person: PersonRecord) -> Schedule:
    """If the two spans do not meet, the result begins after it ends, and so never admits."""
    first = max(filter(None, (schedule.first_day, person.first_day)), default=None)
    last = min(filter(None, (schedule.last_day, person.last_day)), default=None)
    return replace(schedule, first_day=first, last_day=last)


def _without(person: PersonRecord, door: str) -> PersonRecord:
    return replace(
        person,
        doors={other: rule for other, rule in person.doors.items() if other != door},
        barred=tuple(other for other in person.barred if other != door),
    )


def _check(schedule: Schedule) -> None:
    if schedule.first_day and schedule.last_day and schedule.last_day < schedule.first_day:
        raise EdgeIrisError(
            f"Access cannot end on {schedule.last_day}, before it begins on {schedule.first_day}."
        )
