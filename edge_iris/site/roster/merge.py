"""Brings one person into line with their rows of a roster, through the site's own operations."""

from collections.abc import Iterator, Sequence, Set

from edge_iris.bundle.rules import Schedule
from edge_iris.site import access, allowing, people
from edge_iris.site.groups import set_groups
from edge_iris.site.marks import was_erased
from edge_iris.site.records import PersonRecord, PersonStatus
from edge_iris.site.roster.columns import Column
from edge_iris.site.roster.entries import Line
from edge_iris.site.roster.questions import RosterError
from edge_iris.site.site import Site


def merge_person(site: Site, lines: Sequence[Line], columns: Set[Column]) -> list[str]:
    """Returns what the rows ask for in vain: an old roster must not let anyone back in."""
    name = lines[0].name
    if was_erased(site, name):
        return [f"{name} was erased, and is not added again."]
    person = site.find_person(name) or people.add_person(site, name)
    if Column.GROUPS in columns:
        set_groups(site, person.id, [group for line in lines for group in line.groups])
    if general := next((line for line in lines if len(lines) == 1 or not line.doors), None):
        dates = _filled(general.schedule, Schedule(person.first_day, person.last_day), columns)
        allowing.set_validity(site, person.id, dates.first_day, dates.last_day)
    _merge_doors(site, person, lines, columns)
    return [*_merge_consent(site, person, lines), *_merge_status(site, person, lines)]


def _filled(given: Schedule, held: Schedule, columns: Set[Column]) -> Schedule:
    """A column that the roster lacks leaves the site's value as it is."""
    return Schedule(
        (given if Column.FROM in columns else held).first_day,
        (given if Column.UNTIL in columns else held).last_day,
        (given if Column.HOURS in columns else held).hours,
    )


def _merge_doors(
    site: Site, person: PersonRecord, lines: Sequence[Line], columns: Set[Column]
) -> None:
    allowed = {site.door(door).name: line for line in lines for door in line.doors}
    barred = {site.door(door).name for line in lines for door in line.barred}
    if both := barred & allowed.keys():
        raise RosterError(f'{person.name} is both allowed through and barred from "{min(both)}".')
    for door, line in allowed.items():
        given = line.schedule if len(lines) > 1 else Schedule(hours=line.schedule.hours)
        held = person.doors.get(door, access.ALWAYS)
        allowing.allow(site, person.id, door, _filled(given, held, columns))
    governed = [
        *(person.doors if Column.DOORS in columns else ()),
        *(person.barred if Column.BARRED in columns else ()),
    ]
    for door in governed:
        if door not in allowed and door not in barred:
            allowing.clear_rule(site, person.id, door)
    for door in sorted(barred):
        allowing.disallow(site, person.id, door)


def _merge_consent(site: Site, person: PersonRecord, lines: Sequence[Line]) -> Iterator[str]:
    day = next((line.consent for line in lines if line.consent), None)
    withdrawn = person.consent_withdrawn_on
    if day and withdrawn and day <= withdrawn:
        yield f"{person.name} has withdrawn consent since the roster's date, which is not recorded."
    elif day:
        people.record_consent(site, person.id, day)


def _merge_status(site: Site, person: PersonRecord, lines: Sequence[Line]) -> Iterator[str]:
    status = next((line.status for line in lines if line.status), person.status)
    if status == person.status:
        return
    if status == PersonStatus.REVOKED:
        people.revoke(site, person.id)
    elif person.status == PersonStatus.ACTIVE:
        people.suspend(site, person.id)
    else:
        yield f"{person.name} stays {person.status}. A roster never lets anyone back in."
