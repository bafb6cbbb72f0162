"""Setting and removing one person's dates, own rules and bars.

Removing a rule never widens access. Where it could, a narrower own rule is left in its place.
"""

from datetime import date

from msgspec.structs import replace

from edge_iris.protocol.rules import Schedule
from edge_iris.site.access.rules import ALWAYS, DoorRules
from edge_iris.site.access.schedules import checked, describe, describe_own_rule
from edge_iris.site.access.time_sets import beyond, stretches
from edge_iris.site.records import OwnRule, PersonRecord
from edge_iris.site.site import Site, Who

# What a limited rule leaves behind, so that its holder does not become one of "everyone".
ONLY_THROUGH_GROUPS = OwnRule(through_groups=True)


def allow(site: Site, who: Who, door: str, schedule: Schedule = ALWAYS) -> PersonRecord:
    """Set someone's own rule for a door and lift any bar. A revocation or suspension stays."""
    with site.transaction():
        person = set_rule(site, who, door, OwnRule(checked(schedule)))
        return lift_bar(site, person.id, door)


def set_rule(site: Site, who: Who, door: str, rule: OwnRule) -> PersonRecord:
    """Set someone's own rule for a door. A bar stays over it."""
    with site.transaction():
        door = site.door(door).name
        checked(rule.schedule)
        change = f'allowed through "{door}" {describe_own_rule(rule)}'
        person = site.person(who)
        if not rule.through_groups:
            rule = replace(rule, not_everyone=_lost_a_limited_rule(person, door))
        return _save(site, with_rule(person, door, rule), change)


def disallow(site: Site, who: Who, door: str) -> PersonRecord:
    """Bar someone from a door. Their rules stay, and apply again once the bar is lifted."""
    with site.transaction():
        person, door = site.person(who), site.door(door).name
        barred = tuple(dict.fromkeys((*person.barred, door)))
        return _save(site, replace(person, barred=barred), f'barred from "{door}"')


def lift_bar(site: Site, who: Who, door: str) -> PersonRecord:
    with site.transaction():
        door = site.door(door).name
        return _save(site, without_bar(site.person(who), door), f'bar for "{door}" removed')


def drop_rule(site: Site, who: Who, door: str) -> PersonRecord:
    """Drop someone's own rule for a door, except for the limits that keep them out."""
    with site.transaction():
        person, door_rules = site.person(who), DoorRules(site, site.door(door))
        door, left = door_rules.door.name, _left_after_dropping(person, door_rules)
        change = f'own rule for "{door}" removed'
        if left:
            change += f", which leaves: {describe_own_rule(left)}"
        return _save(site, with_rule(person, door, left), change)


def clear_rule(site: Site, who: Who, door: str) -> PersonRecord:
    """Drop both someone's own rule and their bar for a door. The rule's limits go on holding."""
    with site.transaction():
        return lift_bar(site, drop_rule(site, who, door).id, door)


def lift_limits(site: Site, who: Who, door: str) -> PersonRecord:
    """Remove someone's bar and own rule for a door, even if that widens their access."""
    with site.transaction():
        door = site.door(door).name
        changed = with_rule(without_bar(site.person(who), door), door, None)
        return _save(site, changed, f'own rule and limits for "{door}" lifted')


def set_validity(site: Site, who: Who, first: date | None, last: date | None) -> PersonRecord:
    """Set the dates outside which no door admits someone. An end may be a `datetime`."""
    dates = checked(Schedule.between(first, last))
    with site.transaction():
        changed = replace(
            site.person(who),
            first_day=dates.first_day,
            last_day=dates.last_day,
            start_minute=dates.start_minute,
            end_minute=dates.end_minute,
        )
        return _save(site, changed, f"made valid {describe(dates)}")


def set_reflex_waived(site: Site, who: Who, waived: bool) -> PersonRecord:
    """Excuse someone whose pupils do not react to light from that check, at every door."""
    with site.transaction():
        change = "pupil's reflex waived" if waived else "waiver of the pupil's reflex ended"
        return _save(site, replace(site.person(who), reflex_waived=waived), change)


def with_rule(person: PersonRecord, door: str, rule: OwnRule | None) -> PersonRecord:
    others = {name: other for name, other in person.own_rules.items() if name != door}
    return replace(person, own_rules=others | {door: rule} if rule else others)


def without_bar(person: PersonRecord, door: str) -> PersonRecord:
    return replace(person, barred=tuple(name for name in person.barred if name != door))


def _save(site: Site, person: PersonRecord, change: str) -> PersonRecord:
    """If nothing has changed, the history gets no line."""
    return person if person == site.person(person.id) else site.save_person(person, change)


def _lost_a_limited_rule(person: PersonRecord, door: str) -> bool:
    """Whether a limited rule at this door was removed or barred. A new rule does not undo that."""
    own = person.own_rules.get(door, OwnRule())
    barred = door in person.barred and own.schedule.time_limited
    return own.through_groups or own.not_everyone or barred


def _left_after_dropping(person: PersonRecord, door_rules: DoorRules) -> OwnRule | None:
    own = person.own_rules.get(door_rules.door.name)
    if own and own.through_groups:
        return replace(own, group_dates={})
    if own is None or not (own.schedule.time_limited or own.not_everyone):
        return None
    if any(_wider(rule, own.schedule) for rule in door_rules.group_rules(person).values()):
        return OwnRule(own.schedule, through_groups=True)
    return ONLY_THROUGH_GROUPS


def _wider(rule: Schedule, other: Schedule) -> bool:
    on_holidays = bool(other.hours and not rule.hours)
    return on_holidays or bool(beyond(stretches([rule]), stretches([other]), 0))
