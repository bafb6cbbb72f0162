"""One row of a roster, read into values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NoReturn

from edge_iris.protocol.card_number import Card, parse_card
from edge_iris.protocol.hours import parse_hours
from edge_iris.protocol.names import clean_name, clean_staff_number, name_key
from edge_iris.protocol.rules import Schedule, WeeklySpan
from edge_iris.site.access.schedules import parse_end
from edge_iris.site.records import PersonStatus
from edge_iris.site.roster.cells import whole_name
from edge_iris.site.roster.columns import (
    LIST_COLUMNS,
    NAME_COLUMNS,
    NOTHING,
    STATUS_COLUMNS,
    Column,
    heading_key,
    status_meant,
)
from edge_iris.site.roster.dates import parse_date
from edge_iris.site.roster.meanings import IGNORE, Glossary
from edge_iris.site.roster.questions import Question, RosterError
from edge_iris.site.roster.table import Row
from edge_iris.text.dates import DateOrder, readings
from edge_iris.text.spreadsheet import from_cell

_SPREADSHEET_ERROR = re.compile(r"#(?:[A-Z/0_]+[!?]|N/A|#+)")
_LIST_SEPARATOR = re.compile(r"[,;\r\n]")
# Programs add this to a plain date.
_MIDNIGHT = re.compile(
    r"(?:t|,? )(?:0?0:00(?::00(?:\.0+)?)?|12:00(?::00)? ?am) ?(?:z|utc|[+-][\d:]+)?$", re.IGNORECASE
)
# How some programs write a cell so that a spreadsheet keeps its leading zeros.
_AS_TEXT = re.compile(r'="(.*)"')
# Programs that must store some date for "none" use the first day that they can count, or the last.
_LAST_PLACEHOLDER_YEAR = 1970
_FIRST_YEAR = re.compile(r"\b(?:0000|0001|1753|1899|1900)\b")  # Excel shows zero as 1/0/1900.
_LAST_YEAR = re.compile(r"\b(?:4712|9999)\b")
DOOR_ROW_MARK = "-door"

Cells = dict[Column, str]


@dataclass(frozen=True, slots=True)
class Line:
    """`columns` are those on which the row has a say. The others read as empty.

    Groups and doors are as typed: whether "none" names one depends on the site. The name is empty
    in a file without names. `door_only` marks an exported row that holds only a door's rule.
    """

    row: int
    columns: frozenset[Column]
    name: str
    staff_number: str | None
    stamp: str
    status: PersonStatus | None
    consent: date | None
    leaving: date | None
    groups: tuple[str, ...]
    barred: tuple[str, ...]
    doors: tuple[str, ...]
    schedule: Schedule
    card: Card | None
    door_only: bool

    @property
    def takes_access_away(self) -> bool:
        ends = self.leaving or self.schedule.last_day
        return bool(ends or self.barred) or self.status not in (None, PersonStatus.ACTIVE)


def check_row(row: Row, columns: Sequence[Column | None]) -> None:
    if len(row) > len(columns):
        raise RosterError(
            f'"{row[-1]}" stands under no heading. '
            "In CSV, a cell that holds the separator needs quotation marks around it."
        )
    for column, cell in zip(columns, row, strict=False):
        if column and _SPREADSHEET_ERROR.fullmatch(cell):
            raise RosterError(
                f'"{column}" holds {cell} in place of a value. Recalculate and save the sheet.'
            )


def cells_of(row: Row, header: Row, columns: Sequence[Column | None], glossary: Glossary) -> Cells:
    """The row's text in each column, in the usual words. A cell with no say is left out."""
    cells = {}
    for heading, column, cell in zip(header, columns, [*row, *[""] * len(header)], strict=False):
        plain = as_text[1].strip() if (as_text := _AS_TEXT.fullmatch(cell)) else from_cell(cell)
        if column is None or (text := glossary.value(column, plain)) is None:
            continue
        if column in LIST_COLUMNS and _LIST_SEPARATOR.search(cell):
            items = (glossary.value(column, item) for item in _LIST_SEPARATOR.split(text))
            text = ",".join(filter(None, items))
        taken_as_typed = column in (*NAME_COLUMNS, *LIST_COLUMNS, Column.HOURS)
        text = text if taken_as_typed or text.casefold() not in NOTHING else ""
        if column in (Column.UNTIL, Column.LEAVING):
            if _is_placeholder(text):
                continue
            text = "" if _LAST_YEAR.search(text) else text
        # HR leaves "End date" empty where it knows of none, which is no reason to lift one.
        if column is Column.UNTIL and not text and heading_key(heading) != "until":
            continue
        cells[column] = text
    return cells


def _is_placeholder(text: str) -> bool:
    years = [day.year for day in readings(text).values()]
    return max(years) <= _LAST_PLACEHOLDER_YEAR if years else bool(_FIRST_YEAR.search(text))


def name_in(cells: Cells) -> str:
    return whole_name(*(cells.get(column, "") for column in NAME_COLUMNS)).strip()


def line_of(row: int, cells: Cells, order: DateOrder | None) -> Line:
    def text(column: Column) -> str:
        return cells.get(column, "")

    def day(column: Column) -> date | None:
        return parse_date(text(column), order) if text(column) else None

    def moment(column: Column) -> date | None:
        return parse_end(_MIDNIGHT.sub("", text(column)), lambda day: parse_date(day, order))

    number, doors, stamp = text(Column.STAFF_NUMBER), _names(text(Column.DOORS)), text(Column.STAMP)
    has_names = any(column in cells for column in NAME_COLUMNS)
    name = clean_name(name_in(cells)) if has_names else ""
    if has_names and not re.search(r"\w", name):
        raise RosterError(f'"{name}" is not a name.')
    if not (name or number):
        raise RosterError("The row has no staff number, and the file has no names.")
    # Exports of version 0.2.0 have no mark, but give a status in each person's first row only.
    unmarked_door_row = bool(stamp and doors) and cells.get(Column.STATUS) == ""
    hours = _hours(text(Column.HOURS), any(door.casefold() not in NOTHING for door in doors))
    return Line(
        row=row,
        columns=frozenset(cells),
        name=name,
        staff_number=clean_staff_number(number) if number else None,
        stamp=stamp.lower().removesuffix(DOOR_ROW_MARK),
        status=_status(cells, row),
        consent=day(Column.CONSENT),
        leaving=moment(Column.LEAVING),
        groups=_names(text(Column.GROUPS)),
        barred=_names(text(Column.BARRED)),
        doors=doors,
        schedule=Schedule.between(moment(Column.FROM), moment(Column.UNTIL), hours),
        card=_card(text(Column.FACILITY), text(Column.CARD)),
        door_only=stamp.lower().endswith(DOOR_ROW_MARK) or unmarked_door_row,
    )


def _card(facility: str, number: str) -> Card | None:
    if not number:
        return None
    if number.count(":") == 2:
        raise RosterError(
            f'A spreadsheet has made a time, "{number}", of the card number. Format its column as '
            f'text, or give "{Column.FACILITY}" a column of its own.'
        )
    card = parse_card(f"{facility}:{number}" if facility and number.isdecimal() else number)
    if facility and card != parse_card(f"{facility}:{card.number}"):
        raise RosterError(f"The card number {card} is not of the facility code {facility}.")
    return card


def _hours(text: str, has_doors: bool) -> tuple[WeeklySpan, ...]:
    if text.casefold() == "none" and has_doors:
        raise RosterError(
            f'"{text}" under Hours could mean never, or no limit. Write "always", or move the '
            'door to a column headed "Barred from".'
        )
    return () if text.casefold() in NOTHING else parse_hours(text)


def _status(cells: Cells, row: int) -> PersonStatus | None:
    """Where several columns give one, the strictest counts."""
    given = {
        status_meant(column, cells[column]) or _ask_about(column, cells[column], row)
        for column in STATUS_COLUMNS
        if cells.get(column)
    }
    strictest_first = PersonStatus.REVOKED, PersonStatus.SUSPENDED, PersonStatus.ACTIVE
    return next((status for status in strictest_first if status in given), None)


def _ask_about(column: Column, text: str, row: int) -> NoReturn:
    meanings = {
        PersonStatus.ACTIVE.value: "They may enter",
        PersonStatus.SUSPENDED.value: "Keep them out for now",
        PersonStatus.REVOKED.value: "They have left",
        IGNORE: "Leave their status as it is",
    }
    raise Question(
        f'Row {row}: "{text}" is not a status that is known. What does it mean?',
        "value",
        {f"{column}:{text}={means}": words for means, words in meanings.items()},
    )


def _names(text: str) -> tuple[str, ...]:
    names = (clean_name(part) for part in _LIST_SEPARATOR.split(text) if part.strip())
    return tuple(sorted(names, key=name_key))
