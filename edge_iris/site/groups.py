"""Groups: people who share their doors and hours."""

from collections.abc import Iterable

from msgspec.structs import replace

from edge_iris.bundle.names import clean_name, name_key
from edge_iris.errors import EdgeIrisError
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
        return site.save_person(replace(person, groups=groups), ", ".join(changes))


def join_group(site: Site, who: Who, name: str) -> PersonRecord:
    with site.transaction():
        return set_groups(site, who, (*site.person(who).groups, name))


def leave_group(site: Site, who: Who, name: str) -> PersonRecord:
    with site.transaction():
        return set_groups(site, who, set(site.person(who).groups) - {site.group(name).name})
