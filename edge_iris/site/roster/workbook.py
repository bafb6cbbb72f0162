"""Finds the table in an xlsx or ods workbook, with each cell as the text that it stands for."""

import io
from collections.abc import Iterator
from datetime import datetime, time
from zipfile import ZipFile

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from edge_iris.site.roster.meanings import Glossary
from edge_iris.site.roster.questions import Question, RosterError
from edge_iris.site.roster.sheet_layout import ODS_CONTENT, SheetLayout, ods_layouts, xlsx_layouts
from edge_iris.site.roster.table import MAX_COLUMNS, RosterTable, Row, find_table, no_header, tidy
from edge_iris.text.lists import counted

MAX_UNPACKED_BYTES = 100_000_000
MAX_CELLS = 5_000_000  # calamine holds the whole rectangle around a sheet's values.
# What a formula without a saved result reads as. An empty cell would mean "no limit".
NOT_CALCULATED = "#UNCALCULATED!"


def read_workbook(data: bytes, sheet: str | None, glossary: Glossary) -> RosterTable:
    try:
        tables = _tables(data, sheet, glossary)
    except RosterError:
        raise
    except Exception as error:  # The zip and XML readers raise many kinds.
        raise RosterError(
            "The file is damaged, or not an xlsx or ods workbook. Save it again as xlsx or CSV."
        ) from error
    if len(tables) > 1:
        choices = {title: counted(len(table.rows), "row") for title, table in tables.items()}
        raise Question("Several sheets list people. Which is the roster?", "sheet", choices)
    [table] = tables.values()
    return table


def _tables(data: bytes, wanted: str | None, glossary: Glossary) -> dict[str, RosterTable]:
    archive = ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise RosterError(f"The workbook unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB.")
    is_ods = ODS_CONTENT in archive.namelist()
    layouts = ods_layouts(archive) if is_ods else xlsx_layouts(archive)
    if is_ods:  # All of its sheets are loaded on opening.
        _check_size(layouts)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    titles = _visible_sheets(book, wanted)
    _check_size({title: layouts[title] for title in titles})

    def rows_of(title: str) -> Iterator[Row]:
        return _rows(book.get_sheet_by_name(title, load_merged_cells=False), layouts[title])

    tables = {}
    for title in titles:
        if table := find_table(rows_of(title), glossary):
            _spread_merged(table, layouts[title])
            hidden = (row for rows in layouts[title].hidden_rows for row in _within(rows, table))
            table.hidden.extend(row for row in hidden if row in table.rows)
            tables[title] = table
    if not tables:
        raise no_header(rows_of(max(titles, key=lambda title: layouts[title].rows)))
    return tables


def _visible_sheets(book: CalamineWorkbook, wanted: str | None) -> list[str]:
    titles = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    chosen = [title for title in titles if wanted is None or title.casefold() == wanted.casefold()]
    if wanted is not None and not chosen:
        raise RosterError(f'There is no sheet "{wanted}". The workbook has: {", ".join(titles)}.')
    return chosen


def _check_size(layouts: dict[str, SheetLayout]) -> None:
    cells = 0
    for title, layout in layouts.items():
        if (cells := cells + layout.rows * layout.columns) > MAX_CELLS:
            raise RosterError(
                f'The sheet "{title}" has values as far as row {layout.rows:,} and column '
                f"{layout.columns:,}, and a workbook may span {MAX_CELLS:,} cells. Delete stray "
                "cells and other sheets, or save the roster as CSV."
            )


def _rows(sheet: CalamineSheet, layout: SheetLayout) -> Iterator[Row]:
    values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [[_text(value) for value in row[:MAX_COLUMNS]] for row in values]
    for number, column in layout.uncalculated:
        if column <= MAX_COLUMNS:
            rows.extend([] for _ in range(number - len(rows)))
            row = rows[number - 1]
            row.extend([""] * (column - len(row)))
            row[column - 1] = row[column - 1] or NOT_CALCULATED
    return map(tidy, rows)


def _text(value: object) -> str:
    match value:
        case CellError():
            return value.value
        case datetime() if value.time() == time.min:
            return f"{value:%Y-%m-%d}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
        case float() if value.is_integer():
            return str(int(value))
    return str(value)


def _within(rows: range, table: RosterTable) -> range:
    return range(rows.start, min(rows.stop, next(reversed(table.rows), 0) + 1))


def _spread_merged(table: RosterTable, layout: SheetLayout) -> None:
    """A cell merged down over several people's rows holds for each of them."""
    budget = MAX_CELLS
    for (top, left), bottom in layout.merged:
        source = table.rows.get(top, [])
        if left > len(source):
            continue
        below = _within(range(top + 1, bottom + 1), table)
        if (budget := budget - len(below)) < 0:
            raise ValueError("merged cells overlap")
        for row in filter(None, map(table.rows.get, below)):
            row.extend([""] * (left - len(row)))
            row[left - 1] = source[left - 1]
