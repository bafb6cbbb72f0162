"""Finds the table in a CSV file: its header, and the rows under it."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from edge_iris.site.roster.meanings import Glossary
from edge_iris.site.roster.questions import Question, RosterError

MAX_ROWS = 200_000
MAX_COLUMNS = 200
HEADER_WITHIN_ROWS = 50

# How a workbook spells a tab or line break. Programs that turn one into CSV leave it in.
_ESCAPED_SPACE = re.compile("_x000[9AD]_")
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
class RosterTable:
    """`rows` holds those that are not empty, under the numbers that a spreadsheet shows."""

    header: Row
    rows: dict[int, Row]
    hidden: list[int] = field(default_factory=list)

    def texts_at(self, place: int) -> set[str]:
        """The different texts in one column."""
        return {row[place] for row in self.rows.values() if place < len(row) and row[place]}


def tidy(cells: Iterable[str]) -> Row:
    """The cells without the space around them, less the empty ones at the end."""
    row = [cell and _ESCAPED_SPACE.sub("\n", cell).strip(_SPACE).strip() for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row


def _header_quality(row: Row, glossary: Glossary) -> tuple[int, int]:
    """Higher for a likelier header: a title may say "Names" too, but names fewer columns."""
    columns = glossary.columns_of(row[:MAX_COLUMNS])
    return len(set(columns) - {None}), len(columns)


def find_table(rows: Iterator[Row], glossary: Glossary) -> RosterTable | None:
    top = list(islice(rows, HEADER_WITHIN_ROWS))
    header = max(top, key=lambda row: _header_quality(row, glossary), default=[])
    if not glossary.columns_of(header):
        return None
    first = top.index(header) + 1
    table = RosterTable(header, {})
    for number, row in enumerate(chain(top[first:], rows), first + 1):
        if len(row) > MAX_COLUMNS or len(table.rows) > MAX_ROWS:
            raise RosterError(f"A roster may have {MAX_ROWS:,} rows and {MAX_COLUMNS} columns.")
        if row and row != header:
            table.rows[number] = row
    return table


def no_header(rows: Iterator[Row]) -> RosterError:
    """Takes the widest of the first rows for a header in words that are not known."""
    widest = max(islice(rows, HEADER_WITHIN_ROWS), key=len, default=[])[:MAX_COLUMNS]
    if not widest:
        return RosterError("The file is empty.")
    return Question(
        f"None of the first {HEADER_WITHIN_ROWS} rows is a header. A roster needs a column headed "
        '"Name", both "First name" and "Last name", or "Staff number". Does one of these head the '
        "names?",
        "column",
        {f"{cell}=Name": cell for cell in widest if cell},
    )


def read_csv(data: bytes, encoding: str | None, glossary: Glossary) -> RosterTable:
    marked = "utf-16" if data.startswith(codecs.BOM_UTF16_LE) else "utf-8-sig"
    try:
        text = data.decode(encoding or marked)
    except LookupError:
        raise RosterError(f'"{encoding}" is not the name of an encoding.') from None
    except UnicodeError:
        raise Question(
            f"The file is not {encoding or 'UTF-8'} text. "
            'Save it as "CSV UTF-8" or as xlsx, or say how it was saved.',
            "encoding",
            _ENCODINGS,
        ) from None
    separator = max(_SEPARATORS, key=lambda separator: _fit(text, separator, glossary))
    table = find_table(_csv_rows(text, separator), glossary)
    if table is None:
        raise no_header(_csv_rows(text, max(_SEPARATORS, key=text.count)))
    return table


def _reader(text: str, separator: str, *, strict: bool) -> Iterator[Row]:
    lines = io.StringIO(text, newline="")
    return map(tidy, csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict))


def _fit(text: str, separator: str, glossary: Glossary) -> tuple[int, ...]:
    """How well the separator splits the header.

    With one column, "Ng, Ada" must stay whole, but a separator that ends the lines must go.
    """
    try:
        top = islice(_reader(text, separator, strict=False), HEADER_WITHIN_ROWS)
        header = max(top, key=lambda row: _header_quality(row, glossary), default=[])
        quality = _header_quality(header, glossary)
        if quality != (1, 1):
            return quality
        whole = all(len(row) <= 1 for row in _reader(text, separator, strict=False))
        return *quality, header[0] == header[0].strip(_SEPARATORS), whole, separator in text
    except csv.Error:
        return (0, 0)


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
