"""The doors' audit logs, gathered from sticks and kept in the site."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from zoneinfo import ZoneInfo

from msgspec import Struct, msgpack
from msgspec.structs import replace

from edge_iris.bundle.messages import LogEntry
from edge_iris.site.door_status import ERASED_PERSON
from edge_iris.site.marks import erased_under
from edge_iris.site.records import DoorRecord, PersonRecord
from edge_iris.site.site import Site, Who
from edge_iris.site.store.history import page

_LAST_TIME = 4e10  # Past this a broken clock's reading is no longer a date on every system.


@dataclass(frozen=True, slots=True)
class AuditEntry:
    """`time` is in the door's time zone. `person` is their name today, if the site knows them."""

    time: datetime
    door: str
    event: str
    person: str | None
    person_id: int | None
    reason: str
    clock_trusted: bool


class _Stored(Struct, frozen=True, array_like=True):
    door: str
    time_zone: str
    entry: LogEntry


def add_entries(site: Site, door: DoorRecord, entries: Sequence[LogEntry]) -> int:
    """Keep the entries that the site does not have yet, and say how many those were."""
    with site.transaction():
        namesakes = _exported_names(site, door)
        tags = {name: site.name_tag(name) for name in {e.person for e in entries} if name}
        holders = {
            name: namesakes.get(tag) or [(0.0, _holder(site, name))] for name, tag in tags.items()
        }
        present = {person.id for person in site.people()}
        rows = []
        for entry in entries:
            # By content, since a door's own numbers start again with a new SD card.
            tag = site.vault.tag("log", msgpack.encode((door.id, entry)))
            person = name_tag = None
            if entry.person:
                # A name can pass from one person to another; the entry's time says whose it was.
                known = holders[entry.person]
                person = next((n for since, n in known if since <= entry.time), known[-1][1])
                name_tag = None if person else tags[entry.person]
                if person and person not in present:
                    entry = _without_name(entry)
            day = _local(entry.time, door.time_zone).date().isoformat()
            record = site.encrypt(_Stored(door.name, door.time_zone, entry), f"log {tag.hex()}")
            rows.append((tag, door.id, entry.time, entry.number, day, person, name_tag, record))
        sql = "INSERT OR IGNORE INTO log VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        return max(0, site.database.run_many(sql, rows))


def audit_log(
    site: Site,
    *,
    person: Who | None = None,
    door: str | None = None,
    day: date | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> tuple[list[AuditEntry], int]:
    """A page of entries, newest first, and how many match in all. `day` is by the door's zone."""
    with site.reading():
        where, values = ("1", []) if person is None else _about(site, site.person(person))
        if door is not None:
            where, values = f"{where} AND door = ?", [*values, site.door(door).id]
        if day is not None:
            where, values = f"{where} AND day = ?", [*values, day.isoformat()]
        total = site.database.value(f"SELECT count(*) FROM log WHERE {where}", *values)
        rows = site.database.rows(
            f"SELECT tag, person, record FROM log WHERE {where} "
            "ORDER BY time DESC, number DESC LIMIT ? OFFSET ?",
            *values,
            *page(limit, offset),
        )
        return [_read(site, *row) for row in rows], total


def remove_name(site: Site, person: PersonRecord) -> None:
    """Keep a person's entries as the record of their doors, with nothing to say who it was."""
    where, values = _about(site, person)
    for tag, record in site.database.rows(f"SELECT tag, record FROM log WHERE {where}", *values):
        stored = site.decrypt(record, f"log {tag.hex()}", _Stored)
        record = site.encrypt(
            replace(stored, entry=_without_name(stored.entry)), f"log {tag.hex()}"
        )
        site.database.run(
            "UPDATE log SET person = ?, name_tag = NULL, record = ? WHERE tag = ?",
            person.id,
            record,
            tag,
        )


def _about(site: Site, person: PersonRecord) -> tuple[str, list[object]]:
    # A door logs a capture by name before the site has that person.
    tags = [site.name_tag(name) for name in (person.name, *person.former_names)]
    marks = ", ".join("?" * len(tags))
    return f"(person = ? OR (person IS NULL AND name_tag IN ({marks})))", [person.id, *tags]


def _exported_names(site: Site, door: DoorRecord) -> dict[bytes, list[tuple[float, int | None]]]:
    """Whom the door has known under each name, and since when; latest first."""
    holders: dict[bytes, list[tuple[float, int | None]]] = defaultdict(list)
    sql = "SELECT name_tag, since, person FROM exported WHERE door = ? ORDER BY since DESC"
    for tag, since, person in site.database.rows(sql, door.id):
        holders[tag].append((since, person))
    return holders


def _holder(site: Site, name: str) -> int | None:
    if people := site.named(name):
        return people[0].id if len(people) == 1 else None
    return erased_under(site, name)


def _without_name(entry: LogEntry) -> LogEntry:
    reason = entry.reason.replace(entry.person, ERASED_PERSON) if entry.person else entry.reason
    return replace(entry, person=ERASED_PERSON, reason=reason)


def _read(site: Site, tag: bytes, number: int | None, record: bytes) -> AuditEntry:
    stored = site.decrypt(record, f"log {tag.hex()}", _Stored)
    entry, person = stored.entry, site.find_person(number) if number else None
    return AuditEntry(
        time=_local(entry.time, stored.time_zone),
        door=stored.door,
        event=entry.event,
        person=person.name if person else entry.person,
        person_id=person.id if person else None,
        reason=entry.reason,
        clock_trusted=entry.clock_trusted,
    )


def _local(unix_time: float, time_zone: str) -> datetime:
    return datetime.fromtimestamp(
        unix_time if 0 < unix_time < _LAST_TIME else 0, ZoneInfo(time_zone)
    )
