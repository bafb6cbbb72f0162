"""A roster's columns, and the headings that people give them."""

import re
from collections.abc import Sequence
from enum import StrEnum


class Column(StrEnum):
    NAME = "Name"
    FIRST_NAME = "First name"
    LAST_NAME = "Last name"
    STATUS = "Status"
    GROUPS = "Groups"
    CONSENT = "Consent"
    DOORS = "Doors"
    FROM = "From"
    UNTIL = "Until"
    HOURS = "Hours"
    BARRED = "Barred from"


_OTHER_HEADINGS = {
    Column.NAME: "names, full name, person, person name, employee name, display name",
    Column.FIRST_NAME: "given name, given names, forename, forenames",
    Column.LAST_NAME: "surname, family name",
    Column.STATUS: "access status",
    Column.GROUPS: "group, access group, access groups",
    Column.CONSENT: "consent date, consented, consented on, date of consent, consent given",
    Column.DOORS: "door, allowed doors",
    Column.FROM: "valid from, start, starts, start date, from date, first day",
    Column.UNTIL: "valid until, valid to, to, end, ends, end date, last day, expires, expires on, "
    "expiry, expiry date, expiration, expiration date",
    Column.HOURS: "weekly hours, access hours, schedule",
    Column.BARRED: "barred",
}


def _letters(heading: str) -> str:
    """Without case, spacing, punctuation or a remark in brackets, as in "Door(s)"."""
    return re.sub(r"\([^()]*\)|[\W_]", "", heading.casefold())


_COLUMN_BY_HEADING = {
    _letters(heading): column
    for column, others in _OTHER_HEADINGS.items()
    for heading in [column.value, *others.split(",")]
}


def columns_of(row: Sequence[str]) -> list[Column | None]:
    """The column that each cell names; empty if the row cannot be a roster's header."""
    columns = [_COLUMN_BY_HEADING.get(_letters(cell)) for cell in row]
    names_people = Column.NAME in columns or {Column.FIRST_NAME, Column.LAST_NAME} <= set(columns)
    return columns if names_people else []
