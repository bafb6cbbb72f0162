"""A roster's columns, and the words that people and HR programs use in and above them."""

import re
import unicodedata
from enum import StrEnum

from edge_iris.site.records import PersonStatus


class Column(StrEnum):
    NAME = "Name"
    FIRST_NAME = "First name"
    LAST_NAME = "Last name"
    STAFF_NUMBER = "Staff number"
    STATUS = "Status"
    ACTIVE = "Active"
    INACTIVE = "Inactive"
    HAS_LEFT = "Has left"
    GROUPS = "Groups"
    CONSENT = "Consent"
    DOORS = "Doors"
    FROM = "From"
    UNTIL = "Until"
    LEAVING = "Leaving date"
    HOURS = "Hours"
    BARRED = "Barred from"
    FACILITY = "Facility code"
    CARD = "Card number"
    STAMP = "Export stamp"


NAME_COLUMNS = (Column.NAME, Column.FIRST_NAME, Column.LAST_NAME)
LIST_COLUMNS = (Column.GROUPS, Column.DOORS, Column.BARRED)
DATE_COLUMNS = (Column.CONSENT, Column.FROM, Column.UNTIL, Column.LEAVING)
# Columns of yes and no, with the status that each of the two answers gives.
FLAG_COLUMNS = {
    Column.ACTIVE: {True: PersonStatus.ACTIVE, False: PersonStatus.SUSPENDED},
    Column.INACTIVE: {True: PersonStatus.SUSPENDED, False: PersonStatus.ACTIVE},
    Column.HAS_LEFT: {True: PersonStatus.REVOKED, False: PersonStatus.ACTIVE},
}
STATUS_COLUMNS = (Column.STATUS, *FLAG_COLUMNS)
YES_OR_NO = dict.fromkeys(("yes", "y", "true", "t", "1", "x"), True) | dict.fromkeys(
    ("no", "n", "false", "f", "0"), False
)
# What people write for an empty cell.
NOTHING = ("-", "\N{EN DASH}", "\N{EM DASH}", "n/a", "none", "null")

_STAFF_NUMBERS = ", ".join(
    f"{who} {what}"
    for who in ("staff", "employee", "emp", "personnel", "payroll", "worker", "associate")
    for what in ("number", "no", "nr", "id", "code", "#")
)
_OTHER_HEADINGS = {
    Column.NAME: "names, full name, person, person name, employee name, staff name, display name, "
    "legal name, full legal name",
    Column.FIRST_NAME: "given name, given names, forename, forenames, legal first name",
    Column.LAST_NAME: "surname, family name, legal last name",
    Column.STAFF_NUMBER: f"id, {_STAFF_NUMBERS}",
    Column.STATUS: "access status, employment status, employee status, worker status, staff status",
    Column.ACTIVE: "is active, active flag, active employee, employed, currently employed, "
    "enabled, is enabled, account enabled",
    Column.INACTIVE: "is inactive, suspended, is suspended, disabled, is disabled, "
    "account disabled, deactivated, on leave",
    Column.HAS_LEFT: "left, leaver, is leaver, terminated, is terminated",
    Column.GROUPS: "group, access group, access groups",
    Column.CONSENT: "consent date, consented, consented on, date of consent, consent given",
    Column.DOORS: "door, allowed doors",
    Column.FROM: "valid from, start, starts, start date, from date, first day",
    Column.UNTIL: "valid until, valid to, to, end, ends, end date, last day, expires, expires on, "
    "expiry, expiry date, expiration, expiration date",
    Column.LEAVING: "termination date, date of termination, terminated on, term date, leave date, "
    "date of leaving, date left, exit date, separation date, last working day, last day worked, "
    "date terminated, last day of employment, employment end date, "
    "contract end, contract end date",
    Column.HOURS: "weekly hours, access hours, schedule",
    Column.BARRED: "barred",
    Column.FACILITY: "facility",
    Column.CARD: "card, card no, card nr, card #, card id, access card",
    Column.STAMP: "export stamp",
}
_STATUSES = {
    PersonStatus.ACTIVE: "employed, current, enabled",
    PersonStatus.SUSPENDED: "inactive, not active, disabled, deactivated, on leave, leave, "
    "leave of absence, on hold, furloughed, sabbatical, parental leave, maternity leave, "
    "paternity leave, sick leave, garden leave, unpaid leave, paid leave",
    PersonStatus.REVOKED: "terminated, left, leaver, former, ex-employee, resigned, retired, "
    "dismissed, separated, deceased, termed, laid off, offboarded, departed, exited, withdrawn",
}


def heading_key(heading: str) -> str:
    """Without case, spacing, punctuation or a remark in brackets, as in "Door(s) [Required]"."""
    return re.sub(r"\([^()]*\)|\[[^][]*\]|[^\w#]|_", "", heading.casefold()).lstrip("#")


USUAL_COLUMNS = {
    heading_key(heading): column
    for column, others in _OTHER_HEADINGS.items()
    for heading in [column.value, *others.split(",")]
}
USUAL_STATUSES = {
    heading_key(word): status
    for status, others in _STATUSES.items()
    for word in [status.value, *others.split(",")]
}


def status_meant(column: Column, text: str) -> PersonStatus | None:
    """The status that a cell in one of the `STATUS_COLUMNS` gives, if its words are known."""
    key = heading_key(unicodedata.normalize("NFKC", text))
    if column in FLAG_COLUMNS and key in YES_OR_NO:
        return FLAG_COLUMNS[column][YES_OR_NO[key]]
    status = USUAL_STATUSES.get(key)
    # "Active (on leave)" is not just "Active".
    return None if status is PersonStatus.ACTIVE and re.search(r"[([]", text) else status
