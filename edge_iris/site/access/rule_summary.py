"""What a rule that was just set comes to, and why a door may not do all that it promises."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from edge_iris.errors import Remedy, Step
from edge_iris.protocol.rules import Schedule
from edge_iris.site.access.groups import members
from edge_iris.site.access.own_rules import without_rules
from edge_iris.site.access.rule_edits import span
from edge_iris.site.access.rules import Access, DoorPolicy, policies_of
from edge_iris.site.access.schedules import describe, written
from edge_iris.site.access.time_sets import beyond, end_of, start_of, stretches
from edge_iris.site.access.validity import has_times_left, minute_in
from edge_iris.site.records import DoorRecord, PersonRecord, PersonStatus
from edge_iris.site.site import Site
from edge_iris.text.lists import listed


@dataclass(frozen=True, slots=True)
class Caveat:
    text: str
    remedy: Remedy | None = None


@dataclass(frozen=True, slots=True)
class AtDoor:
    """One person at one door. `rule` is their access before their own dates bound it."""

    door: DoorRecord
    access: Access | None
    rule: Schedule | None
    over: bool
    by_groups: bool
    held_back: bool


def at_each_door(site: Site, person: PersonRecord) -> Iterator[AtDoor]:
    for policy in policies_of(site):
        door, access, rule = policy.door, policy.access(person), policy.rule(person)
        yield AtDoor(
            door,
            access,
            span(rule.schedules) if rule else None,
            over=bool(access and not has_times_left(access.schedules, minute_in(door.time_zone))),
            by_groups=bool(rule and door.name not in person.doors and policy.group_rules(person)),
            held_back=is_held_back(policy, person),
        )


def passage(site: Site, person: PersonRecord, door: str) -> str:
    """One sentence on when the rules now let someone through a door."""
    policy, name = DoorPolicy(site, site.door(door)), site.label(person)
    door, zone, access = policy.door.name, policy.door.time_zone, policy.access(person)
    if access is None:
        return f'{name} may not pass "{door}".'
    times = " or ".join(map(describe, access.schedules))
    if any(schedule.time_limited for schedule in access.schedules):
        times += f" ({zone} time)"
    if not has_times_left(access.schedules, minute_in(zone)):
        return f'{name} may not pass "{door}": their access, {times}, has no time left.'
    return f'{name} may pass "{door}" {times}, through: {access.through}.'


def group_passage(site: Site, name: str, door: str) -> str:
    group, record = site.group(name), site.door(door)
    rule = group.doors.get(record.name)
    if rule is None:
        return f'"{group.name}" has no rule for "{record.name}".'
    zone = f" ({record.time_zone} time)" if rule.time_limited else ""
    over = "" if has_times_left([rule], minute_in(record.time_zone)) else ", which has passed"
    return f'"{group.name}" may pass "{record.name}" {describe(rule)}{zone}{over}.'


def waiver(site: Site, person: PersonRecord) -> str:
    if not person.reflex_waived:
        return f"Doors check the pupil's reflex of {site.label(person)}."
    return (
        f"The pupil's reflex is waived for {site.label(person)}. "
        "A print of their eye under a contact lens could now pass."
    )


def after_allowing(site: Site, person: PersonRecord, door: str) -> Iterator[Caveat]:
    policy, name = DoorPolicy(site, site.door(door)), site.label(person)
    if person.status != PersonStatus.ACTIVE:
        yield Caveat(f"{name} is {person.status}, so no door admits them yet.")
    elif not person.usable_eyes:
        yield Caveat(f"{name} has no usable eye, so no door admits them yet.")
    if policy.door.name in person.doors and (groups := policy.group_rules(person)):
        yield Caveat(
            f"This rule of their own takes the place of that of: {', '.join(groups)}. "
            "It stays if they leave."
        )
    rule = policy.rule(person)
    if rule and is_wider(policy, rule, policy.access(person)):
        yield Caveat(
            f"Whatever this door's rule says, {name} is valid only {describe(person.dates)}.",
            Remedy(Step.CHANGE_DATES, name),
        )


def after_clearing(site: Site, person: PersonRecord, door: str) -> Iterator[Caveat]:
    policy = DoorPolicy(site, site.door(door))
    if is_held_back(policy, person):
        yield Caveat(
            "Removing a rule never widens access, so the limits that they had still hold.",
            Remedy(Step.LIFT_LIMITS, site.label(person)),
        )


def after_setting_dates(site: Site, person: PersonRecord) -> Iterator[Caveat]:
    dates = person.dates
    for policy in policies_of(site):
        if rule := policy.rule(person):
            whole = span(rule.schedules)
            where = f'At "{rule.door}" their access (through: {rule.through}) still'
            remedy = Remedy(Step.CHANGE_RULE, site.label(person))
            if end_of(whole) < end_of(dates):
                yield Caveat(f"{where} ends with {written(whole.last)}.", remedy)
            if start_of(whole) > max(start_of(dates), minute_in(policy.door.time_zone)):
                yield Caveat(f"{where} begins only with {written(whole.first)}.", remedy)


def after_group_change(site: Site, name: str, door: str) -> Iterator[Caveat]:
    """Names the members for whom the group's rule, or its lack, is not the whole story."""
    policy = DoorPolicy(site, site.door(door))
    rule = site.group(name).doors.get(policy.door.name)
    promised = Access(policy.door.name, (rule,), name) if rule else None
    by_access: dict[Access | None, list[str]] = defaultdict(list)
    for person in members(site, name):
        if person.status == PersonStatus.ACTIVE:
            by_access[policy.access(person)].append(person.name)
    fewer = [
        n for has, names in by_access.items() if is_wider(policy, promised, has) for n in names
    ]
    more = [n for has, names in by_access.items() if is_wider(policy, has, promised) for n in names]
    if fewer:
        yield Caveat(
            f"These members get less, by a rule, a bar or dates of their own: {listed(fewer)}."
        )
    if more:
        yield Caveat(
            f"These members may still pass{' at other times' if rule else ''}, by a rule of their "
            f'own, another group or "everyone": {listed(more)}.'
        )


def is_held_back(policy: DoorPolicy, person: PersonRecord) -> bool:
    """Whether a limit, or a rule since removed, keeps from someone what others like them get."""
    door = policy.door.name
    if door in person.doors or door in person.barred:
        return False
    return is_wider(policy, policy.rule(without_rules(person, door)), policy.rule(person))


def is_wider(policy: DoorPolicy, access: Access | None, other: Access | None) -> bool:
    if access is None or access == other:
        return False
    these, those = (stretches(each.schedules) if each else [] for each in (access, other))
    return bool(beyond(these, those, minute_in(policy.door.time_zone)))
