"""Adding a door's log, or any part of it, to what the site has, and taking a name out again."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from msgspec.structs import replace

from edge_iris.protocol.link.dialogue import LogMark
from edge_iris.protocol.messages import MERGE_REACH, Log, LogEntry, with_gaps
from edge_iris.protocol.names import name_key
from edge_iris.site.logs.age_limit import age_limit, apply_age_limit
from edge_iris.site.logs.stored_entry import StoredEntry, open_row
from edge_iris.site.people.tombstones import ERASED_PERSON, erased_under
from edge_iris.site.records import DoorRecord, PersonRecord
from edge_iris.site.site import Site
from edge_iris.site.store import log as rows
from edge_iris.site.store import log_keys

ALARM = "alarm"


@dataclass(frozen=True, slots=True)
class Added:
    """`lost` is by how many more entries are now missing."""

    entries: int = 0
    alarms: int = 0
    lost: int = 0


def add_log(site: Site, door: DoorRecord, log: Log) -> Added:
    """An entry that the site has is replaced only by a copy that counts more repeats."""
    with site.transaction():
        database, log_id = site.database, log.log_id
        deleted, too_old = age_limit(site).deleted_through(door.id, log_id)
        entries = [each for each in log.entries if each.number > deleted or each.time >= too_old]
        if not entries:
            return Added()
        numbers = [entry.number for entry in entries]
        last = max(deleted, rows.last_number(database, door.id, log_id))
        known = rows.repeats_between(database, door.id, log_id, min(numbers), max(numbers))
        tagged = {
            log_keys.entry_tag(site.vault, door.id, log_id, entry.number, entry.time): entry
            for entry in entries
        }
        owners = _Owners(site, door)
        rows.put(
            database,
            [
                _row(site, door, log_id, tag, *owners.settle(entry))
                for tag, entry in tagged.items()
                if entry.count > known.get(tag, 0)
            ],
        )
        new = [entry for tag, entry in tagged.items() if not known.get(tag)]
        if not new:
            return Added()
        fresh = {entry.number for entry in new}
        if fresh != set(range(last + 1, last + 1 + len(fresh))):
            _mark_gaps(site, door, log_id, deleted)
        apply_age_limit(site)
        lost = max(0, max(fresh) - last) - sum(number > last for number in fresh)
        return Added(len(new), sum(entry.event == ALARM for entry in new), lost)


def log_mark(site: Site, door: DoorRecord) -> LogMark:
    """From where the door must send its log for the site to have all of it."""
    if (row := rows.last_added(site.database, door.id)) is None:
        return LogMark()
    return LogMark(row.log_id, max(0, row.number - MERGE_REACH), anchor=(row.number, row.time))


def remove_name(site: Site, person: PersonRecord) -> None:
    """Keep a person's entries as the record of their doors, with nothing to say who it was."""
    for row in rows.newest_first(site.database, selection_of(site, person)):
        stored = open_row(site, row)
        nameless = replace(stored, entry=_without_name(stored.entry))
        record = site.encrypt(nameless, f"log {row.tag.hex()}")
        rows.set_owner(site.database, row.tag, person.id, record)


def selection_of(site: Site, person: PersonRecord) -> rows.Selection:
    # A door logs a capture by name before the site has that person.
    names = person.name, *person.former_names
    return rows.Selection(person.id, [site.name_tag(name) for name in names])


class _Owners:
    """Finds whom an entry is about."""

    def __init__(self, site: Site, door: DoorRecord) -> None:
        self._site = site
        self._is_present = cache(lambda number: site.find_person(number) is not None)
        self._by_id, self._by_name = cache(self._with_id), cache(self._with_name)
        self._exported: dict[bytes, list[tuple[float, int]]] = defaultdict(list)
        for tag, since, person in rows.names_at(site.database, door.id):
            self._exported[tag].append((since, person))

    def settle(self, entry: LogEntry) -> tuple[LogEntry, int | None]:
        """The entry as the site keeps it, and its person's id."""
        entry = replace(entry, image=None)  # A file's name may be a person's.
        if not entry.person:
            return entry, None
        if entry.person_id is not None:
            number = self._by_id(entry.person_id, entry.person)
        else:
            # A name can pass from one person to another; the entry's time says whose it was.
            known = self._by_name(entry.person, entry.event == "capture")
            number = next((n for since, n in known if since <= entry.time), known[-1][1])
        return _without_name(entry) if number and not self._is_present(number) else entry, number

    def _with_id(self, number: int, name: str) -> int | None:
        # After a restore, the site may have given the id to somebody else.
        person = self._site.find_person(number)
        if person and name_key(name) in map(name_key, (person.name, *person.former_names)):
            return number
        return erased_under(self._site, name)

    def _with_name(self, name: str, typed_at_door: bool) -> list[tuple[float, int | None]]:
        if not typed_at_door and (in_bundles := self._exported.get(self._site.name_tag(name))):
            return list(in_bundles)
        if people := self._site.named(name):
            return [(0.0, people[0].id if len(people) == 1 else None)]
        return [(0.0, erased_under(self._site, name))]


def _mark_gaps(site: Site, door: DoorRecord, log_id: str, deleted: int) -> None:
    """Gaps are worked out anew from all that the site has, so that a late file closes them.

    The numbers up to `deleted` are missing because of the age limit.
    """
    rows.delete_gaps(site.database, door.id, log_id)
    stored = rows.numbers(site.database, door.id, log_id)
    present = [LogEntry(deleted, 0, ""), *(LogEntry(n, at, "") for n, at in stored if n > deleted)]
    for gap in (entry for entry in with_gaps(present) if entry.event and entry.number > deleted):
        tag = log_keys.entry_tag(site.vault, door.id, log_id, -gap.number, gap.time)
        rows.put(site.database, [_row(site, door, log_id, tag, gap, None)._replace(repeats=0)])


def _row(
    site: Site, door: DoorRecord, log_id: str, tag: bytes, entry: LogEntry, person: int | None
) -> rows.LogRow:
    return rows.LogRow(
        tag=tag,
        door=door.id,
        time=entry.time,
        number=entry.number,
        local_time=log_keys.sortable(log_keys.on_wall_clock(entry.time, door.time_zone)),
        person=person,
        name_tag=site.name_tag(entry.person) if entry.person and not person else None,
        record=site.encrypt(StoredEntry(door.name, door.time_zone, entry), f"log {tag.hex()}"),
        log_id=log_id,
        event_tag=log_keys.event_tag(site.vault, entry.event),
        repeats=entry.count,
    )


def _without_name(entry: LogEntry) -> LogEntry:
    reason = entry.reason.replace(entry.person, ERASED_PERSON) if entry.person else entry.reason
    return replace(entry, person=ERASED_PERSON, reason=reason)
