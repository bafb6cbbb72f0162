"""The site's roster as CSV, in a form that imports again without changing anything."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from edge_iris.protocol.hours import format_hours
from edge_iris.protocol.rules import Schedule
from edge_iris.site.access.schedules import written
from edge_iris.site.people.search import search_people
from edge_iris.site.records import PersonRecord
from edge_iris.site.roster.columns import FLAG_COLUMNS, Column
from edge_iris.site.roster.lines import DOOR_ROW_MARK
from edge_iris.site.roster.stamps import stamp_of, standalone_rules
from edge_iris.site.site import Site
from edge_iris.text.spreadsheet import as_cell

_READ_ONLY = (Column.FIRST_NAME, Column.LAST_NAME, Column.LEAVING, *FLAG_COLUMNS)
# Programs may know the other columns by their place.
_LAST = (Column.STAFF_NUMBER, Column.FACILITY, Column.CARD, Column.STAMP)
_HEADER = [*(column for column in Column if column not in (*_READ_ONLY, *_LAST)), *_LAST]


def export_roster(site: Site) -> bytes:
    """UTF-8 with a byte-order mark, without which Excel garbles all but ASCII."""
    text = io.StringIO()
    writer = csv.DictWriter(text, _HEADER, quoting=csv.QUOTE_ALL)
    writer.writeheader()
    for person in search_people(site):
        who = {Column.NAME: person.name, Column.STAFF_NUMBER: person.staff_number}
        stamp = stamp_of(site, person)
        for number, row in enumerate(_rows(person)):
            cells = (row | who | {Column.STAMP: stamp + (DOOR_ROW_MARK if number else "")}).items()
            writer.writerow({column: as_cell(str(value or "")) for column, value in cells})
    return text.getvalue().encode("utf-8-sig")


def _rows(person: PersonRecord) -> Iterator[dict[Column, object]]:
    doors_by_rule = defaultdict(list)
    for door, schedule in sorted(standalone_rules(person).items()):
        doors_by_rule[schedule].append(door)
    rules = [(schedule, ", ".join(doors)) for schedule, doors in doors_by_rule.items()]
    # The dates of a person's only row hold at every door, so a door's own dates need another.
    shares_row = len(rules) == 1 and not (rules[0][0].first_day or rules[0][0].last_day)
    schedule, doors = rules.pop() if shares_row else (Schedule(), "")
    yield {
        Column.STATUS: person.status,
        Column.GROUPS: ", ".join(person.groups),
        Column.CONSENT: person.consent_on,
        # In one cell, a spreadsheet would take the two for a time of day.
        Column.FACILITY: person.card and str(person.card.facility),
        Column.CARD: person.card and str(person.card.number),
        Column.BARRED: ", ".join(person.barred),
        **_rule(replace(person.dates, hours=schedule.hours), doors),
    }
    for schedule, doors in rules:
        yield _rule(schedule, doors)


def _rule(schedule: Schedule, doors: str) -> dict[Column, object]:
    return {
        Column.DOORS: doors,
        Column.FROM: written(schedule.first),
        Column.UNTIL: written(schedule.last),
        Column.HOURS: format_hours(schedule.hours),
    }
