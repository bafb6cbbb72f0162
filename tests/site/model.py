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
BARRED = "barred"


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
class Member:
    status: str = "active"
    last: date | None = None
    groups: set = field(default_factory=set)
    own: dict = field(default_factory=dict)  # By door: Limits, or BARRED.
    bounds: dict = field(default_factory=dict)  # By door: Limits on what their groups give.
    extended: dict = field(default_factory=dict)  # By (door, group): a later end than the group's.
    not_everyone: set = field(default_factory=set)  # Doors at which they lost a limited rule.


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
            if person.status == "active" and door not in self.locked
            for rule, bound in self._ways(person, door)
            for at in MOMENTS
            if all(each.hold(at, self.holidays) for each in (rule, bound, Limits(last=person.last)))
        }

    def allow(self, name, door, limits):
        person = self.people[name]
        self._forget(person, door)
        person.own[door] = limits

    def allow_until(self, name, door, last):
        """Only the end is given, so all else stays."""
        person = self.people[name]
        was, groups = self._end(person, door), self._group_rules(person, door)
        ways = self._ways(person, door)
        if ways and groups and door not in person.own:
            latest = max(end_of(rule.last) for rule in groups.values())
            for group, rule in groups.items():
                if end_of(last) > end_of(rule.last) == latest:
                    person.extended[door, group] = last
            person.bounds[door] = replace(person.bounds.get(door, Limits()), last=last)
        else:
            rule, bound = ways[0] if ways else (Limits(), Limits())
            self.allow(name, door, replace(bound if rule == Limits() else rule, last=last))
        visit = person.last and last and was == end_of(person.last) < end_of(last)
        if visit and all(self._end(person, other) <= was for other in set(DOORS) - {door}):
            person.last = last

    def set_last(self, name, last):
        person = self.people[name]
        for rules in (person.own, person.bounds):
            for door, rule in rules.items():
                shared = last and person.last and rule != BARRED and rule.last == person.last
                if shared and start_of(rule.first) < end_of(last):
                    rules[door] = replace(rule, last=last)
        person.last = last

    def bar(self, name, door):
        self.clear_rule(name, door)
        self.people[name].own[door] = BARRED

    def clear_rule(self, name, door):
        person = self.people[name]
        own = person.own.pop(door, None)
        person.extended = {key: end for key, end in person.extended.items() if key[0] != door}
        if own not in (None, BARRED, Limits()):
            person.not_everyone.add(door)
            if any(rule.exceed(own) for rule in self._group_rules(person, door).values()):
                person.bounds[door] = own

    def lift(self, name, door):
        self._forget(self.people[name], door)
        self.people[name].not_everyone.discard(door)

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
                person.extended.pop((door, group), None)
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
        if own := person.own.get(door):
            return [] if own == BARRED else [(own, Limits())]
        rules = list(self._group_rules(person, door).values())
        if not rules and door in self.everyone - person.not_everyone:
            rules = [Limits()]
        return [(rule, person.bounds.get(door, Limits())) for rule in rules]

    def _end(self, person, door):
        ends = (min(end_of(each.last) for each in way) for way in self._ways(person, door))
        return max(ends, default=datetime.min)

    def _group_rules(self, person, door):
        return {
            group: replace(rule, last=person.extended.get((door, group), rule.last))
            for group in person.groups
            if (rule := self.groups[group].get(door))
        }

    def _forget(self, person, door):
        person.own.pop(door, None)
        person.bounds.pop(door, None)
        person.extended = {key: end for key, end in person.extended.items() if key[0] != door}

    def _lose(self, person, group, door):
        person.extended.pop((door, group), None)
        if self.groups[group][door] != Limits():
            person.not_everyone.add(door)
