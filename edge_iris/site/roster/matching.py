"""Which of the site's people a roster's rows are about."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from edge_iris.protocol.names import name_key
from edge_iris.site.people.search import likeness, resembling
from edge_iris.site.records import PersonRecord
from edge_iris.site.roster.entries import Problems
from edge_iris.site.roster.lines import Line
from edge_iris.site.roster.lookalikes import digits_of
from edge_iris.site.roster.questions import RosterError
from edge_iris.site.roster.stamps import PersonTerms, stamped_hashes, stamped_id
from edge_iris.site.site import Site


@dataclass(frozen=True, slots=True)
class Subject:
    """`person` is None for someone new. `stamp` is set if the rows were exported for them."""

    lines: Sequence[Line]
    person: PersonRecord | None
    stamp: str = ""


def match_people(site: Site, people: Sequence[Sequence[Line]], problems: Problems) -> list[Subject]:
    """By an export's stamp, else by staff number, else by name."""
    stamped = _by_stamp(site, people, problems)
    renamed = {name_key(old): person for person in site.people() for old in person.former_names}
    taken = {each.person.id: each.lines[0].row for each in stamped if each.person}
    numbered_here = {s.person.id for s in stamped if s.person and s.lines[0].staff_number}
    settled = {line.row for subject in stamped for line in subject.lines}
    subjects = list(stamped)
    for lines in (lines for lines in people if lines[0].row not in settled):
        line = lines[0]
        with problems.in_row(line.row):
            person = _meant(site, line, renamed, numbered_here)
            if person and (row := taken.setdefault(person.id, line.row)) != line.row:
                raise RosterError(
                    f"This row and row {row} could both be {site.label(person)}. Give all "
                    "of a person's rows one name and staff number or, if they are two people, "
                    "first give the one on the site their staff number."
                )
            subjects.append(Subject(_as_known(lines, person) if person else lines, person))
    # Those on the site go first: a new namesake needs them to have their number already.
    return sorted(subjects, key=lambda subject: (subject.person is None, subject.lines[0].row))


def _as_known(lines: Sequence[Line], person: PersonRecord) -> list[Line]:
    """A file without names, or with its own way of writing staff numbers, changes neither."""
    name, number = lines[0].name or person.name, person.staff_number or lines[0].staff_number
    return [dataclasses.replace(line, name=name, staff_number=number) for line in lines]


def _by_stamp(site: Site, people: Sequence[Sequence[Line]], problems: Problems) -> list[Subject]:
    bearers: dict[int, list[Subject]] = defaultdict(list)
    for lines in people:
        for stamp in {line.stamp for line in lines}:
            if person := site.find_person(stamped_id(site, stamp) or 0):
                bearers[person.id].append(Subject(lines, person, stamp))
    found: dict[int, Subject] = {}
    for person_id, subjects in bearers.items():
        with problems.in_row(subjects[0].lines[0].row):
            if own := _own_rows(site, site.person(person_id), subjects):
                found[own.lines[0].row] = own
    return list(found.values())


def _own_rows(site: Site, person: PersonRecord, bearers: list[Subject]) -> Subject | None:
    """Of the rows that bear this person's stamp, those that are still about them.

    A row keeps its stamp when it is renamed, but also when it is copied or typed over for
    someone else.
    """
    same_number = [each for each in bearers if _number_as_exported(each, person)]
    if not bearers[0].lines[0].name:
        return next(
            (Subject(_as_known(s.lines, person), person, s.stamp) for s in same_number), None
        )
    named = [each for each in same_number + bearers if _has_been_called(person, each.lines[0].name)]
    if named and not all(line.door_only for line in named[0].lines):
        return named[0]
    renamed = [each for each in same_number if not site.named(each.lines[0].name)]
    renamed = [each for each in renamed if not _has_been_called(person, each.lines[0].name)]
    if not renamed:
        return named[0] if named else None
    new_name = renamed[0].lines[0].name
    if len(renamed) > 1 or not _share_a_word(new_name, person.name):
        raise RosterError(
            f'This row was exported for "{person.name}", and now says "{new_name}". If that is '
            'their new name, rename them first. If it is someone else, empty its "Export stamp".'
        )
    return Subject(
        [*renamed[0].lines, *(named[0].lines if named else ())], person, renamed[0].stamp
    )


def _number_as_exported(subject: Subject, person: PersonRecord) -> bool:
    given = replace(PersonTerms.of(person), staff_number=subject.lines[0].staff_number)
    return given.hashes()["staff_number"] == stamped_hashes(subject.stamp).get("staff_number")


def _meant(
    site: Site, line: Line, renamed: dict[str, PersonRecord], numbered_here: set[int]
) -> PersonRecord | None:
    if line.staff_number and (numbered := site.numbered(line.staff_number)):
        name = line.name or numbered.name
        if not _share_a_word(name, numbered.name) and not _has_been_called(numbered, name):
            raise RosterError(
                f'The staff number {line.staff_number} belongs to "{numbered.name}", not to '
                f'"{name}". Correct the number or, if this is one person, rename them first.'
            )
        return numbered
    if not line.name:
        return None
    if digits := digits_of(line.staff_number):
        alike = [p for p in resembling(site, line.name) if digits_of(p.staff_number) == digits]
        if len(alike) == 1:
            return alike[0]

    def could_be(person: PersonRecord) -> bool:
        return not (line.staff_number and (person.staff_number or person.id in numbered_here))

    named = [person for person in site.named(line.name) if could_be(person)]
    if len(named) > 1:
        labels = " or ".join(map(site.label, named))
        raise RosterError(f'"{line.name}" could be {labels}. Give the row their staff number.')
    former = renamed.get(name_key(line.name))
    if not named and former and could_be(former):
        raise RosterError(
            f'"{line.name}" is now called "{former.name}". Use that name or, if this is someone '
            "else, give both a staff number."
        )
    return named[0] if named else None


def _share_a_word(name: str, other: str) -> bool:
    return not set(likeness(name).split()).isdisjoint(likeness(other).split())


def _has_been_called(person: PersonRecord, name: str) -> bool:
    return name_key(name) in map(name_key, (person.name, *person.former_names))
