"""Says which column each cell of a table is in, and which rows name nobody."""

import re
from collections.abc import Sequence

from edge_iris.site.roster.columns import (
    NAME_COLUMNS,
    STATUS_COLUMNS,
    Column,
    heading_key,
    status_meant,
)
from edge_iris.site.roster.meanings import IGNORE, Glossary
from edge_iris.site.roster.questions import LastRows, Question, RosterError
from edge_iris.site.roster.table import RosterTable, Row
from edge_iris.text.dates import readings

_PARTS = {Column.FIRST_NAME, Column.LAST_NAME}
_SUM_ROW = re.compile(r"(?:grand |sub-?)?totals?[\W\d]*", re.IGNORECASE)
_FOOTER = re.compile(
    r"\b(?:confidential|internal use|copyright|all rights reserved|do not (?:distribute|share)|"
    r"page \d|end of (?:report|list|file)|(?:printed|generated|exported|created)\b.*\d|"
    r"(?:printed|generated|exported|created|prepared) (?:on|by|at|from)|"
    r"\d (?:rows|records|employees|people)|(?:count|total|rows|records)\b.*: *\d)|^[©*]",
    re.IGNORECASE,
)
_SENTENCE_WORDS = 7
_TWO_NUMBERS = re.compile(r"\d{1,3}\s*[-:/ ]\s*\d{1,5}(?:$|:)")
_IDENTIFYING = re.compile(
    r"\b(?:id|no|nr|number|badge|e-?mail|birth|dob|login|username|phone|mobile|department)\b|\w *#",
    re.IGNORECASE,
)


def place_columns(table: RosterTable, glossary: Glossary) -> list[Column | None]:
    """The column under each heading, and each column once at most."""
    header, columns = table.header, glossary.columns_of(table.header)
    for place, column in enumerate(columns):
        # A column headed "Terminated" holds yes and no in some files, and dates in others.
        if column is Column.HAS_LEFT and any(map(readings, table.texts_at(place))):
            columns[place] = Column.LEAVING
    for column in dict.fromkeys(filter(None, columns)):
        places = [place for place, other in enumerate(columns) if other is column]
        # What the site was told outranks a usual heading, and any other a bare "ID".
        told = [place for place in places if glossary.was_told(header[place])]
        best = told or [place for place in places if heading_key(header[place]) != "id"] or places
        if len(best) > 1:
            raise _which_of(header[best[0]], header[best[1]], column)
        for place in set(places) - set(best):
            columns[place] = None
    columns = _without_foreign_cards(table, columns, glossary)
    if Column.NAME not in columns:
        return columns if set(columns) >= _PARTS else _without_parts(columns)
    # Beside only one of the two parts, a bare "Name" may be the other, as in "Name, Surname".
    bare = heading_key(header[columns.index(Column.NAME)]) in ("name", "names")
    if bare and len(_PARTS & set(columns)) == 1:
        return columns
    return _without_parts(columns)


def _without_parts(columns: list[Column | None]) -> list[Column | None]:
    return [None if column in _PARTS else column for column in columns]


def _without_foreign_cards(
    table: RosterTable, columns: list[Column | None], glossary: Glossary
) -> list[Column | None]:
    """Many HR files list a staff card whose number, with no facility code, is no panel's."""
    if Column.CARD not in columns:
        return [None if column is Column.FACILITY else column for column in columns]
    place = columns.index(Column.CARD)
    texts = table.texts_at(place)
    meant = Column.FACILITY in columns or glossary.was_told(table.header[place])
    if meant or not texts or any(map(_TWO_NUMBERS.match, texts)):
        return columns
    return [None if column is Column.CARD else column for column in columns]


def whole_name(name: str, first: str, last: str) -> str:
    """`name` may already hold the part that stands beside it."""
    words, part = re.findall(r"\w+", name.casefold()), re.findall(r"\w+", (first + last).casefold())
    at_either_end = part in (words[: len(part)], words[-len(part) :])
    return name if len(words) > len(part) and at_either_end else f"{first} {name} {last}"


def identifying_places(header: Row, columns: Sequence[Column | None]) -> list[int]:
    """Unused columns, such as a badge number, in which one person has one value."""
    pairs = enumerate(zip(header, columns, strict=True))
    return [place for place, (text, column) in pairs if not column and _IDENTIFYING.search(text)]


def footer_rows(
    table: RosterTable, columns: Sequence[Column | None], answer: LastRows | None
) -> list[int]:
    """The rows that are totals or notes: at the end, or at the foot of each printed page."""

    who = NAME_COLUMNS if set(NAME_COLUMNS) & set(columns) else (Column.STAFF_NUMBER,)

    def cell(number: int, column: Column) -> str:
        return dict(zip(columns, table.rows[number], strict=False)).get(column, "")

    def is_named(number: int) -> bool:
        return any(cell(number, column) for column in who)

    def is_footer(number: int) -> bool:
        row = table.rows[number]
        words = _SUM_ROW.fullmatch(" ".join(row).strip()) or _FOOTER.search(next(filter(None, row)))
        return bool(words) and not reads_as_a_person(number)

    def reads_as_a_person(number: int) -> bool:
        """Such a row counts whatever it starts with, since it may be a leaver's."""
        name = " ".join(cell(number, column) for column in who).strip()
        if cell(number, Column.STAMP) or any(
            status_meant(column, cell(number, column)) for column in STATUS_COLUMNS
        ):
            return bool(name) and not _SUM_ROW.fullmatch(name)
        says_more = any(cell(number, column) for column in columns if column and column not in who)
        return bool(name) and says_more and not (_SUM_ROW.fullmatch(name) or _FOOTER.search(name))

    numbers, footer = list(table.rows), []
    while numbers:
        if is_footer(numbers[-1]):
            footer.append(numbers.pop())
            continue
        apart = _set_apart(table, numbers)
        if not apart or (answer is LastRows.PEOPLE and any(map(is_named, apart))):
            break
        doubtful = [number for number in apart if is_named(number) and not is_footer(number)]
        if doubtful and answer is None:
            raise Question(
                f'From row {doubtful[0]} on, "{" ".join(table.rows[doubtful[0]]).strip()}" stands '
                "apart from the table. Are the last rows people or notes?",
                "last-rows",
                {LastRows.PEOPLE: "They are people", LastRows.NOTES: "Leave them out"},
            )
        footer += apart
        break
    lone = (n for n in numbers if sum(map(bool, table.rows[n])) == 1)
    starred = {n for n in numbers if "".join(table.rows[n]).startswith("*")}  # May mark a person.
    return sorted({*footer, *(n for n in lone if n not in starred and is_footer(n))})


def _set_apart(table: RosterTable, numbers: Sequence[int]) -> Sequence[int]:
    """Last rows of one cell that read as a sentence, or follow the only gap in a fuller table."""
    start = len(numbers)
    while start and sum(map(bool, table.rows[numbers[start - 1]])) == 1:
        start -= 1
    for place in range(max(start, 1), len(numbers)):
        text = table.rows[numbers[place]][-1]
        unbroken = numbers[place - 1] - numbers[0] == place - 1
        after_gap = numbers[place] - numbers[place - 1] > 1 and unbroken and 1 < place == start
        if after_gap or ": " in text or len(text.split()) >= _SENTENCE_WORDS:
            return numbers[place:]
    return ()


def _which_of(one: str, other: str, column: Column) -> RosterError:
    clash = f'The columns "{one}" and "{other}" both mean "{column}".'
    if one.casefold() == other.casefold():
        return RosterError(f"{clash} Remove or rename one.")
    choices = {f"{other}={IGNORE}": f'Use "{one}"', f"{one}={IGNORE}": f'Use "{other}"'}
    return Question(f"{clash} Which is to be used?", "column", choices)
