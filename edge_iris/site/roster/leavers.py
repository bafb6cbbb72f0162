"""Finds the leavers in a table, even one that cannot be imported, so that none is passed over."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from edge_iris.site.records import PersonStatus
from edge_iris.site.roster.columns import (
    STATUS_COLUMNS,
    YES_OR_NO,
    Column,
    heading_key,
    status_meant,
)
from edge_iris.site.roster.lines import cells_of, name_in
from edge_iris.site.roster.meanings import IGNORE, Glossary
from edge_iris.site.roster.questions import Leaver, Leavers, Question, RosterError
from edge_iris.site.roster.table import RosterTable, Row
from edge_iris.text.dates import readings

_ABOUT_LEAVING = re.compile(
    r"terminat|leav|left|exit|separation|departure|resign|retire|offboard|expir|finish|"
    r"\b(?:end|ends|ended|last day|term d\w+)\b"
)
_ABOUT_STATUS = re.compile(
    r"a[ck]ti[vf]|abled|employed|\bstat(?:e|us)?\b|status|suspend|archived|deleted|current|still"
)
# Where a program joins the words of a heading, as in "contract_end" and "ContractEnd".
_WORD_JOINT = re.compile(r"_|(?<=[a-z])(?=[A-Z])")


@contextmanager
def naming(leavers: Leavers) -> Iterator[None]:
    """Attaches these leavers to any `RosterError` that passes."""
    try:
        yield
    except RosterError as error:
        error.leavers = leavers
        raise


def leavers_in(table: RosterTable, glossary: Glossary, complete: bool) -> Leavers:
    """A status or an end that cannot be read counts too, since it may be a leaver's."""
    columns = glossary.columns_of(table.header)
    doubtful = _doubtful_cells(table, columns, glossary)
    rows = [(row, cells_of(row, table.header, columns, glossary)) for row in table.rows.values()]
    rows_of = Counter(name_in(cells) for _, cells in rows)
    leavers = []
    for row, cells in rows:
        name, number = name_in(cells), cells.get(Column.STAFF_NUMBER) or None
        is_a_doors_rule = cells.get(Column.DOORS) and rows_of[name] > 1
        ends = [cells.get(Column.LEAVING), None if is_a_doors_rule else cells.get(Column.UNTIL)]
        statuses = {status_meant(c, cells[c]) for c in STATUS_COLUMNS if cells.get(c)}
        if statuses - {PersonStatus.ACTIVE} or doubtful.keys() & enumerate(row):
            leavers.append(Leaver(name, number))
        elif any(ends):
            days = [day for text in filter(None, ends) for day in readings(text).values()]
            leavers.append(Leaver(name, number, max(days, default=None)))
    numbers = (cells.get(Column.STAFF_NUMBER) for _, cells in rows if complete)
    return Leavers(leavers, frozenset(filter(None, numbers)))


def tells_who_left(header: Row, columns: Sequence[Column | None], glossary: Glossary) -> bool:
    """A list of cards does not, nor does the site's own export, which only repeats the site.

    A column that the site was told to ignore counts, since it may have caused a false warning.
    """
    about_leaving = {*STATUS_COLUMNS, Column.LEAVING, Column.UNTIL}
    return Column.STAMP not in columns and any(
        column in about_leaving if column else glossary.was_told(heading)
        for heading, column in zip(header, columns, strict=True)
    )


def ask_about_unused_columns(
    table: RosterTable, columns: Sequence[Column | None], glossary: Glossary
) -> None:
    """A column that is not understood is harmless, unless it may say that someone has left."""
    for (place, text), meanings in _doubtful_cells(table, columns, glossary).items():
        heading = table.header[place]
        row = next(n for n, row in table.rows.items() if row[place : place + 1] == [text])
        raise Question(
            f'Row {row} has "{text}" under "{heading}", which may mean that someone has left. '
            "What is that column?",
            "column",
            {f"{heading}={column}": words for column, words in meanings.items()}
            | {f"{heading}={IGNORE}": "It has nothing to do with access"},
        )


def _doubtful_cells(
    table: RosterTable, columns: Sequence[Column | None], glossary: Glossary
) -> dict[tuple[int, str], dict[Column, str]]:
    """By place and text, with what the column could then be."""
    return {
        (place, text): meanings
        for place, heading in enumerate(table.header)
        if heading and not columns[place] and not glossary.was_told(heading)
        for text in sorted(table.texts_at(place))
        if (meanings := _could_be(heading, text))
    }


def _could_be(heading: str, text: str) -> dict[Column, str]:
    heading = _WORD_JOINT.sub(" ", heading).casefold()
    about_leaving = _ABOUT_LEAVING.search(heading)
    if status_meant(Column.STATUS, text) not in (None, PersonStatus.ACTIVE):
        return {Column.STATUS: "It gives each person's status"}
    if about_leaving and readings(text):
        return {Column.LEAVING: "It gives the day on which someone leaves"}
    if (about_leaving or _ABOUT_STATUS.search(heading)) and heading_key(text) in YES_OR_NO:
        return {
            Column.ACTIVE: "Yes means that they may enter",
            Column.INACTIVE: "Yes means that they are kept out for now",
            Column.HAS_LEFT: "Yes means that they have left",
        }
    return {}
