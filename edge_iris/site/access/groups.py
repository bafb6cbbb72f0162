"""Groups: people who share their doors and hours. Leaving one never widens access."""

from collections.abc import Iterable

from msgspec.structs import replace

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.names import clean_name, name_key
from edge_iris.protocol.rules import Schedule
from edge_iris.site.access.own_rules import ONLY_THROUGH_GROUPS, with_rule, without_bar
from edge_iris.site.access.rules import ALWAYS
from edge_iris.site.access.schedules import checked, describe
from edge_iris.site.records import GroupRecord, PersonRecord
from edge_iris.site.site import Site, Who


def add_group(site: Site, name: str) -> GroupRecord:
    """The group of that name, made if it is new."""
    name = clean_name(name)
    if "," in name or ";" in name:
        raise EdgeIrisError(f'"{name}" cannot name a group: "," and ";" separate groups in lists.')
    with site.transaction():
        if name_key(name) not in site.settings.groups:
            site.save_group(GroupRecord(name))
            site.note(f'added the group "{name}"')
        return site.group(name)


def remove_group(site: Site, name: str) -> None:
    with site.transaction():
        group = site.group(name)
        for person in members(site, group.name):
            leave_group(site, person.id, group.name)
        others = {key: other for key, other in site.settings.groups.items() if other != group}
        site.save_settings(replace(site.settings, groups=others))
        site.note(f'removed the group "{group.name}"')


def members(site: Site, name: str) -> list[PersonRecord]:
    with site.reading():
        group = site.group(name)
        return [person for person in site.people() if group.name in person.groups]


def set_groups(site: Site, who: Who, names: Iterable[str]) -> PersonRecord:
    """Put someone in exactly these groups, making any that are new."""
    with site.transaction():
        person = site.person(who)
        groups = tuple(sorted({add_group(site, name).name for name in names}, key=name_key))
        changes = [f'joined "{name}"' for name in groups if name not in person.groups]
        changes += [f'left "{name}"' for name in person.groups if name not in groups]
        if not changes:
            return person
        for name in sorted(set(person.groups) - set(groups)):
            for door, rule in site.group(name).doors.items():
                person = _after_losing(person, door, name, rule)
        return site.save_person(replace(person, groups=groups), ", ".join(changes))


def join_group(site: Site, who: Who, name: str) -> PersonRecord:
    """The group must exist, so that a typing error does not make a new one."""
    with site.transaction():
        return set_groups(site, who, (*site.person(who).groups, site.group(name).name))


def leave_group(site: Site, who: Who, name: str) -> PersonRecord:
    with site.transaction():
        return set_groups(site, who, set(site.person(who).groups) - {site.group(name).name})


def allow_group(site: Site, name: str, door: str, schedule: Schedule = ALWAYS) -> None:
    """New dates hold for every member, even one whose own rule had extended the old dates."""
    with site.transaction():
        group, door = site.group(name), site.door(door).name
        before = group.doors.get(door)
        if before == checked(schedule):
            return
        site.save_group(replace(group, doors=group.doors | {door: schedule}))
        site.note(f'allowed the group "{group.name}" through "{door}" {describe(schedule)}')
        if before and (before.first, before.last) != (schedule.first, schedule.last):
            for person in members(site, name):
                if (changed := _without_group_dates(person, door, group.name)) != person:
                    site.save_person(
                        changed, f'the group "{group.name}" got new dates for "{door}"'
                    )


def disallow_group(site: Site, name: str, door: str) -> None:
    with site.transaction():
        group, door = site.group(name), site.door(door).name
        if door not in group.doors:
            return
        doors = {other: rule for other, rule in group.doors.items() if other != door}
        site.save_group(replace(group, doors=doors))
        site.note(f'removed the rule of the group "{group.name}" for "{door}"')
        for person in members(site, name):
            left = _after_losing(person, door, group.name, group.doors[door])
            site.save_person(left, f'the group "{group.name}" lost its rule for "{door}"')


def drop_rules_for(site: Site, door: str) -> None:
    """Remove every group's and person's rule for a door that is being removed."""
    with site.transaction():
        door = site.door(door).name
        for group in site.groups():
            disallow_group(site, group.name, door)
        for person in site.people():
            if (changed := with_rule(without_bar(person, door), door, None)) != person:
                # Only a loss of access is noted, since a note starts the retention period anew.
                own = person.own_rules.get(door)
                lost = own and not own.through_groups and door not in person.barred
                site.save_person(changed, f'own rule for "{door}" removed' if lost else None)


def _after_losing(person: PersonRecord, door: str, group: str, rule: Schedule) -> PersonRecord:
    """Losing a group's limited rule must not make someone one of the door's "everyone"."""
    own = person.own_rules.get(door)
    if rule.time_limited and not (own and own.through_groups):
        left = replace(own, not_everyone=True) if own else ONLY_THROUGH_GROUPS
        return with_rule(person, door, left)
    return _without_group_dates(person, door, group)


def _without_group_dates(person: PersonRecord, door: str, group: str) -> PersonRecord:
    own = person.own_rules.get(door)
    if own is None or group not in own.group_dates:
        return person
    others = {name: dates for name, dates in own.group_dates.items() if name != group}
    return with_rule(person, door, replace(own, group_dates=others))
