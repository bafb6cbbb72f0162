"""Setting and removing one person's rules. Removing a rule never widens their access."""

from collections.abc import Mapping
from datetime import date
from typing import TypeVar

from msgspec.structs import replace

from edge_iris.protocol.rules import Schedule
from edge_iris.site.access.rules import ALWAYS, DoorPolicy
from edge_iris.site.access.schedules import checked, describe, is_empty
from edge_iris.site.access.time_sets import beyond, stretches
from edge_iris.site.records import PersonRecord
from edge_iris.site.site import Site, Who

T = TypeVar("T")


def allow(site: Site, who: Who, door: str, schedule: Schedule = ALWAYS) -> PersonRecord:
    """Set someone's own rule for a door. This never ends a revocation or a suspension."""
    with site.transaction():
        person, door = site.person(who), site.door(door).name
        changed = replace(
            without_rules(person, door),
            doors=person.doors | {door: checked(schedule)},
            lapsed=person.lapsed,
        )
        return save_change(site, changed, f'allowed through "{door}" {describe(schedule)}')


def disallow(site: Site, who: Who, door: str) -> PersonRecord:
    """Bar someone from a door, whatever rules there are or come to be."""
    with site.transaction():
        person, door = _own_rule_removed(site, site.person(who), door), site.door(door).name
        changed = replace(person, barred=_including(person.barred, door))
        return save_change(site, changed, f'barred from "{door}"')


def clear_rule(site: Site, who: Who, door: str) -> PersonRecord:
    """Drop someone's bar or own rule for a door. The limits of a dropped rule go on holding."""
    with site.transaction():
        person, door = _own_rule_removed(site, site.person(who), door), site.door(door).name
        changed = replace(person, barred=_excluding(person.barred, door))
        what = "bar" if door in person.barred else "own rule"
        return save_change(site, changed, f'{what} for "{door}" removed')


def lift_limits(site: Site, who: Who, door: str) -> PersonRecord:
    """Drop all that is set for someone at a door, so that their groups or "everyone" decide."""
    with site.transaction():
        door = site.door(door).name
        changed = without_rules(site.person(who), door)
        return save_change(site, changed, f'own rule and limits for "{door}" lifted')


def set_validity(site: Site, who: Who, first: date | None, last: date | None) -> PersonRecord:
    """Set the dates outside which no door admits someone. An end may be a `datetime`.

    An end that one of their own rules or limits shares is one visit's, and moves there too.
    """
    dates = checked(Schedule.between(first, last))
    with site.transaction():
        person = site.person(who)
        changed = replace(
            with_dates(person, dates),
            doors={door: _following(s, person.dates, dates) for door, s in person.doors.items()},
            limits={door: _following(s, person.dates, dates) for door, s in person.limits.items()},
        )
        return save_change(site, changed, f"made valid {describe(dates)}")


def set_reflex_waived(site: Site, who: Who, waived: bool) -> PersonRecord:
    """Excuse someone whose pupils do not react to light from that check, at every door."""
    with site.transaction():
        change = "pupil's reflex waived" if waived else "waiver of the pupil's reflex ended"
        return save_change(site, replace(site.person(who), reflex_waived=waived), change)


def save_change(site: Site, person: PersonRecord, change: str) -> PersonRecord:
    """The history gets no line for a record that is as it was."""
    return person if person == site.person(person.id) else site.save_person(person, change)


def with_dates(person: PersonRecord, dates: Schedule) -> PersonRecord:
    return replace(
        person,
        first_day=dates.first_day,
        last_day=dates.last_day,
        start_minute=dates.start_minute,
        end_minute=dates.end_minute,
    )


def without_rules(person: PersonRecord, door: str) -> PersonRecord:
    return replace(
        person,
        doors=_omitting(person.doors, door),
        barred=_excluding(person.barred, door),
        lapsed=_excluding(person.lapsed, door),
        limits=_omitting(person.limits, door),
        extensions=_omitting(person.extensions, door),
    )


def without_extension(person: PersonRecord, door: str, group: str) -> PersonRecord:
    others = _omitting(person.extensions, door)
    kept = _omitting(person.extensions.get(door, {}), group)
    return replace(person, extensions=others | {door: kept} if kept else others)


def after_losing(person: PersonRecord, door: str, rule: Schedule) -> PersonRecord:
    """A limited rule that is taken away must not leave its holder to the door's "everyone"."""
    return replace(person, lapsed=_including(person.lapsed, door)) if rule.time_limited else person


def _own_rule_removed(site: Site, person: PersonRecord, name: str) -> PersonRecord:
    policy = DoorPolicy(site, site.door(name))
    door = policy.door.name
    own = person.doors.get(door)
    person = replace(
        person, doors=_omitting(person.doors, door), extensions=_omitting(person.extensions, door)
    )
    if own is None:
        return person
    if any(_wider(rule, own) for rule in policy.group_rules(person).values()):
        person = replace(person, limits=person.limits | {door: own})
    return after_losing(person, door, own)


def _wider(rule: Schedule, other: Schedule) -> bool:
    on_holidays = bool(other.hours and not rule.hours)
    return on_holidays or bool(beyond(stretches([rule]), stretches([other]), 0))


def _following(rule: Schedule, old: Schedule, new: Schedule) -> Schedule:
    first = new.first if new.first and old.first and rule.first == old.first else rule.first
    last = new.last if new.last and old.last and rule.last == old.last else rule.last
    moved = Schedule.between(first, last, rule.hours)
    return rule if is_empty(moved) else moved


def _omitting(values: Mapping[str, T], name: str) -> dict[str, T]:
    return {key: value for key, value in values.items() if key != name}


def _excluding(names: tuple[str, ...], name: str) -> tuple[str, ...]:
    return tuple(other for other in names if other != name)


def _including(names: tuple[str, ...], name: str) -> tuple[str, ...]:
    return names if name in names else (*names, name)
