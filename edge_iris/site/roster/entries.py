"""Reads a roster file into what it says about each person. The site is not consulted."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.names import name_key, staff_key
from edge_iris.site.records import Meaning
from edge_iris.site.roster.cells import (
    footer_rows,
    identifying_places,
    place_columns,
)
from edge_iris.site.roster.columns import DATE_COLUMNS, Column
from edge_iris.site.roster.dates import settle_order
from edge_iris.site.roster.leavers import (
    ask_about_unused_columns,
    leavers_in,
    naming,
    tells_who_left,
)
from edge_iris.site.roster.lines import Cells, Line, cells_of, check_row, line_of
from edge_iris.site.roster.meanings import Glossary, meanings_in
from edge_iris.site.roster.questions import Answers, Leavers, Question, RosterError
from edge_iris.site.roster.table import RosterTable, Row, read_csv
from edge_iris.site.roster.workbook import read_workbook
from edge_iris.text.lists import listed

MAX_ROSTER_MB = 20
MAX_ROSTER_BYTES = MAX_ROSTER_MB * 10**6
MAX_GROUPS = 1_000
MAX_ROWS_A_PERSON = 100
MAX_PROBLEMS_SHOWN = 10

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True, slots=True)
class Roster:
    """`people` holds each person's rows: several if their doors have different rules.

    `meanings` are those that the answers gave, for the site to remember. `tells_who_left` is set
    if anyone with a row who is not among the `leavers` has stayed. `Answers` explains the last two
    fields.
    """

    headings: Row
    people: list[list[Line]]
    notes: list[str]
    meanings: list[Meaning]
    leavers: Leavers
    tells_who_left: bool
    complete: bool
    suspend_up_to: int | None


@dataclass(slots=True)
class Problems:
    """Gathers what is wrong, so that one look at the file can mend several rows."""

    found: list[str] = field(default_factory=list)

    @contextmanager
    def in_row(self, row: int) -> Iterator[None]:
        try:
            yield
        except Question:
            raise
        except EdgeIrisError as error:
            self.found.append(f"Row {row}: {error}")
        if len(self.found) == MAX_PROBLEMS_SHOWN:
            self.found.append("Later rows were not checked.")
            self.refuse()

    def refuse(self) -> None:
        if self.found:
            raise RosterError("\n".join(["Nothing was imported.", *self.found]))


def read_roster(data: bytes, answers: Answers, remembered: Sequence[Meaning] = ()) -> Roster:
    """Raises `Question` where the file has two readings and `answers` does not choose."""
    meanings = meanings_in(answers)
    glossary = Glossary(remembered, meanings)
    table = _table(data, answers, glossary)
    leavers = leavers_in(table, glossary, answers.complete)
    with naming(leavers):
        columns = place_columns(table, glossary)
        ask_about_unused_columns(table, columns, glossary)
        if answers.complete and Column.STAFF_NUMBER not in columns:
            raise RosterError('A complete roster needs a column headed "Staff number".')
        people, notes = _people(table, columns, glossary, answers)
    headings = [*filter(None, table.header)]
    tells = answers.complete or tells_who_left(table.header, columns, glossary)
    return Roster(
        headings, people, notes, meanings, leavers, tells, answers.complete, answers.suspend_up_to
    )


def _people(
    table: RosterTable, columns: list[Column | None], glossary: Glossary, answers: Answers
) -> tuple[list[list[Line]], list[str]]:
    notes = []
    if unused := [text for text, c in zip(table.header, columns, strict=True) if text and not c]:
        notes.append(f"Columns that are not used: {', '.join(unused)}.")
    for number in footer_rows(table, columns, answers.last_rows):
        text = " ".join(table.rows.pop(number)).strip()
        notes.append(f'Row {number} is left out as a total or a note: "{text}".')
    if hidden := [str(number) for number in table.hidden if number in table.rows]:
        notes.append(f"Rows that the sheet hides are read too: {listed(hidden)}.")

    problems, rows = Problems(), {}
    for number, row in _without_copies(table):
        with problems.in_row(number):
            check_row(row, columns)
            rows[number] = cells_of(row, table.header, columns, glossary)
    order = answers.dates
    if order is None:
        order, note = settle_order(_date_texts(rows))
        notes += filter(None, [note])

    people: dict[tuple[str, ...], list[Line]] = {}
    identifying = identifying_places(table.header, columns)
    for number, cells in rows.items():
        if any(cells.values()):
            with problems.in_row(number):
                line = line_of(number, cells, order)
                earlier = _rows_of_the_same_person(line, people)
                _check_same_person(line, earlier, table, identifying)
                earlier.append(line)
    problems.refuse()
    if not people:
        raise RosterError("The roster has a header, but nobody under it.")
    groups = {group for lines in people.values() for line in lines for group in line.groups}
    if len(groups) > MAX_GROUPS:
        raise RosterError(f"The roster names more than {MAX_GROUPS:,} groups, which is the limit.")
    return list(people.values()), notes


def _table(data: bytes, answers: Answers, glossary: Glossary) -> RosterTable:
    if len(data) > MAX_ROSTER_BYTES:
        raise RosterError(f"The file is larger than {MAX_ROSTER_MB} MB, the limit for a roster.")
    if data.startswith(_OLD_EXCEL):
        raise RosterError(
            "This is an old .xls workbook, or one with a password. Save it as plain xlsx or CSV."
        )
    if data.startswith(_ZIP):
        return read_workbook(data, answers.sheet, glossary)
    return read_csv(data, answers.encoding, glossary)


def _without_copies(table: RosterTable) -> Iterator[tuple[int, Row]]:
    seen = set()
    for number, row in table.rows.items():
        if (whole := tuple(row)) not in seen:
            seen.add(whole)
            yield number, row


def _date_texts(rows: dict[int, Cells]) -> dict[str, int]:
    first_rows: dict[str, int] = {}
    for number, cells in rows.items():
        for text in filter(None, map(cells.get, DATE_COLUMNS)):
            first_rows.setdefault(text, number)
    return first_rows


def _rows_of_the_same_person(line: Line, people: dict[tuple[str, ...], list[Line]]) -> list[Line]:
    """Rows belong together by name and staff number, unless two people's exports made them."""
    key = name_key(line.name), staff_key(line.staff_number or "")
    stamps = {other.stamp for other in people.get(key, ()) if other.stamp}
    of_a_namesake = line.stamp and stamps and line.stamp not in stamps
    return people.setdefault((*key, line.stamp) if of_a_namesake else key, [])


def _check_same_person(
    line: Line, earlier: Sequence[Line], table: RosterTable, identifying: Sequence[int]
) -> None:
    """Rows under one name must read as one person's rules, and not as two namesakes."""
    if len(earlier) >= MAX_ROWS_A_PERSON:
        raise RosterError(f'"{line.name}" has more than {MAX_ROWS_A_PERSON} rows.')
    for other in earlier:
        pairs: dict[str, Sequence[object]] = {
            f'another "{table.header[place]}"': [
                name_key("".join(table.rows[each.row][place : place + 1])) for each in (line, other)
            ]
            for place in identifying
        }
        pairs |= {
            "another status": (line.status, other.status),
            "another consent date": (line.consent, other.consent),
            "another leaving date": (line.leaving, other.leaving),
            "another card number": (line.card, other.card),
            "other groups": ({*map(name_key, line.groups)}, {*map(name_key, other.groups)}),
        }
        clashes = [what for what, (one, two) in pairs.items() if one and two and one != two]
        if {*map(name_key, line.doors)} & {*map(name_key, other.doors)}:
            clashes.append("the same door")
        if clashes or not (line.doors or other.doors):
            detail = f", with {clashes[0]}" if clashes else ""
            raise RosterError(
                f'"{line.name or line.staff_number}" is also in row {other.row}{detail}. Merge the '
                'rows or, if they are two people, give each a number in a column headed "Staff '
                'number".'
            )
