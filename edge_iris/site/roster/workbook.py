"""Finds the table in an xlsx workbook, with each cell as the text that it stands for."""

import io
import re
import warnings
from collections.abc import Iterator
from datetime import date
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils.cell import range_boundaries

from edge_iris.site.roster.questions import Question, RosterError
from edge_iris.site.roster.table import MAX_COLUMNS, NO_HEADER, Row, Table, find_table, tidy

MAX_UNPACKED_BYTES = 100_000_000
# What a formula without a saved result reads as. An empty cell would mean "no limit".
NOT_CALCULATED = "#UNCALCULATED!"

_LAST_EXCEL_ROW = 1_048_576
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")


def read_xlsx(data: bytes, sheet: str | None) -> Table:
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles and rules that it drops.
            tables = _tables(data, sheet)
    except RosterError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise RosterError(
            "The file is damaged, or not an xlsx workbook. Save it again as xlsx or CSV."
        ) from error
    if len(tables) > 1:
        choices = {title: f"{len(table.rows):,} rows" for title, table in tables.items()}
        raise Question("Several sheets list people. Which is the roster?", "sheet", choices)
    if not tables:
        raise RosterError(NO_HEADER)
    [table] = tables.values()
    return table


def _tables(data: bytes, wanted: str | None) -> dict[str, Table]:
    archive = ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise RosterError(f"The workbook unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB.")
    book: Any = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if wanted is not None:
        titles = ", ".join(sheet.title for sheet in sheets)
        sheets = [sheet for sheet in sheets if sheet.title.casefold() == wanted.casefold()]
        if not sheets:
            raise RosterError(f'There is no sheet "{wanted}". The workbook has: {titles}.')
    tables = {}
    for sheet in sheets:
        # The read-only reader, which alone is safe on a large sheet, does not report merges.
        xml = archive.read(sheet._worksheet_path)
        formulas = _formula_cells(data, sheet.title) if _FORMULA.search(xml) else set()
        if table := find_table(_rows(sheet, formulas)):
            _spread_merged(table, xml)
            tables[sheet.title] = table
    return tables


def _cells(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # Some programs write a wrong size, which would cut the table short.
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > _LAST_EXCEL_ROW:
            raise ValueError("a row past the end of the sheet")
        yield row[:MAX_COLUMNS]


def _formula_cells(data: bytes, title: str) -> set[tuple[int, int]]:
    sheet = load_workbook(io.BytesIO(data), read_only=True)[title]
    return {(c.row, c.column) for row in _cells(sheet) for c in row if c.data_type == "f"}


def _rows(sheet: Any, formulas: set[tuple[int, int]]) -> Iterator[Row]:
    for number, row in enumerate(_cells(sheet), 1):
        yield tidy(_text(cell, (number, n) in formulas) for n, cell in enumerate(row, 1))


def _text(cell: Any, is_formula: bool) -> str:
    match cell.value:
        case None:
            return NOT_CALCULATED if is_formula and cell.data_type == "n" else ""
        case date() as day:
            return f"{day:%Y-%m-%d}"
        case float() as number if number.is_integer():
            return str(int(number))
        case value:
            return str(value)


def _spread_merged(table: Table, xml: bytes) -> None:
    """A cell merged down over several people's rows holds for each of them."""
    last = max(table.rows, default=0)
    budget = len(table.rows) * MAX_COLUMNS
    for reference in _MERGED.findall(xml):
        left, top, _, bottom = (edge or 0 for edge in range_boundaries(reference.decode()))
        source = table.rows.get(top, [])
        if left > len(source):
            continue
        below = range(top + 1, min(bottom, last) + 1)
        if (budget := budget - len(below)) < 0:
            raise ValueError("merged cells overlap")
        for row in filter(None, map(table.rows.get, below)):
            row.extend([""] * (left - len(row)))
            row[left - 1] = source[left - 1]
