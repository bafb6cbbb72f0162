"""The site's roster as CSV, in a form that imports again without changing anything."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator

from edge_iris.bundle.hours import format_hours
from edge_iris.bundle.rules import Schedule
from edge_iris.site.records import PersonRecord
from edge_iris.site.roster.columns import Column
from edge_iris.site.search import search_people
from edge_iris.site.site import Site
from edge_iris.spreadsheet import as_cell

_HEADER: list[Column] = [c for c in Column if c not in (Column.FIRST_NAME, Column.LAST_NAME)]


def export_roster(site: Site) -> bytes:
    """UTF-8 with a byte-order mark, without which Excel garbles all but ASCII."""
    text = io.StringIO()
    writer = csv.DictWriter(text, _HEADER, quoting=csv.QUOTE_ALL)
    writer.writeheader()
    for person in search_people(site):
        for row in _rows(person):
            writer.writerow({column: as_cell(str(value or "")) for column, value in row.items()})
    return text.getvalue().encode("utf-8-sig")


def _rows(person: PersonRecord) -> Iterator[dict[Column, object]]:
    doors_by_rule = defaultdict(list)
    for door, schedule in sorted(person.doors.items()):
        doors_by_rule[schedule].append(door)
    rules = [(schedule, ", ".join(doors)) for schedule, doors in doors_by_rule.items()]
    # The dates of a person's only row hold at every door, so a door's own dates need another.
    shares_row = len(rules) == 1 and not (rules[0][0].first_day or rules[0][0].last_day)
    schedule, doors = rules.pop() if shares_row else (Schedule(), "")
    yield {
        Column.NAME: person.name,
        Column.STATUS: person.status,
        Column.GROUPS: ", ".join(person.groups),
        Column.CONSENT: person.consent_on,
        Column.BARRED: ", ".join(person.barred),
        **_rule(Schedule(person.first_day, person.last_day, schedule.hours), doors),
    }
    for schedule, doors in rules:
        yield {Column.NAME: person.name, **_rule(schedule, doors)}


def _rule(schedule: Schedule, doors: str) -> dict[Column, object]:
    return {
        Column.DOORS: doors,
        Column.FROM: schedule.first_day,
        Column.UNTIL: schedule.last_day,
        Column.HOURS: format_hours(schedule.hours),
    }
