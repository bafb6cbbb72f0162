"""Finds the table in a CSV file: its header, and the rows under it."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from edge_iris.site.roster.columns import columns_of
from edge_iris.site.roster.questions import Question, RosterError

MAX_ROWS = 200_000
MAX_COLUMNS = 200
HEADER_WITHIN_ROWS = 50

NO_HEADER = (
    f"None of the first {HEADER_WITHIN_ROWS} rows is a header. "
    'A roster needs a column headed "Name", or both "First name" and "Last name".'
)

_SPACE = " \t\r\n\u00a0\u200b\ufeff"  # The last two come unseen with pasted text.
_SEPARATORS = ",;\t|"
_ENCODINGS = {
    "cp1252": "Windows, Western European and the Americas",
    "cp1250": "Windows, Central European",
    "cp1251": "Windows, Cyrillic",
    "cp1253": "Windows, Greek",
    "cp1254": "Windows, Turkish",
    "cp1255": "Windows, Hebrew",
    "cp1256": "Windows, Arabic",
    "cp932": "Windows, Japanese",
    "gb18030": "Windows, Simplified Chinese",
    "cp950": "Windows, Traditional Chinese",
    "cp949": "Windows, Korean",
    "mac-roman": "Macintosh CSV",
    "utf-16": "Unicode Text",
}

Row = list[str]


@dataclass(frozen=True, slots=True)
class Table:
    """`rows` holds those that are not empty, under the numbers that a spreadsheet shows."""

    header: Row
    rows: dict[int, Row]


def tidy(cells: Iterable[str]) -> Row:
    """The cells without the space around them, less the empty ones at the end."""
    row = [cell.strip(_SPACE).strip() for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row


def header_quality(row: Row) -> tuple[int, int]:
    """Higher for a likelier header: a title may say "Names" too, but names fewer columns."""
    columns = columns_of(row[:MAX_COLUMNS])
    return len(set(columns) - {None}), len(columns)


def find_table(rows: Iterator[Row]) -> Table | None:
    top = list(islice(rows, HEADER_WITHIN_ROWS))
    header = max(top, key=header_quality, default=[])
    if not columns_of(header):
        return None
    first = top.index(header) + 1
    table = Table(header, {})
    for number, row in enumerate(chain(top[first:], rows), first + 1):
        if len(row) > MAX_COLUMNS or len(table.rows) > MAX_ROWS:
            raise RosterError(f"A roster may have {MAX_ROWS:,} rows and {MAX_COLUMNS} columns.")
        if row and row != header:
            table.rows[number] = row
    return table


def read_csv(data: bytes, encoding: str | None) -> Table:
    try:
        text = data.decode(encoding or "utf-8-sig")
    except LookupError:
        raise RosterError(f'"{encoding}" is not the name of an encoding.') from None
    except UnicodeError:
        raise Question(
            f"The file is not {encoding or 'UTF-8'} text. "
            'Save it as "CSV UTF-8" or as xlsx, or say how it was saved.',
            "encoding",
            _ENCODINGS,
        ) from None
    separator = max(_SEPARATORS, key=lambda separator: _fit(text, separator))
    table = find_table(_csv_rows(text, separator))
    if table is None:
        raise RosterError(NO_HEADER if text.strip() else "The file is empty.")
    return table


def _reader(text: str, separator: str, *, strict: bool) -> Iterator[Row]:
    lines = io.StringIO(text, newline="")
    return map(tidy, csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict))


def _fit(text: str, separator: str) -> tuple[tuple[int, int], bool]:
    """How well the separator splits the header. With one column, "Ng, Ada" must stay whole."""
    try:
        rows = _reader(text, separator, strict=False)
        quality = max(map(header_quality, islice(rows, HEADER_WITHIN_ROWS)), default=(0, 0))
        if quality != (1, 1):
            return quality, True
        return quality, all(len(row) <= 1 for row in _reader(text, separator, strict=False))
    except csv.Error:
        return (0, 0), False


def _csv_rows(text: str, separator: str) -> Iterator[Row]:
    number = 1
    try:
        # Strict, or a quotation mark left open would swallow the rows after it.
        for row in _reader(text, separator, strict=True):
            yield row
            number += 1
    except csv.Error as error:
        raise RosterError(
            f"Row {number} is not valid CSV ({error}). Check its quotation marks."
        ) from None
