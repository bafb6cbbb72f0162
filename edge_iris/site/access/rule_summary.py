"""A person's or group's rules in words, and warnings that a change does less than it seems to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from edge_iris.errors import Remedy, Step
from edge_iris.protocol.rules import Schedule
from edge_iris.site.access.groups import members
from edge_iris.site.access.own_rules import with_rule
from edge_iris.site.access.rule_edits import passes_by_groups, shown_in_form, span
from edge_iris.site.access.rules import Access, DoorRules, rules_of_doors, why_no_door
from edge_iris.site.access.schedules import describe, describe_own_rule, is_empty, written
from edge_iris.site.access.time_sets import beyond, end_of, start_of, stretches
from edge_iris.site.access.validity import has_times_left, minute_in
from edge_iris.site.records import DoorRecord, OwnRule, PersonRecord, PersonStatus
from edge_iris.site.site import Site, Who
from edge_iris.text.lists import listed


@dataclass(frozen=True, slots=True)
class Caveat:
    text: str
    remedy: Remedy | None = None


@dataclass(frozen=True, slots=True)
class AtDoor:
    """Everything that bears on one person at one door.

    `rule` is what their rules give, and `access` what is left of it after a bar and their dates.
    `obstacle` says why the door admits them neither now nor later, if that is so.
    """

    door: DoorRecord
    barred: bool
    own_rule: OwnRule | None
    rule: Access | None
    access: Access | None
    obstacle: str | None
    form: Schedule
    by_groups: bool


def at_each_door(site: Site, person: PersonRecord) -> list[AtDoor]:
    return [
        AtDoor(
            door=door_rules.door,
            barred=door_rules.door.name in person.barred,
            own_rule=person.own_rules.get(door_rules.door.name),
            rule=door_rules.rule(person),
            access=door_rules.access(person),
            obstacle=obstacle(site, door_rules, person),
            form=shown_in_form(door_rules, person),
            by_groups=passes_by_groups(door_rules, person),
        )
        for door_rules in rules_of_doors(site)
    ]


def obstacle(site: Site, door_rules: DoorRules, person: PersonRecord) -> str | None:
    """Why a door admits someone neither now nor later. It follows their name: "is barred"."""
    if door_rules.door.name in person.barred:
        return "is barred"
    access, now = door_rules.access(person), minute_in(door_rules.door.time_zone)
    if access is None:
        return "has no rule that allows it"
    if all(map(is_empty, access.schedules)):
        return "has dates and a rule that do not overlap"
    if not has_times_left(access.schedules, now):
        return "has no time left"
    if not has_times_left(access.schedules, now, site.settings.holidays):
        return "has hours only on holidays, when weekly hours admit nobody"
    return why_no_door(person)


def passage(site: Site, person: PersonRecord, door: str) -> str:
    """One or two sentences on when a door admits someone."""
    door_rules, name = DoorRules(site, site.door(door)), site.label(person)
    door, zone, rule = door_rules.door.name, door_rules.door.time_zone, door_rules.rule(person)
    access, reason = door_rules.access(person), obstacle(site, door_rules, person)
    if rule is None:
        return f'{name} may not pass "{door}".'
    if access is None:
        stays = f" Their own rule stays under the bar: {_times(rule, zone)}."
        return f'{name} is barred from "{door}".' + stays * (door in person.own_rules)
    if reason is None:
        once = " once its lockdown is lifted," * site.settings.locks(door_rules.door)
        return f'{name} may pass "{door}"{once} {_times(access, zone)}, through: {access.through}.'
    shown = rule if all(map(is_empty, access.schedules)) else access
    return (
        f'{name} {reason}, so may not pass "{door}". '
        f"The rule is: {_times(shown, zone)}, through: {rule.through}."
    )


def group_passage(site: Site, name: str, door: str) -> str:
    group, record = site.group(name), site.door(door)
    rule = group.doors.get(record.name)
    if rule is None:
        return f'"{group.name}" has no rule for "{record.name}".'
    zone = f" ({record.time_zone} time)" if rule.time_limited else ""
    times, now = f"{describe(rule)}{zone}", minute_in(record.time_zone)
    if has_times_left([rule], now, site.settings.holidays):
        return f'"{group.name}" may pass "{record.name}" {times}.'
    why = "lies wholly in holidays" if has_times_left([rule], now) else "has passed"
    return f'"{group.name}" may not pass "{record.name}": its rule, {times}, {why}.'


def waiver(site: Site, person: PersonRecord) -> str:
    if not person.reflex_waived:
        return f"Doors check the pupil's reflex of {site.label(person)}."
    return (
        f"The pupil's reflex is waived for {site.label(person)}. "
        "A print of their eye under a contact lens could now pass."
    )


def after_allowing(site: Site, person: PersonRecord, door: str) -> Iterator[Caveat]:
    door_rules, name = DoorRules(site, site.door(door)), site.label(person)
    own = person.own_rules.get(door_rules.door.name)
    if own and not own.through_groups and (groups := door_rules.group_rules(person)):
        yield Caveat(
            f"This rule of their own takes the place of that of: {', '.join(groups)}. "
            "It stays if they leave."
        )
    rule = door_rules.rule(person)
    if rule and is_wider(door_rules, rule, door_rules.access(person)):
        yield Caveat(
            f"Whatever this door's rule says, {name} is valid only {describe(person.dates)}.",
            Remedy(Step.CHANGE_DATES, name),
        )


def after_clearing(site: Site, person: PersonRecord, door: str) -> Iterator[Caveat]:
    door_rules = DoorRules(site, site.door(door))
    door = door_rules.door.name
    own, without = person.own_rules.get(door), door_rules.rule(with_rule(person, door, None))
    if own and door not in person.barred and is_wider(door_rules, without, door_rules.rule(person)):
        yield Caveat(
            f"So that their access does not widen, {site.label(person)} keeps an own rule for "
            f'"{door}": {describe_own_rule(own)}.',
            Remedy(Step.LIFT_LIMITS, site.label(person)),
        )


def after_leaving(site: Site, who: Iterable[Who], doors: Iterable[str]) -> Iterator[Caveat]:
    """For people who have lost a group's rules at these doors: who is not one of "everyone"."""
    people = list(map(site.person, who))
    for door_rules in (DoorRules(site, site.door(door)) for door in doors):
        door = door_rules.door.name
        kept_out = [
            site.label(person)
            for person in people
            if door_rules.door.everyone and door_rules.rule(person) is None
        ]
        if kept_out:
            yield Caveat(
                f'"{door}" is open to everyone. So that their access does not widen, these have an '
                f"own rule there, to pass only when their groups may: {listed(kept_out)}.",
                Remedy(Step.LIFT_LIMITS, kept_out[0] if len(kept_out) == 1 else ""),
            )


def after_setting_dates(site: Site, person: PersonRecord) -> Iterator[Caveat]:
    dates = person.dates
    for door_rules in rules_of_doors(site):
        if rule := door_rules.rule(person):
            whole = span(rule.schedules)
            where = f'At "{rule.door}" their access (through: {rule.through}) still'
            remedy = Remedy(Step.CHANGE_RULE, site.label(person))
            if end_of(whole) < end_of(dates):
                yield Caveat(f"{where} ends with {written(whole.last)}.", remedy)
            if start_of(whole) > max(start_of(dates), minute_in(door_rules.door.time_zone)):
                yield Caveat(f"{where} begins only with {written(whole.first)}.", remedy)


def after_group_change(site: Site, name: str, door: str) -> Iterator[Caveat]:
    """Names the members for whom the group's rule, or its lack, is not the whole story."""
    door_rules = DoorRules(site, site.door(door))
    rule = site.group(name).doors.get(door_rules.door.name)
    promised = Access(door_rules.door.name, (rule,), name) if rule else None
    by_access: dict[Access | None, list[str]] = defaultdict(list)
    for person in members(site, name):
        if person.status == PersonStatus.ACTIVE:
            by_access[door_rules.access(person)].append(person.name)
    fewer = [
        n for has, names in by_access.items() if is_wider(door_rules, promised, has) for n in names
    ]
    more = [
        n for has, names in by_access.items() if is_wider(door_rules, has, promised) for n in names
    ]
    yield from after_leaving(site, (person.id for person in members(site, name)), [door])
    if fewer:
        yield Caveat(
            f"These members get less, by a rule, a bar or dates of their own: {listed(fewer)}."
        )
    if more:
        yield Caveat(
            f"These members may still pass{' at other times' if rule else ''}, by a rule of their "
            f'own, another group or "everyone": {listed(more)}.'
        )


def is_wider(door_rules: DoorRules, access: Access | None, other: Access | None) -> bool:
    if access is None or access == other:
        return False
    these, those = (stretches(each.schedules) if each else [] for each in (access, other))
    return bool(beyond(these, those, minute_in(door_rules.door.time_zone)))


def _times(access: Access, zone: str) -> str:
    limited = any(schedule.time_limited for schedule in access.schedules)
    return " or ".join(map(describe, access.schedules)) + f" ({zone} time)" * limited
