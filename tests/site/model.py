"""Who may pass, by the manual alone. It shares no code with the site, and tries each moment."""

from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta

DOORS = ("front", "lab")
MONDAY = date(2071, 6, 1)
DAYS = [MONDAY + timedelta(days=number) for number in range(3)]
ENDS = [None, date(2020, 1, 1), *DAYS, datetime.combine(DAYS[1], time(15))]
HOURS = {
    None: lambda at: True,
    "Mon-Fri 08:00-18:00": lambda at: at.weekday() < 5 and 8 <= at.hour < 18,
    "Tue 16:00-24:00": lambda at: at.weekday() == 1 and at.hour >= 16,
}
# A moment in each stretch that ENDS and HOURS can tell apart.
MOMENTS = [
    datetime.combine(MONDAY + timedelta(days=days), time(hour, 30))
    for days in (-6, 0, 1, 2, 8)
    for hour in ((3, 9, 15, 17, 21) if days % 7 == 1 else (9, 21))
]


def start_of(first):
    if isinstance(first, datetime):
        return first
    return datetime.combine(first, time()) if first else datetime.min


def end_of(last):
    if isinstance(last, datetime):
        return last
    return datetime.combine(last + timedelta(days=1), time()) if last else datetime.max


@dataclass(frozen=True)
class Limits:
    first: date | None = None
    last: date | None = None
    hours: str | None = None

    def hold(self, at, holidays):
        if self.hours and at.date() in holidays:
            return False
        return start_of(self.first) <= at < end_of(self.last) and HOURS[self.hours](at)

    def exceed(self, other):
        """Whether these admit at some time, or on some holiday, when the other does not."""
        cases = ((at, holidays) for at in MOMENTS for holidays in ([], [at.date()]))
        return any(self.hold(*case) and not other.hold(*case) for case in cases)


@dataclass
class Own:
    """An own rule. With `needs_group`, it only limits what their groups give."""

    limits: Limits = Limits()
    needs_group: bool = False
    later_ends: dict = field(default_factory=dict)  # By group: a later end than the group's.
    not_everyone: bool = False


@dataclass
class Member:
    """All that a person's page shows."""

    status: str = "active"
    last: date | None = None
    groups: set = field(default_factory=set)
    own: dict = field(default_factory=dict)
    barred: set = field(default_factory=set)


@dataclass
class Model:
    people: dict = field(default_factory=dict)
    groups: dict = field(default_factory=dict)  # By name: Limits by door.
    everyone: set = field(default_factory=set)
    locked: set = field(default_factory=set)
    all_locked: bool = False
    holidays: set = field(default_factory=set)
    erased: set = field(default_factory=set)

    def passes(self, door):
        """Every (name, moment) at which this door is to unlock."""
        return {
            (name, at)
            for name, person in self.people.items()
            if person.status == "active" and door not in self.locked | person.barred
            for rule, bound in self._ways(person, door)
            for at in MOMENTS
            if all(each.hold(at, self.holidays) for each in (rule, bound, Limits(last=person.last)))
        }

    def allow(self, name, door, limits):
        person = self.people[name]
        old = person.own.get(door, Own())
        lost = old.needs_group or (door in person.barred and old.limits != Limits())
        person.own[door] = Own(limits, not_everyone=lost or old.not_everyone)
        person.barred.discard(door)

    def allow_until(self, name, door, last):
        """Only the end is given, so all else stays."""
        person = self.people[name]
        groups, ways = self._group_rules(person, door), self._ways(person, door)
        own = person.own.get(door, Own(needs_group=True))
        if ways and groups and own.needs_group:
            latest = max(end_of(rule.last) for rule in groups.values())
            for group, rule in groups.items():
                if end_of(last) > end_of(rule.last) == latest:
                    own.later_ends[group] = last
            person.own[door] = replace(own, limits=replace(own.limits, last=last))
            person.barred.discard(door)
        else:
            self.allow(name, door, replace(ways[0][0] if ways else Limits(), last=last))

    def set_last(self, name, last):
        self.people[name].last = last

    def bar(self, name, door):
        self.people[name].barred.add(door)

    def lift_bar(self, name, door):
        self.people[name].barred.discard(door)

    def clear_rule(self, name, door):
        person = self.people[name]
        own = person.own.get(door)
        person.barred.discard(door)
        if own and own.needs_group:
            own.later_ends.clear()
        elif own == Own():
            del person.own[door]
        elif own:
            wider = any(r.exceed(own.limits) for r in self._group_rules(person, door).values())
            person.own[door] = Own(own.limits if wider else Limits(), needs_group=True)

    def lift(self, name, door):
        self.people[name].own.pop(door, None)
        self.people[name].barred.discard(door)

    def set_groups(self, name, groups):
        person = self.people[name]
        for group in person.groups - groups:
            for door in self.groups[group]:
                self._lose(person, group, door)
        person.groups = groups

    def set_group_rule(self, group, door, limits):
        """None drops it."""
        old = self.groups[group].get(door)
        for person in self.people.values():
            if old and group in person.groups and not limits:
                self._lose(person, group, door)
            elif old and limits and (old.first, old.last) != (limits.first, limits.last):
                person.own.get(door, Own()).later_ends.pop(group, None)
        others = {name: rule for name, rule in self.groups[group].items() if name != door}
        self.groups[group] = others | {door: limits} if limits else others

    def lock_down(self, named, on):
        doors = named or set(DOORS)
        self.locked = self.locked | doors if on else self.locked - doors
        self.all_locked = self.all_locked if named else on

    def pair_anew(self, door):
        for group in self.groups:
            self.set_group_rule(group, door, None)
        for name in self.people:
            self.lift(name, door)
        self.everyone.discard(door)
        self.lock_down({door}, self.all_locked)

    def _ways(self, person, door):
        """Pairs of limits. Any one pair, both of which hold, lets the person in."""
        rules = list(self._group_rules(person, door).values())
        own = person.own.get(door)
        if own is None:
            return [(rule, Limits()) for rule in rules or [Limits()] * (door in self.everyone)]
        return (
            [(rule, own.limits) for rule in rules] if own.needs_group else [(own.limits, Limits())]
        )

    def _group_rules(self, person, door):
        later_ends = person.own.get(door, Own()).later_ends
        return {
            group: replace(rule, last=later_ends.get(group, rule.last))
            for group in person.groups
            if (rule := self.groups[group].get(door))
        }

    def _lose(self, person, group, door):
        person.own.get(door, Own()).later_ends.pop(group, None)
        if self.groups[group][door] != Limits():
            person.own.setdefault(door, Own(needs_group=True)).not_everyone = True
