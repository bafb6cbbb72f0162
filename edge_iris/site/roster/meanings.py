"""What a site's own headings and values mean. The site remembers them for later rosters."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from edge_iris.protocol.names import clean_name, name_key
from edge_iris.site.records import Meaning, PersonStatus
from edge_iris.site.roster.columns import (
    DATE_COLUMNS,
    LIST_COLUMNS,
    STATUS_COLUMNS,
    USUAL_COLUMNS,
    Column,
    heading_key,
)
from edge_iris.site.roster.questions import Answers, RosterError
from edge_iris.site.site import Site

IGNORE = "ignore"
MAX_MEANINGS = 1_000
# Not the columns that say who someone is: a meaning would outlive that person's erasure.
VALUE_COLUMNS = (*STATUS_COLUMNS, *LIST_COLUMNS, *DATE_COLUMNS, Column.HOURS)
HEADING_MEANINGS = (*(column for column in Column if column is not Column.STAMP), IGNORE)


class Glossary:
    """The meanings that the site remembers, overruled by those given for this import."""

    def __init__(self, remembered: Iterable[Meaning] = (), given: Sequence[Meaning] = ()) -> None:
        self._means = {_key(meaning): meaning.means for meaning in (*remembered, *given)}
        self._given = {_key(meaning) for meaning in given}

    def was_told(self, heading: str) -> bool:
        return ("", name_key(heading)) in self._means

    def columns_of(self, row: Sequence[str]) -> list[Column | None]:
        """The column that each cell names; empty if the row cannot be a roster's header."""
        is_export = Column.STAMP in map(self._column, row)
        columns = [self._column(cell, is_export) for cell in row]
        known = set(columns) - {None}
        named = Column.NAME in known or {Column.FIRST_NAME, Column.LAST_NAME} <= known
        numbered = Column.STAFF_NUMBER in known and (len(known) > 1 or len(row) == 1)
        return columns if named or numbered else []

    def value(self, column: Column, text: str) -> str | None:
        """None for a value that is ignored."""
        means = self._means.get((column.value, name_key(text))) if self._means else None
        return None if means == IGNORE else means or text

    def _column(self, heading: str, is_export: bool = False) -> Column | None:
        key = "", name_key(heading)
        # What was said about HR's "Hours" is not about the "Hours" of the site's own export.
        if is_export and heading in tuple(Column) and key not in self._given:
            return Column(heading)
        if means := self._means.get(key):
            return None if means == IGNORE else Column(means)
        return USUAL_COLUMNS.get(heading_key(heading))


def heading_meaning(heading: str, means: str) -> Meaning:
    means = IGNORE if name_key(means) == IGNORE else _named_column(means, HEADING_MEANINGS)
    return Meaning("", clean_name(heading), means)


def value_meaning(column: str, text: str, means: str) -> Meaning:
    column, means = _named_column(column, VALUE_COLUMNS), clean_name(means)
    words = [*PersonStatus, IGNORE] if column in STATUS_COLUMNS else [IGNORE]
    if name_key(means) in words:
        means = name_key(means)
    elif column in STATUS_COLUMNS:
        raise RosterError(f'A status cannot mean "{means}". Use one of: {", ".join(words)}.')
    return Meaning(column, clean_name(text), means)


def meanings_in(answers: Answers) -> list[Meaning]:
    meanings = []
    for answer in answers.columns:
        heading, _, means = answer.rpartition("=")
        if not heading:
            raise RosterError(f'Write "{answer}" as HEADING=MEANING, like "Austritt=Leaving date".')
        meanings.append(heading_meaning(heading, means))
    for answer in answers.values:
        column, _, rest = answer.partition(":")
        text, _, means = rest.rpartition("=")
        if not text:
            raise RosterError(f'Write "{answer}" as COLUMN:TEXT=MEANING, like "Until:TBD=ignore".')
        meanings.append(value_meaning(column, text, means))
    return meanings


def remember(site: Site, meanings: Sequence[Meaning]) -> None:
    with site.transaction():
        known = site.settings.roster_meanings
        merged = tuple({_key(meaning): meaning for meaning in (*known, *meanings)}.values())
        if len(merged) > MAX_MEANINGS:
            raise RosterError(f"A site remembers at most {MAX_MEANINGS:,} meanings. Forget some.")
        if merged != known:
            site.save_settings(replace(site.settings, roster_meanings=merged))
            site.note("changed how rosters are read")


def forget(site: Site, text: str) -> None:
    with site.transaction():
        known = site.settings.roster_meanings
        kept = tuple(meaning for meaning in known if name_key(meaning.text) != name_key(text))
        if kept == known:
            raise RosterError(f'The site remembers no meaning of "{text}".')
        site.save_settings(replace(site.settings, roster_meanings=kept))
        site.note("changed how rosters are read")


def describe_meaning(meaning: Meaning) -> str:
    subject = f'"{meaning.text}" under {meaning.column}'
    if not meaning.column:
        subject = f'The heading "{meaning.text}"'
    return f"{subject} {'is ignored' if meaning.means == IGNORE else f'means {meaning.means}'}."


def _key(meaning: Meaning) -> tuple[str, str]:
    return meaning.column, name_key(meaning.text)


def _named_column(text: str, among: Sequence[str]) -> str:
    column = USUAL_COLUMNS.get(heading_key(text))
    if column is None or column not in among:
        raise RosterError(f'"{text}" is not one of: {", ".join(among)}.')
    return column.value
