"""Rows that match nobody, people who match no row, and the leavers that a failure leaves in."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import date

from edge_iris.site.people.left_in import record_left_in, still_has_access
from edge_iris.site.people.search import resembling
from edge_iris.site.people.tombstones import was_erased
from edge_iris.site.records import PersonRecord, PersonStatus
from edge_iris.site.roster.entries import Problems
from edge_iris.site.roster.lookalikes import Lookalikes, digits_of
from edge_iris.site.roster.matching import Subject
from edge_iris.site.roster.questions import Leaver, RosterError
from edge_iris.site.site import Site
from edge_iris.text.lists import counted, listed

# A complete roster may leave out this share of the staff, or this many, without being doubted.
PLAUSIBLE_SHARE = 0.1
PLAUSIBLE_COUNT = 2


def check_new_rows(
    site: Site, subjects: Sequence[Subject], absent: Sequence[PersonRecord], problems: Problems
) -> Iterator[str]:
    """Refuses a leaver's row that may mean one of the `absent`, and yields notes on the others."""
    lookalikes = Lookalikes(p for p in absent if p.status != PersonStatus.REVOKED)
    absent_ids, in_vain, nameless = {person.id for person in absent}, [], []
    for lines in (subject.lines for subject in subjects if subject.person is None):
        name, number = lines[0].name, lines[0].staff_number
        called = name or f"staff number {number}"
        leaves = any(line.takes_access_away for line in lines)
        if leaves and not was_erased(site, name, number):
            if others := lookalikes.of(name, number):
                with problems.in_row(lines[0].row):
                    _refuse_near_miss(name, number, site.label(others[0]), others[0].staff_number)
            in_vain.append(called)
        elif not name:
            nameless.append(str(number))
        elif other := next((p for p in resembling(site, name) if p.id in absent_ids), None):
            yield (
                f'"{name}" is added as a new person. If this is "{site.label(other)}", use that '
                "spelling and their staff number, if they have one."
            )
    if nameless:
        yield f"Nobody has these staff numbers, and they have no name to add: {listed(nameless)}."
    if in_vain:
        yield (
            "These are new to the site, so their rows keep nobody out who is enrolled under "
            f"another spelling: {listed(in_vain)}."
        )


def check_doubles(
    site: Site, subjects: Sequence[Subject], absent: Sequence[PersonRecord], problems: Problems
) -> None:
    """An earlier import may have added a leaver's misspelt name as a second person, with no eyes.

    Their row would then revoke that record, and leave the enrolled one in.
    """
    enrolled = Lookalikes(p for p in absent if p.eyes and p.status == PersonStatus.ACTIVE)
    for subject in subjects:
        person, line = subject.person, subject.lines[0]
        if not person or person.eyes or subject.stamp:
            continue
        is_out = line.status not in (None, PersonStatus.ACTIVE)
        leaves = (is_out or line.leaving) and still_has_access(
            person, None if is_out else line.leaving
        )
        if leaves and (others := enrolled.of(person.name, person.staff_number)):
            with problems.in_row(line.row):
                other = site.label(others[0])
                raise RosterError(
                    f'"{site.label(person)}" has no eyes enrolled, but "{other}" has, and this '
                    f'would not keep them out. If they are one person, revoke "{other}". If they '
                    f'are two, add a row for "{other}" too.'
                )


def _refuse_near_miss(name: str, number: str | None, other: str, other_number: str | None) -> None:
    row = f'"{name}"' if name else "The row"
    row += f" with the staff number {number}" if number else ""
    theirs = f" and the staff number {other_number}" if other_number else ""
    raise RosterError(
        f'{row} is not on the site, so this would not keep "{other}" out. Use that spelling'
        f'{theirs} or, if this is someone else, add a row for "{other}" too.'
    )


def missing_staff(
    site: Site, absent: Sequence[PersonRecord], suspend_up_to: int | None
) -> list[PersonRecord]:
    """Those whom a roster of all the staff would suspend. A file cut short must not do that."""
    missing, staff = list(filter(_is_staff, absent)), sum(map(_is_staff, site.people()))
    plausible = min(max(PLAUSIBLE_COUNT, PLAUSIBLE_SHARE * staff), staff / 2)
    if len(missing) > (plausible if suspend_up_to is None else suspend_up_to):
        raise RosterError(
            f"Nothing was imported. The file lacks {len(missing):,} of the "
            f"{counted(staff, 'person')} with a staff number, so it may be cut short or filtered: "
            f"{listed([site.label(person) for person in missing])}. If they really are to be "
            f"suspended, add --suspend-up-to {len(missing)}."
        )
    return missing


@contextmanager
def remembering_leavers(site: Site) -> Iterator[None]:
    """If the import fails, the error and the site's status name the leavers who stay in."""
    try:
        yield
    except RosterError as error:
        left_in = _people_of(site, error.leavers.rows)
        left_in |= dict.fromkeys(_unlisted_staff(site, error.leavers.staff_numbers))
        if left_in:
            record_left_in(site, left_in)
            names = listed([site.label(site.person(person)) for person in left_in])
            warning = f"The file may list these as leavers, and they keep their access: {names}."
            error.args = (f"{error}\n{warning}",)
        raise


def _people_of(site: Site, leavers: Sequence[Leaver]) -> dict[int, date | None]:
    everybody, enrolled = Lookalikes(site.people()), Lookalikes(p for p in site.people() if p.eyes)
    found: dict[int, date | None] = {}
    # A long list is cut short, so those who should be out already go first.
    for leaver in sorted(leavers, key=lambda leaver: leaver.last_day or date.min):
        meant = site.named(leaver.name)
        if numbered := leaver.staff_number and site.numbered(leaver.staff_number):
            # If the name and the number are two people's, either may be the leaver.
            meant = [numbered] if numbered in meant else [numbered, *meant]
        if not any(person.eyes for person in meant):
            lookalikes = enrolled if meant else everybody
            meant = [*meant, *lookalikes.of(leaver.name, leaver.staff_number)]
        for person in meant:
            if still_has_access(person, leaver.last_day):
                found.setdefault(person.id, leaver.last_day)
    return found


def _unlisted_staff(site: Site, numbers: Collection[str]) -> list[int]:
    """A number that is nobody's may be someone's written otherwise, as E00417 is for 417."""
    holders = {number: site.numbered(number) for number in numbers}
    in_file = {person.id for person in holders.values() if person}
    otherwise = {digits_of(number) for number, person in holders.items() if not person} - {""}
    staff = filter(_is_staff, site.people() if numbers else ())
    return [
        p.id for p in staff if p.id not in in_file and digits_of(p.staff_number) not in otherwise
    ]


def _is_staff(person: PersonRecord) -> bool:
    return bool(person.staff_number) and person.status == PersonStatus.ACTIVE
