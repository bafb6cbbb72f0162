"""Reading the history of changes that every operation adds to."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import TextIO

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.names import name_key
from edge_iris.site.actor import Actor
from edge_iris.site.site import Site, Who
from edge_iris.site.store import history as rows
from edge_iris.text.spreadsheet import as_cell

# Some systems cannot turn a date outside these years into a time.
_EARLIEST, _LATEST = datetime(1971, 1, 1), datetime(3000, 1, 1)


@dataclass(frozen=True, slots=True)
class Change:
    time: float
    text: str
    person_id: int | None
    person: str | None
    by: Actor

    @property
    def fields(self) -> dict[str, object]:
        """The change as JSON and CSV give it."""
        return {
            "time": self.time,
            "person": self.person,
            "change": self.text,
            "operator": self.by.name or None,
            "signed_in": self.by.signed_in,
        }


def history(
    site: Site,
    *,
    person: Who | None = None,
    door: str | None = None,
    operator: str | None = None,
    since: date | None = None,
    until: date | None = None,
    limit: int | None = None,
    offset: int = 0,
    traffic: bool = True,
) -> tuple[list[Change], int]:
    """A page of changes, newest first, and how many match in all.

    `since` and `until` are whole days or `datetime`s, on this computer's clock. `traffic` includes
    the lines about bundles and receipts.
    """
    start = _seconds(since, time.min) if since else None
    end = _seconds(until, time.max) if until else None
    if start and end and end < start:
        raise EdgeIrisError(f"The period cannot end on {until}, before it begins on {since}.")
    with site.reading():
        if door is not None and name_key(door) not in site.settings.removed_doors:
            site.door(door)  # A misspelt name must not pass for a door without changes.
        if operator is not None and name_key(operator) not in map(name_key, actors(site)):
            raise EdgeIrisError(f'Nobody called "{operator}" has made a change.')
        whose = None if person is None else site.person(person).id
        wanted = rows.HistoryFilter(whose, door, operator, start, end, traffic)
        changes = []
        for number, line in rows.newest_first(site.database, site.vault, wanted, limit, offset):
            name = site.label(site.person(number)) if number else None
            by = Actor(line.by, line.signed_in)
            changes.append(Change(line.time, line.text, number, name, by))
        return changes, rows.count(site.database, site.vault, wanted)


def actors(site: Site) -> list[str]:
    """The operators and the computer's users whom the history names."""
    with site.reading():
        return sorted(rows.actors(site.database, site.vault), key=name_key)


def write_csv(changes: Iterable[Change], file: TextIO) -> None:
    columns = ["time", "person", "change", "operator", "signed_in"]
    writer = csv.DictWriter(file, columns, lineterminator="\n")
    writer.writeheader()
    for change in changes:
        cells = {k: as_cell(v) if isinstance(v, str) else v for k, v in change.fields.items()}
        moment = datetime.fromtimestamp(change.time).astimezone()
        writer.writerow(cells | {"time": moment.isoformat(" ", "seconds")})


def latest_change(site: Site, person: int | None = None) -> int:
    """Rises with every change to the site, or to one person. Traffic and orders do not count."""
    return rows.latest_change(site.database, person)


def latest_line(site: Site) -> int:
    return rows.latest(site.database)


def note_traffic(site: Site, text: str) -> None:
    """Record a bundle or a receipt. It decides nothing, so it makes nobody's page out of date."""
    site.note(text, rows.TRAFFIC)


def note_order(site: Site, text: str) -> None:
    """Record a remote unlock or capture. Unlike traffic, the history always shows these."""
    site.note(text, rows.ORDER)


def _seconds(end: date, whole_day: time) -> float:
    moment = end if isinstance(end, datetime) else datetime.combine(end, whole_day)
    return min(max(moment, _EARLIEST), _LATEST).timestamp()
