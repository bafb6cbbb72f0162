"""Whom each exported bundle admits, so that the site can tell whom a door may still let in.

Each export has a row, which names people by id only. A door that may hold one bundle may also hold
any later one, so a row need keep only what differs from the next. The last row is complete.
Rows from before a change of the door's key are kept under the negative of their serial.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from edge_iris.protocol.card_number import Card
from edge_iris.protocol.rules import Schedule
from edge_iris.site.access.gains_and_losses import AccessChange, Times, compare_door
from edge_iris.site.access.who_may_pass import AccessList, Credentials, access_list_of
from edge_iris.site.doors.clocks import earliest_door_time
from edge_iris.site.doors.copies import forget_foreign_rosters
from edge_iris.site.records import DoorRecord
from edge_iris.site.site import Site
from edge_iris.site.store import exported as rows

_UNDER_FORMER_KEY = 0  # The row for all bundles under a door's former keys.
_ANY_TIME = (Schedule(),)


class _Member(Struct, frozen=True, array_like=True, gc=False):
    id: int
    eyes: tuple[int, ...] = ()
    reflex_waived: bool = False
    card: Card | None = None


class _Contents(Struct, frozen=True, omit_defaults=True):
    """Unless it is `complete`, `absent` has those whom only the next bundle holds, if known."""

    time_zone: str
    groups: list[tuple[Times, list[_Member]]]
    holidays: tuple[date, ...] = ()
    lockdown: bool = False
    complete: bool = False
    absent: tuple[int, ...] | None = None


@dataclass(frozen=True, slots=True)
class Undelivered:
    """`closure` is a lockdown or a holiday, which also ends the open hours of an empty door."""

    losses: list[AccessChange]
    closure: bool


def record_export(site: Site, door: DoorRecord, serial: int, access_list: AccessList) -> None:
    """Adds the new bundle's row, and trims the previous row to what differs from it."""
    if last := rows.last_bundle(site.database, door.id):
        _save(
            site, door, last[0], [_trimmed(each, access_list) for each in _open(site, door, *last)]
        )
    groups: dict[Times, list[_Member]] = defaultdict(list)
    for number, holder in access_list.people.items():
        groups[access_list.times[number]].append(_member(number, holder))
    contents = _Contents(
        access_list.time_zone, list(groups.items()), access_list.holidays, access_list.lockdown
    )
    _save(site, door, serial, [replace(contents, complete=True)])


def exported_lists(
    site: Site, door: DoorRecord, serials: Collection[int]
) -> Iterator[tuple[int, AccessList, bool]]:
    """Rebuilds these bundles' lists, newest first: (serial, list, whether it is exact).

    A list that is not exact may hold too many people. Each is valid only until the next is given.
    """
    oldest, rebuilt, exact = min(serials, default=0), AccessList(door.name, door.time_zone), True
    for serial, record in rows.newest_first(site.database, door.id, oldest) if serials else ():
        row = _open(site, door, serial, record)
        exact = exact and bool(row)
        for contents in row:
            if contents.complete or not _same_terms(contents, rebuilt):
                terms = contents.holidays, contents.lockdown
                rebuilt, exact = AccessList(door.name, contents.time_zone, {}, {}, *terms), True
            elif contents.absent is None and rebuilt.people:
                exact = False
            for number in contents.absent or ():
                rebuilt.people.pop(number, None)
            for times, members in contents.groups:
                for member in members:
                    rebuilt.people[member.id], rebuilt.times[member.id] = _holder(member), times
        if abs(serial) in serials:
            yield abs(serial), rebuilt, exact and abs(serial) > door.unlisted_through


def holds_unknown_bundle(site: Site, door: DoorRecord) -> bool:
    """Whether the door holds, or is about to get, a bundle that this copy did not export."""
    serials = (receipt.stamp.lowest_serial for receipt in door.receipts)
    return bool(door.foreign_serial) or any(
        serial > door.unlisted_through and not rows.has_bundle(site.database, door.id, serial)
        for serial in serials
    )


def confirmed_lockdown(site: Site, door: DoorRecord) -> bool:
    """Whether the bundle that the door last confirmed locks it down."""
    if (serial := door.confirmed_serial) is None or holds_unknown_bundle(site, door):
        return False
    own = (row for row in rows.bundles_from(site.database, door.id, serial) if row[0] == serial)
    return any(each.lockdown for row in own for each in _open(site, door, *row))


def undelivered(site: Site, door: DoorRecord, *, last_is_current: bool) -> Undelivered:
    """What some bundle that the door may hold allows, and its next one would not."""
    now, since = access_list_of(site, door.name), earliest_door_time(door)
    losses, closure = list[AccessChange](), False
    for contents in _may_hold(site, door, skip=door.serial if last_is_current else None):
        new_holidays = set(now.holidays).difference(contents.holidays)
        closure |= now.lockdown > contents.lockdown or bool(new_holidays)
        people, times = {}, {}
        for schedules, members in _beyond(contents, now).groups:
            for member in members:
                people[member.id] = _holder(member)
                times[member.id] = schedules
        then = AccessList(
            door.name, contents.time_zone, people, times, contents.holidays, contents.lockdown
        )
        present = people.keys() & now.people.keys()
        of_these = replace(now, people={number: now.people[number] for number in present})
        losses += compare_door(then, of_these, since).losses
    return Undelivered(losses, closure)


def carry_over(site: Site, door: DoorRecord) -> None:
    """Call this before a door's key changes. The door keeps its bundle until it gets a new one."""
    held = _may_hold(site, door)
    for place, (serial, record) in enumerate(
        reversed(rows.bundles_from(site.database, door.id, 1))
    ):
        row = _open(site, door, serial, record)
        _save(
            site,
            door,
            -serial,
            [replace(each, complete=each.complete or not place) for each in row],
        )
    rows.delete_bundles(site.database, door.id)
    _save(site, door, _UNDER_FORMER_KEY, held)


def forget(site: Site, people: Collection[int]) -> None:
    """Drops erased people's eyes, cards and times. Their ids stay, for the warnings about doors."""
    forget_foreign_rosters(site)
    for door in (*site.doors(), *site.settings.removed_doors.values()):
        for serial, record in rows.newest_first(site.database, door.id, _UNDER_FORMER_KEY):
            before = _open(site, door, serial, record)
            if (after := [_blanked(contents, people) for contents in before]) != before:
                _save(site, door, serial, after)


def _may_hold(site: Site, door: DoorRecord, skip: int | None = None) -> list[_Contents]:
    """The bundle of each receipt that may be the door's latest, and every bundle exported since."""
    serials = (max(1, receipt.stamp.lowest_serial) for receipt in door.receipts)
    found = rows.bundles_from(site.database, door.id, min(serials, default=_UNDER_FORMER_KEY))
    held = [each for row in found if row[0] != skip for each in _open(site, door, *row)]
    if holds_unknown_bundle(site, door):
        anyone = [_Member(person.id) for person in site.people()]
        held.append(_Contents(door.time_zone, [(_ANY_TIME, anyone)]))
    return held


def _trimmed(contents: _Contents, following: AccessList) -> _Contents:
    if not _same_terms(contents, following):
        return contents
    present = {member.id for _, members in contents.groups for member in members}
    absent = tuple(following.people.keys() - present)
    return replace(_beyond(contents, following), complete=False, absent=absent)


def _beyond(contents: _Contents, access_list: AccessList) -> _Contents:
    """`contents` without the people whose access is the same in `access_list`."""
    if not _same_terms(contents, access_list):
        return contents
    holders, times_of, groups = access_list.people, access_list.times, []
    for times, members in contents.groups:
        differing = [
            member
            for member in members
            if times_of.get(member.id) != times or _member(member.id, holders[member.id]) != member
        ]
        if differing:
            groups.append((times, differing))
    return replace(contents, groups=groups)


def _same_terms(contents: _Contents, access_list: AccessList) -> bool:
    terms = access_list.time_zone, access_list.holidays, access_list.lockdown
    return (contents.time_zone, contents.holidays, contents.lockdown) == terms


def _holder(member: _Member) -> Credentials:
    return Credentials("", (), member.eyes, member.reflex_waived, member.card)


def _member(number: int, holder: Credentials) -> _Member:
    return _Member(number, holder.eyes, holder.reflex_waived, holder.card)


def _blanked(contents: _Contents, people: Collection[int]) -> _Contents:
    erased = [_Member(m.id) for _, members in contents.groups for m in members if m.id in people]
    if not erased:
        return contents
    others = (
        (times, [m for m in members if m.id not in people]) for times, members in contents.groups
    )
    return replace(contents, groups=[*(group for group in others if group[1]), (_ANY_TIME, erased)])


def _open(site: Site, door: DoorRecord, serial: int, record: bytes) -> list[_Contents]:
    return site.decrypt(record, f"bundle {door.id} {serial}", list[_Contents])


def _save(site: Site, door: DoorRecord, serial: int, held: list[_Contents]) -> None:
    record = site.encrypt(held, f"bundle {door.id} {serial}")
    rows.put_bundle(site.database, door.id, serial, record)
