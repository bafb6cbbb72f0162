"""Changing part of a rule. Whatever is not given stays: forgetting an end date must not lift it."""

from collections.abc import Sequence
from dataclasses import dataclass

from edge_iris.errors import EdgeIrisError, Remedy, Step
from edge_iris.protocol.hours import format_hours, parse_hours
from edge_iris.protocol.rules import Schedule
from edge_iris.site.access.groups import allow_group
from edge_iris.site.access.own_rules import allow, lift_bar, set_rule, set_validity
from edge_iris.site.access.rules import ALWAYS, DoorRules
from edge_iris.site.access.schedules import checked, describe, is_empty, parse_end
from edge_iris.site.access.time_sets import end_of, period_within, start_of
from edge_iris.site.records import OwnRule, PersonRecord
from edge_iris.site.site import Site, Who


@dataclass(frozen=True, slots=True)
class RuleEdit:
    """Limits as they were typed. A limit that is None stays as it is, unless `afresh` is set."""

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


def edit_validity(site: Site, who: Who, edit: RuleEdit) -> PersonRecord:
    with site.transaction():
        dates = edit.of(site.person(who).dates)
        return set_validity(site, who, dates.first, dates.last)


def edit_group_rule(site: Site, name: str, door: str, edit: RuleEdit) -> None:
    with site.transaction():
        before = site.group(name).doors.get(site.door(door).name, ALWAYS)
        allow_group(site, name, door, edit.of(before))


def edit_rule(site: Site, who: Who, door: str, edit: RuleEdit) -> PersonRecord:
    """Allow someone through a door, lifting any bar, or change when they may pass it."""
    with site.transaction():
        person, door_rules = site.person(who), DoorRules(site, site.door(door))
        door, rule = door_rules.door.name, door_rules.rule(person)
        if edit.dates_only and passes_by_groups(door_rules, person):
            if own := _dates_over_groups(person, door_rules, edit):
                set_rule(site, person.id, door, own)
            return lift_bar(site, person.id, door)
        # Someone who is barred has no limits to keep, except those of their own rule.
        kept = rule if door in person.own_rules or door not in person.barred else None
        schedules = {edit.of(each) for each in (kept.schedules if kept else [ALWAYS])}
        if len(schedules) > 1:
            raise EdgeIrisError(
                f'{site.label(person)}\'s groups give them different times at "{door}".',
                Remedy(Step.OWN_RULE, site.label(person)),
            )
        return allow(site, person.id, door, schedules.pop())


def save_rule_form(
    site: Site, who: Who, door: str, form: RuleEdit, *, at_every_door: bool = False
) -> PersonRecord:
    """Save a form that was filled in from `shown_in_form`.

    Only the limits that were edited count, so that each group keeps its own. Dates outside the
    person's dates are refused, unless `at_every_door` lets those move too.
    """
    with site.transaction():
        person, door_rules = site.person(who), DoorRules(site, site.door(door))
        rule, shown = door_rules.rule(person), shown_in_form(door_rules, person)
        whole = span(rule.schedules) if rule else ALWAYS
        typed = checked(form.of(shown))
        first = form.first if typed.first != shown.first else None
        last = form.last if typed.last != shown.last else None
        hours = form.hours if typed.hours != parse_hours(format_hours(shown.hours)) else None
        if _outside(dates := person.dates, typed, first, last):
            if not at_every_door:
                raise EdgeIrisError(
                    f"Nothing was saved: {site.label(person)} is valid only {describe(dates)}, at "
                    "every door. Keep within those dates, or change them too."
                )
            moved = RuleEdit(first if dates.first else None, last if dates.last else None)
            edit_validity(site, person.id, moved)
            # Where their dates now set the limit, the rule changes only if it would cut them short.
            first = None if dates.first and start_of(typed) >= start_of(whole) else first
            last = None if dates.last and end_of(typed) <= end_of(whole) else last
        edits = RuleEdit(first, last, hours)
        if rule is None or form.afresh:
            return allow(site, person.id, door, edits.of(whole))
        if edits == RuleEdit():
            return lift_bar(site, person.id, door)
        return edit_rule(site, person.id, door, edits)


def shown_in_form(door_rules: DoorRules, person: PersonRecord) -> Schedule:
    """The times that a door's row shows: those of the rule, cut to the person's dates."""
    rule = door_rules.rule(person)
    whole = span(rule.schedules) if rule else ALWAYS
    both = period_within(whole, person.dates)
    return whole if is_empty(both) else both


def passes_by_groups(door_rules: DoorRules, person: PersonRecord) -> bool:
    rule = door_rules.rule(person)
    own = person.own_rules.get(door_rules.door.name)
    return bool(rule and (own is None or own.through_groups) and door_rules.group_rules(person))


def span(schedules: Sequence[Schedule]) -> Schedule:
    """The earliest start, the latest end and all the hours of these."""
    hours = {window for each in schedules for window in each.hours}
    return Schedule.between(
        min(schedules, key=start_of).first,
        max(schedules, key=end_of).last,
        tuple(sorted(hours)) if all(each.hours for each in schedules) else (),
    )


def _outside(dates: Schedule, typed: Schedule, first: str | None, last: str | None) -> bool:
    """Whether a date that was typed lies outside the person's dates, or leaves none of them."""
    early = bool(first and typed.first) and start_of(typed) < start_of(dates)
    late = bool(last and typed.last) and end_of(typed) > end_of(dates)
    edited = (first, last) != (None, None)
    return early or late or (edited and is_empty(period_within(typed, dates)))


def _dates_over_groups(
    person: PersonRecord, door_rules: DoorRules, edit: RuleEdit
) -> OwnRule | None:
    """An own rule that keeps each group's hours, or None if the groups' rules say it all.

    A date beyond all the groups' extends only those groups that reach furthest.
    """
    rules, own = door_rules.group_rules(person), person.own_rules.get(door_rules.door.name)
    whole = span(list(rules.values()))
    asked = checked(edit.of(whole))
    limit = edit.of(own.schedule if own else ALWAYS)
    extended = dict(own.group_dates) if own else {}
    for name, rule in rules.items():
        earlier = start_of(asked) < start_of(rule) == start_of(whole)
        later = end_of(asked) > end_of(rule) == end_of(whole)
        if earlier or later:
            extended[name] = Schedule.between(
                (asked if earlier else rule).first, (asked if later else rule).last
            )
    return OwnRule(limit, True, extended) if own or extended or limit.time_limited else None
