"""One row of a roster, read into values."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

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
    USUAL_STATUSES,
    Column,
    heading_key,
)
from edge_iris.site.roster.dates import parse_date
from edge_iris.site.roster.meanings import IGNORE, Glossary
from edge_iris.site.roster.questions import Question, RosterError
from edge_iris.site.roster.table import Row
from edge_iris.text.dates import DateOrder
from edge_iris.text.spreadsheet import from_cell

_SPREADSHEET_ERROR = re.compile(r"#(?:[A-Z/0_]+[!?]|N/A|#+)")
_LIST_SEPARATOR = re.compile(r"[,;\r\n]")
# Programs add this to a plain date.
_MIDNIGHT = re.compile(
    r"(?:t|,? )(?:0?0:00(?::00(?:\.0+)?)?|12:00(?::00)? ?am) ?(?:z|utc|[+-][\d:]+)?$", re.IGNORECASE
)

Cells = dict[Column, str]


@dataclass(frozen=True, slots=True)
class Line:
    """`columns` are those on which the row has a say. The others read as empty.

    Groups and doors are as typed: whether "none" names one depends on the site.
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


def cells_of(row: Row, columns: Sequence[Column | None], glossary: Glossary) -> Cells:
    """The row's text in each column, in the usual words. An ignored value leaves its column out."""
    if len(row) > len(columns):
        raise RosterError(
            f'"{row[-1]}" stands under no heading. '
            "In CSV, a cell that holds the separator needs quotation marks around it."
        )
    cells = {}
    for column, cell in zip(columns, [*row, *[""] * (len(columns) - len(row))], strict=True):
        if column is None or (text := glossary.value(column, from_cell(cell))) is None:
            continue
        if _SPREADSHEET_ERROR.fullmatch(text):
            raise RosterError(
                f'"{column}" holds {text} in place of a value. Recalculate and save the sheet.'
            )
        if column in LIST_COLUMNS and _LIST_SEPARATOR.search(cell):
            items = (glossary.value(column, item) for item in _LIST_SEPARATOR.split(text))
            text = ",".join(filter(None, items))
        taken_as_typed = column in (*NAME_COLUMNS, *LIST_COLUMNS, Column.HOURS)
        cells[column] = text if taken_as_typed or text.casefold() not in NOTHING else ""
    return cells


def line_of(row: int, cells: Cells, order: DateOrder | None) -> Line:
    def text(column: Column) -> str:
        return cells.get(column, "")

    def day(column: Column) -> date | None:
        return parse_date(text(column), order) if text(column) else None

    def moment(column: Column) -> date | None:
        return parse_end(_MIDNIGHT.sub("", text(column)), lambda day: parse_date(day, order))

    name, doors = clean_name(whole_name(*map(text, NAME_COLUMNS))), _names(text(Column.DOORS))
    if not re.search(r"\w", name):
        raise RosterError(f'"{name}" is not a name.')
    number = text(Column.STAFF_NUMBER)
    hours = _hours(text(Column.HOURS), any(door.casefold() not in NOTHING for door in doors))
    return Line(
        row=row,
        columns=frozenset(cells),
        name=name,
        staff_number=clean_staff_number(number) if number else None,
        stamp=text(Column.STAMP).lower(),
        status=_status(text(Column.STATUS), row),
        consent=day(Column.CONSENT),
        leaving=moment(Column.LEAVING),
        groups=_names(text(Column.GROUPS)),
        barred=_names(text(Column.BARRED)),
        doors=doors,
        schedule=Schedule.between(moment(Column.FROM), moment(Column.UNTIL), hours),
        card=_card(text(Column.FACILITY), text(Column.CARD)),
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


def _status(text: str, row: int) -> PersonStatus | None:
    status = USUAL_STATUSES.get(heading_key(unicodedata.normalize("NFKC", text)))
    # "Active (on leave)" is not just "Active".
    if not text or (status and not (status is PersonStatus.ACTIVE and re.search(r"[([]", text))):
        return status
    meanings = {
        PersonStatus.ACTIVE.value: "They may enter",
        PersonStatus.SUSPENDED.value: "Keep them out for now",
        PersonStatus.REVOKED.value: "They have left",
        IGNORE: "Leave their status as it is",
    }
    raise Question(
        f'Row {row}: "{text}" is not a status that is known. What does it mean?',
        "value",
        {f"{Column.STATUS}:{text}={means}": words for means, words in meanings.items()},
    )


def _names(text: str) -> tuple[str, ...]:
    names = (clean_name(part) for part in _LIST_SEPARATOR.split(text) if part.strip())
    return tuple(sorted(names, key=name_key))
