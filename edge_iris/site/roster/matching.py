"""Which of the site's people a roster's rows are about."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from edge_iris.protocol.names import name_key
from edge_iris.site.people.search import likeness
from edge_iris.site.records import PersonRecord
from edge_iris.site.roster.entries import Problems
from edge_iris.site.roster.lines import Line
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
    stamped = _by_stamp(site, people)
    renamed = {name_key(old): person for person in site.people() for old in person.former_names}
    taken = {subject.person.id: row for row, subject in stamped.items() if subject.person}
    numbered_here = {n for n, row in taken.items() if stamped[row].lines[0].staff_number}
    subjects = []
    for lines in people:
        line = lines[0]
        with problems.in_row(line.row):
            subject = stamped.get(line.row)
            subject = subject or Subject(lines, _meant(site, line, renamed, numbered_here))
            if (
                subject.person
                and (row := taken.setdefault(subject.person.id, line.row)) != line.row
            ):
                raise RosterError(
                    f"This row and row {row} could both be {site.label(subject.person)}. Give all "
                    "of a person's rows one name and staff number or, if they are two people, "
                    "first give the one on the site their staff number."
                )
            subjects.append(subject)
    # Those on the site go first: a new namesake needs them to have their number already.
    return sorted(subjects, key=lambda subject: subject.person is None)


def _by_stamp(site: Site, people: Sequence[Sequence[Line]]) -> dict[int, Subject]:
    """By first row. A row that was copied or typed over for someone else keeps its old stamp."""
    found: dict[int, Subject] = {}
    for lines in people:
        for stamp in {line.stamp for line in lines}:
            person = site.find_person(stamped_id(site, stamp) or 0)
            if person is None or not _has_been_called(person, lines[0].name):
                continue
            if person.id not in found or _number_as_exported(lines[0], person, stamp):
                found[person.id] = Subject(lines, person, stamp)
    return {subject.lines[0].row: subject for subject in found.values()}


def _number_as_exported(line: Line, person: PersonRecord, stamp: str) -> bool:
    given = replace(PersonTerms.of(person), staff_number=line.staff_number)
    return given.hashes()["staff_number"] == stamped_hashes(stamp).get("staff_number")


def _meant(
    site: Site, line: Line, renamed: dict[str, PersonRecord], numbered_here: set[int]
) -> PersonRecord | None:
    if line.staff_number and (numbered := site.numbered(line.staff_number)):
        shared = set(likeness(line.name).split()) & set(likeness(numbered.name).split())
        if not shared and not _has_been_called(numbered, line.name):
            raise RosterError(
                f'The staff number {line.staff_number} belongs to "{numbered.name}", not to '
                f'"{line.name}". Correct the number or, if this is one person, rename them first.'
            )
        return numbered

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


def _has_been_called(person: PersonRecord, name: str) -> bool:
    return name_key(name) in map(name_key, (person.name, *person.former_names))
