"""Changing part of a rule. Whatever is not given stays: forgetting an end date must not lift it."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from edge_iris.errors import EdgeIrisError, Remedy, Step
from edge_iris.protocol.hours import format_hours, parse_hours
from edge_iris.protocol.rules import Schedule
from edge_iris.site.access.groups import allow_group
from edge_iris.site.access.own_rules import allow, save_change, set_validity, with_dates
from edge_iris.site.access.rules import ALWAYS, DoorPolicy, policies_of
from edge_iris.site.access.schedules import checked, describe, parse_end
from edge_iris.site.access.time_sets import end_of, start_of
from edge_iris.site.records import PersonRecord
from edge_iris.site.site import Site, Who


@dataclass(frozen=True, slots=True)
class Amendment:
    """Limits as they were typed. None keeps one; `afresh` drops all that are not given."""

    first: str | None = None
    last: str | None = None
    hours: str | None = None
    afresh: bool = False

    @property
    def dates_only(self) -> bool:
        return not self.afresh and self.hours is None and (self.first, self.last) != (None, None)

    def of(self, schedule: Schedule) -> Schedule:
        kept = ALWAYS if self.afresh else schedule
        return Schedule.between(
            kept.first if self.first is None else parse_end(self.first),
            kept.last if self.last is None else parse_end(self.last),
            kept.hours if self.hours is None else parse_hours(self.hours),
        )


def amend_validity(site: Site, who: Who, amendment: Amendment) -> PersonRecord:
    with site.transaction():
        dates = amendment.of(site.person(who).dates)
        return set_validity(site, who, dates.first, dates.last)


def amend_group_rule(site: Site, name: str, door: str, amendment: Amendment) -> None:
    with site.transaction():
        before = site.group(name).doors.get(site.door(door).name, ALWAYS)
        allow_group(site, name, door, amendment.of(before))


def amend_rule(site: Site, who: Who, door: str, amendment: Amendment) -> PersonRecord:
    """Allow someone through a door, or change when they may pass it."""
    with site.transaction():
        person, policy = site.person(who), DoorPolicy(site, site.door(door))
        door, rule = policy.door.name, policy.rule(person)
        by_groups = bool(rule and door not in person.doors and policy.group_rules(person))
        if by_groups and amendment.dates_only:
            changed = _with_dates_for_groups(site, person, policy, amendment)
        else:
            schedules = {amendment.of(each) for each in (rule.schedules if rule else [ALWAYS])}
            if len(schedules) > 1:
                raise EdgeIrisError(
                    f'{site.label(person)}\'s groups give them different times at "{door}".',
                    Remedy(Step.OWN_RULE, site.label(person)),
                )
            changed = allow(site, person.id, door, schedules.pop())
        if rule and (now := policy.rule(changed)):
            return _visit_extended(site, changed, door, span(rule.schedules), span(now.schedules))
        return changed


def edit_rule(site: Site, who: Who, door: str, form: Amendment) -> PersonRecord:
    """`amend_rule` for a form that was filled with the `span` of their rule.

    Only the limits that were edited count, so that the others stay each group's own.
    """
    with site.transaction():
        person = site.person(who)
        rule = DoorPolicy(site, site.door(door)).rule(person)
        if rule is None or form.afresh:
            return amend_rule(site, who, door, form)
        shown = span(rule.schedules)
        typed = form.of(shown)
        edits = Amendment(
            None if typed.first == shown.first else form.first,
            None if typed.last == shown.last else form.last,
            None if typed.hours == parse_hours(format_hours(shown.hours)) else form.hours,
        )
        return person if edits == Amendment() else amend_rule(site, who, door, edits)


def span(schedules: Sequence[Schedule]) -> Schedule:
    """The earliest start, the latest end and all the hours of these."""
    hours = {window for each in schedules for window in each.hours}
    return Schedule.between(
        min(schedules, key=start_of).first,
        max(schedules, key=end_of).last,
        tuple(sorted(hours)) if all(each.hours for each in schedules) else (),
    )


def _with_dates_for_groups(
    site: Site, person: PersonRecord, policy: DoorPolicy, amendment: Amendment
) -> PersonRecord:
    """Their access stays that of their groups, with each group's hours, and ends with them."""
    door, rules = policy.door.name, policy.group_rules(person)
    whole = span(list(rules.values()))
    asked = amendment.of(whole)
    limit = checked(amendment.of(person.limits.get(door, ALWAYS)))
    checked(asked)
    extended = dict(person.extensions.get(door, {}))
    for name, rule in rules.items():
        earlier = start_of(asked) < start_of(rule) == start_of(whole)
        later = end_of(asked) > end_of(rule) == end_of(whole)
        if earlier or later:
            extended[name] = Schedule.between(
                (asked if earlier else rule).first, (asked if later else rule).last
            )
    limits = {name: s for name, s in (person.limits | {door: limit}).items() if s.time_limited}
    extensions = person.extensions | {door: extended} if extended else person.extensions
    change = f'allowed through "{door}" by their groups {describe(replace(asked, hours=()))}'
    return save_change(site, replace(person, limits=limits, extensions=extensions), change)


def _visit_extended(
    site: Site, person: PersonRecord, door: str, old: Schedule, new: Schedule
) -> PersonRecord:
    """An end that the person's dates shared moves out with the rule's, if no other door gains."""
    dates = person.dates
    earlier = new.first and dates.first == old.first and start_of(new) < start_of(dates)
    later = new.last and dates.last == old.last and end_of(new) > end_of(dates)
    dates = Schedule.between((new if earlier else dates).first, (new if later else dates).last)
    changed = with_dates(person, dates)
    others = (policy for policy in policies_of(site) if policy.door.name != door)
    if changed == person or any(each.access(changed) != each.access(person) for each in others):
        return person
    return site.save_person(changed, f"made valid {describe(dates)}")
