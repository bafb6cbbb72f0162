"""Reads a roster file into what it says about each person. The site is not consulted."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date

from edge_iris.bundle.hours import parse_hours
from edge_iris.bundle.names import clean_name, name_key
from edge_iris.bundle.rules import Schedule
from edge_iris.errors import EdgeIrisError
from edge_iris.site.records import PersonStatus
from edge_iris.site.roster.columns import Column, columns_of
from edge_iris.site.roster.dates import parse_date, settle_order
from edge_iris.site.roster.questions import Answers, DateOrder, RosterError
from edge_iris.site.roster.table import Row, Table, read_csv
from edge_iris.site.roster.workbook import read_xlsx
from edge_iris.spreadsheet import from_cell

MAX_ROSTER_MB = 20
MAX_ROSTER_BYTES = MAX_ROSTER_MB * 10**6
MAX_GROUPS = 1_000
MAX_ROWS_A_PERSON = 100
MAX_PROBLEMS_SHOWN = 10

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_DATE_COLUMNS = (Column.CONSENT, Column.FROM, Column.UNTIL)
_NAME_COLUMNS = (Column.NAME, Column.FIRST_NAME, Column.LAST_NAME)
_NOTHING = ("-", "\N{EN DASH}", "\N{EM DASH}", "n/a", "none", "null")
_SPREADSHEET_ERROR = re.compile(r"#(?:[A-Z/0]+[!?]|N/A|#+)")
_SUM_ROW = re.compile(r"(?:grand |sub-?)?totals?[\W\d]*", re.IGNORECASE)

Cells = dict[Column, str]


@dataclass(frozen=True, slots=True)
class Line:
    """One row. A column that the file lacks reads as empty."""

    row: int
    name: str
    status: PersonStatus | None
    consent: date | None
    groups: tuple[str, ...]
    barred: tuple[str, ...]
    doors: tuple[str, ...]
    schedule: Schedule


@dataclass(frozen=True, slots=True)
class Roster:
    """`people` holds each person's rows: several if their doors have different rules."""

    columns: frozenset[Column]
    people: list[list[Line]]
    notes: list[str]


@dataclass(slots=True)
class Problems:
    """Gathers what is wrong, so that one look at the file can mend several rows."""

    found: list[str] = field(default_factory=list)

    @contextmanager
    def in_row(self, row: int) -> Iterator[None]:
        try:
            yield
        except EdgeIrisError as error:
            self.found.append(f"Row {row}: {error}")
        if len(self.found) == MAX_PROBLEMS_SHOWN:
            self.found.append("Later rows were not checked.")
            self.refuse()

    def refuse(self) -> None:
        if self.found:
            raise RosterError("\n".join(["Nothing was imported.", *self.found]))


def read_roster(data: bytes, answers: Answers) -> Roster:
    """Raises `Question` where the file has two readings and `answers` does not choose."""
    table = _table(data, answers)
    columns = _columns(table.header)
    problems, rows = Problems(), {}
    for number, row in table.rows.items():
        with problems.in_row(number):
            rows[number] = _cells(row, columns)

    notes = []
    if unused := [text for text, c in zip(table.header, columns, strict=True) if text and not c]:
        notes.append(f"Columns that are not used: {', '.join(unused)}.")
    last = max(rows, default=0)
    if last and _SUM_ROW.fullmatch(" ".join(table.rows[last]).strip()):
        del rows[last]
        notes.append(f"Row {last} is left out as a total.")
    order = answers.dates
    if order is None:
        order, note = settle_order(_date_texts(rows))
        notes += filter(None, [note])

    people: dict[str, list[Line]] = {}
    seen = set()
    for number, cells in rows.items():
        if any(cells.values()) and (whole := tuple(table.rows[number])) not in seen:
            seen.add(whole)
            with problems.in_row(number):
                line = _line(number, cells, order)
                earlier = people.setdefault(name_key(line.name), [])
                _check_same_person(line, earlier)
                earlier.append(line)
    problems.refuse()
    if not people:
        raise RosterError("The roster has a header, but nobody under it.")
    groups = {group for lines in people.values() for line in lines for group in line.groups}
    if len(groups) > MAX_GROUPS:
        raise RosterError(f"The roster names more than {MAX_GROUPS:,} groups, which is the limit.")
    return Roster(frozenset(filter(None, columns)), list(people.values()), notes)


def _table(data: bytes, answers: Answers) -> Table:
    if len(data) > MAX_ROSTER_BYTES:
        raise RosterError(f"The file is larger than {MAX_ROSTER_MB} MB, the limit for a roster.")
    if data.startswith(_OLD_EXCEL):
        raise RosterError(
            "This is an old .xls workbook, or one with a password. Save it as plain xlsx or CSV."
        )
    if data.startswith(_ZIP):
        return read_xlsx(data, answers.sheet)
    return read_csv(data, answers.encoding)


def _columns(header: Row) -> list[Column | None]:
    columns = columns_of(header)
    for place, column in enumerate(columns):
        if column and (first := columns.index(column)) != place:
            raise RosterError(
                f'The columns "{header[first]}" and "{header[place]}" both mean "{column}". '
                "Remove or rename one."
            )
    if Column.NAME not in columns:
        return columns
    # Beside only one of the two parts, "Name" is the other part, as in "Name, Surname".
    missing = {Column.FIRST_NAME, Column.LAST_NAME} - set(columns)
    if len(missing) == 1:
        return [min(missing) if column == Column.NAME else column for column in columns]
    return [None if c in (Column.FIRST_NAME, Column.LAST_NAME) else c for c in columns]


def _cells(row: Row, columns: Sequence[Column | None]) -> Cells:
    if len(row) > len(columns):
        raise RosterError(
            f'"{row[-1]}" stands under no heading. '
            "In CSV, a cell that holds the separator needs quotation marks around it."
        )
    cells = {}
    for column, text in zip(columns, row, strict=False):
        if column and _SPREADSHEET_ERROR.fullmatch(text):
            raise RosterError(
                f'"{column}" holds {text} in place of a value. Recalculate and save the sheet.'
            )
        if column and (column in _NAME_COLUMNS or text.casefold() not in _NOTHING):
            cells[column] = from_cell(text)
    return cells


def _date_texts(rows: dict[int, Cells]) -> dict[str, int]:
    first_rows: dict[str, int] = {}
    for number, cells in rows.items():
        for text in filter(None, map(cells.get, _DATE_COLUMNS)):
            first_rows.setdefault(text, number)
    return first_rows


def _line(row: int, cells: Cells, order: DateOrder | None) -> Line:
    consent, first_day, last_day = (
        parse_date(text, order) if (text := cells.get(column)) else None for column in _DATE_COLUMNS
    )
    line = Line(
        row=row,
        name=clean_name(" ".join(cells.get(column, "") for column in _NAME_COLUMNS)),
        status=_status(cells.get(Column.STATUS, "")),
        consent=consent,
        groups=_names(cells.get(Column.GROUPS, "")),
        barred=_names(cells.get(Column.BARRED, "")),
        doors=_names(cells.get(Column.DOORS, "")),
        schedule=Schedule(first_day, last_day, parse_hours(cells.get(Column.HOURS, ""))),
    )
    if not re.search(r"\w", line.name):
        raise RosterError(f'"{line.name}" is not a name.')
    if line.schedule.hours and not line.doors:
        raise RosterError('Weekly hours belong to a door. Name it in a column headed "Doors".')
    return line


def _status(text: str) -> PersonStatus | None:
    try:
        return (
            PersonStatus(unicodedata.normalize("NFKC", text).casefold().rstrip("."))
            if text
            else None
        )
    except ValueError:
        raise RosterError(
            f'"{text}" is not a status. Use one of: {", ".join(PersonStatus)}.'
        ) from None


def _names(text: str) -> tuple[str, ...]:
    names = (clean_name(part) for part in re.split(r"[,;\r\n]", text) if part.strip())
    return tuple(sorted(names, key=name_key))


def _check_same_person(line: Line, earlier: Sequence[Line]) -> None:
    """Rows under one name must read as one person's rules, and not as two namesakes."""
    if len(earlier) >= MAX_ROWS_A_PERSON:
        raise RosterError(f'"{line.name}" has more than {MAX_ROWS_A_PERSON} rows.')
    for other in earlier:
        pairs = {
            "another status": (line.status, other.status),
            "another consent date": (line.consent, other.consent),
            "other groups": ({*map(name_key, line.groups)}, {*map(name_key, other.groups)}),
        }
        clashes = [what for what, (one, two) in pairs.items() if one and two and one != two]
        if {*map(name_key, line.doors)} & {*map(name_key, other.doors)}:
            clashes.append("the same door")
        if clashes or not (line.doors or other.doors):
            detail = f", with {clashes[0]}" if clashes else ""
            raise RosterError(
                f'"{line.name}" is also in row {other.row}{detail}. '
                "Merge the rows or, if they are two people, give them different names."
            )
