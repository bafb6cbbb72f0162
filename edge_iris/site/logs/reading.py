"""Reading the doors' audit logs, as the site has collected them."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from datetime import date, datetime
from typing import TextIO

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.names import name_key
from edge_iris.site.logs.intake import ALARM, selection_of
from edge_iris.site.logs.stored_entry import open_row
from edge_iris.site.site import Site, Who
from edge_iris.site.store import log as rows
from edge_iris.site.store.log_keys import event_tag, on_wall_clock, sortable
from edge_iris.text.spreadsheet import as_cell

_ALARMS_SHOWN = 5


@dataclass(frozen=True, slots=True)
class AuditEntry:
    """An entry for people to read. It stands for `count` repeats, up to `last_time`.

    Times are in the door's time zone. `person` is their name today, if the site knows them, and
    `label` tells them from a namesake.
    """

    time: datetime
    door: str
    event: str
    person: str | None
    person_id: int | None
    reason: str
    clock_trusted: bool
    count: int
    last_time: datetime | None
    label: str | None

    @property
    def reason_with_repeats(self) -> str:
        if self.count == 1:
            return self.reason
        until = f", until {self.last_time:%Y-%m-%d %H:%M}" if self.last_time else ""
        return f"{self.reason} ({self.count:,} times{until})".lstrip()


def audit_log(
    site: Site,
    *,
    person: Who | None = None,
    door: str | None = None,
    events: Sequence[str] = (),
    since: date | None = None,
    until: date | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> tuple[list[AuditEntry], int]:
    """A page of entries, newest first, and how many match in all.

    `since` and `until` are on each door's wall clock: whole days, or `datetime`s.
    """
    start = _bound(since, "") if since else None
    end = _bound(until, "T24") if until else None
    if start and end and end < start:
        raise EdgeIrisError(f"The period cannot end on {until}, before it begins on {since}.")
    with site.reading():
        selection = replace(_selection(site, person, door, events), since=start, before=end)
        found = rows.newest_first(site.database, selection, limit, offset)
        return [_read(site, row) for row in found], rows.count(site.database, selection)


class LogFollower:
    """Gives what any program adds to the log from now on. An entry that grows comes again.

    A follower that is given the `place` of an earlier one goes on from there.
    """

    def __init__(
        self,
        site: Site,
        *,
        person: Who | None = None,
        door: str | None = None,
        events: Sequence[str] = (),
        place: int | None = None,
    ) -> None:
        self._site = site
        with site.reading():
            self._selection = _selection(site, person, door, events)
            self.place = rows.end(site.database) if place is None else place
            self._gaps: set[bytes] = set()

    def news(self) -> list[AuditEntry]:
        """Oldest first."""
        database = self._site.database
        with self._site.reading():
            found = rows.added_after(database, self._selection, self.place)
            found = [row for row in found if row.tag not in self._gaps]
            self._gaps |= {row.tag for row in found if not row.repeats}
            self.place = rows.end(database)
            return [_read(self._site, row) for row in found]


def latest_alarms(site: Site) -> tuple[list[AuditEntry], int]:
    return audit_log(site, events=[ALARM], limit=_ALARMS_SHOWN)


def events_logged(site: Site) -> list[str]:
    with site.reading():
        return sorted(open_row(site, r).entry.event for r in rows.one_of_each_event(site.database))


def write_csv(entries: Iterable[AuditEntry], file: TextIO) -> None:
    """The columns have the names of the fields in JSON."""
    columns = [field.name for field in fields(AuditEntry) if field.name != "label"]
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_cell(getattr(entry, column)) for column in columns] for entry in entries)


def _selection(
    site: Site, person: Who | None, door: str | None, events: Sequence[str]
) -> rows.Selection:
    return replace(
        rows.Selection() if person is None else selection_of(site, site.person(person)),
        door=None if door is None else _door_id(site, door),
        event_tags=[event_tag(site.vault, _event_named(event)) for event in events],
    )


def _bound(end: date, whole_day: str) -> str:
    return sortable(end) if isinstance(end, datetime) else f"{end}{whole_day}"


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    return as_cell(value) if isinstance(value, str) else value


def _door_id(site: Site, name: str) -> int:
    return (site.settings.removed_doors.get(name_key(name)) or site.door(name)).id


def _event_named(text: str) -> str:
    return " ".join(text.lower().replace("_", " ").replace("-", " ").split())


def _read(site: Site, row: rows.LogRow) -> AuditEntry:
    stored = open_row(site, row)
    entry, person = stored.entry, site.find_person(row.person) if row.person else None
    return AuditEntry(
        time=on_wall_clock(entry.time, stored.time_zone),
        door=stored.door,
        event=entry.event,
        person=person.name if person else entry.person,
        person_id=person.id if person else None,
        reason=entry.reason,
        clock_trusted=entry.clock_trusted,
        count=entry.count,
        last_time=on_wall_clock(entry.last_time, stored.time_zone) if entry.last_time else None,
        label=site.label(person) if person else entry.person,
    )
