"""The rows of the doors' logs."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from edge_iris.site.store.database import Database
from edge_iris.site.store.history import page


class LogRow(NamedTuple):
    """`repeats` is 0 for a gap that the site worked out from the numbers around it."""

    tag: bytes
    door: int
    time: float
    number: int
    local_time: str
    person: int | None
    name_tag: bytes | None
    record: bytes
    log_id: str
    event_tag: bytes
    repeats: int


@dataclass(frozen=True, slots=True)
class Selection:
    """`name_tags` finds the entries that name `person` from before the site had them."""

    person: int | None = None
    name_tags: Sequence[bytes] = ()
    door: int | None = None
    event_tags: Sequence[bytes] = ()
    since: str | None = None
    before: str | None = None


def put(database: Database, rows: Iterable[LogRow]) -> None:
    database.run_many(f"INSERT OR REPLACE INTO log VALUES ({_placeholders(LogRow._fields)})", rows)


def set_owner(database: Database, tag: bytes, person: int, record: bytes) -> None:
    """The row is updated in place, so that a live view does not take it for a new entry."""
    sql = "UPDATE log SET person = ?, name_tag = NULL, record = ? WHERE tag = ?"
    database.run(sql, person, record, tag)


def last_added(database: Database, door: int) -> LogRow | None:
    """The last entry that is not a gap. The first query is quick, and finds it in most cases."""
    for test in ("door = ?", "door = ? AND repeats"):
        sql = f"SELECT * FROM log WHERE rowid = (SELECT max(rowid) FROM log WHERE {test})"
        if found := database.rows(f"{sql} AND repeats", door):
            return LogRow(*found[0])
    return None


def end(database: Database) -> int:
    """The last rowid. Rows that are added or updated from now on get a higher one."""
    return database.value("SELECT max(rowid) FROM log") or 0


def added_after(database: Database, selection: Selection, place: int) -> list[LogRow]:
    where, values = _where(selection)
    sql = f"SELECT * FROM log NOT INDEXED WHERE rowid > ? AND {where}"
    found = [LogRow(*row) for row in database.rows(sql, place, *values)]
    return sorted(found, key=lambda row: (row.time, row.number))


def repeats_between(
    database: Database, door: int, log_id: str, first: int, last: int
) -> dict[bytes, int]:
    sql = "SELECT tag, repeats FROM log WHERE door = ? AND log_id = ? AND number BETWEEN ? AND ?"
    return dict(database.rows(sql, door, log_id, first, last))


def last_number(database: Database, door: int, log_id: str) -> int:
    sql = "SELECT max(number) FROM log WHERE door = ? AND log_id = ?"
    return database.value(sql, door, log_id) or 0


def numbers(database: Database, door: int, log_id: str) -> list[tuple[int, float]]:
    """(number, time) of each entry, in order."""
    sql = "SELECT number, time FROM log WHERE door = ? AND log_id = ? AND repeats ORDER BY number"
    return database.rows(sql, door, log_id)


def delete_gaps(database: Database, door: int, log_id: str) -> None:
    database.run("DELETE FROM log WHERE door = ? AND log_id = ? AND NOT repeats", door, log_id)


def latest_time(database: Database) -> float:
    return database.value("SELECT max(time) FROM log") or 0.0


def count_before(database: Database, time: float) -> int:
    return int(database.value("SELECT count(*) FROM log WHERE time < ?", time))


def logs_with_entries_before(database: Database, time: float) -> list[tuple[int, str]]:
    sql = "SELECT DISTINCT door, log_id FROM log INDEXED BY log_by_time WHERE time < ?"
    return database.rows(sql, time)


def old_after_new(database: Database, door: int, log_id: str, time: float) -> list[LogRow]:
    """The rows dated before `time` that were logged after one that is not."""
    of_log = "door = ?1 AND log_id = ?2"
    first_new = f"SELECT number FROM log WHERE {of_log} AND time >= ?3 ORDER BY number LIMIT 1"
    sql = f"SELECT * FROM log INDEXED BY log_of_door WHERE {of_log} AND time < ?3"
    found = database.rows(f"{sql} AND number > ({first_new})", door, log_id, time)
    return [LogRow(*row) for row in found]


def delete_before(
    database: Database, door: int, log_id: str, time: float, spared: Collection[bytes]
) -> tuple[int, int]:
    """Returns how many rows were deleted, and the highest number among them."""
    sql = "SELECT tag, number FROM log WHERE door = ? AND +log_id = ? AND time < ?"
    old = {tag: n for tag, n in database.rows(sql, door, log_id, time) if tag not in spared}
    database.run_many("DELETE FROM log WHERE tag = ?", [(tag,) for tag in old])
    return len(old), max(old.values(), default=0)


def count(database: Database, selection: Selection) -> int:
    where, values = _where(selection)
    return int(database.value(f"SELECT count(*) FROM log WHERE {where}", *values))


def newest_first(
    database: Database, selection: Selection, limit: int | None = None, offset: int = 0
) -> list[LogRow]:
    where, values = _where(selection)
    sql = f"SELECT * FROM log WHERE {where} ORDER BY time DESC, number DESC LIMIT ? OFFSET ?"
    return [LogRow(*row) for row in database.rows(sql, *values, *page(limit, offset))]


def one_of_each_event(database: Database) -> list[LogRow]:
    found: list[LogRow] = []
    sql = "SELECT * FROM log WHERE event_tag > ? ORDER BY event_tag LIMIT 1"
    while rows := database.rows(sql, found[-1].event_tag if found else b""):
        found.append(LogRow(*rows[0]))
    return found


def names_at(database: Database, door: int) -> list[tuple[bytes, float, int]]:
    """Whom a name meant at a door, for entries that carry no id: (name tag, since, person).

    The latest comes first.
    """
    sql = "SELECT name_tag, since, person FROM log_names WHERE door = ? ORDER BY since DESC"
    return database.rows(sql, door)


def _where(selection: Selection) -> tuple[str, list[object]]:
    tests: list[str] = ["1"]
    values: list[object] = []
    if selection.person is not None:
        names = selection.name_tags
        tests.append(f"(person = ? OR (person IS NULL AND name_tag IN ({_placeholders(names)})))")
        values += [selection.person, *names]
    if selection.event_tags:
        tests.append(f"event_tag IN ({_placeholders(selection.event_tags)})")
        values += selection.event_tags
    for test, value in (
        # The plus makes SQLite use the index of events, since a door has far more of other entries.
        ("+door = ?" if selection.event_tags else "door = ?", selection.door),
        ("local_time >= ?", selection.since),
        ("local_time < ?", selection.before),
    ):
        if value is not None:
            tests.append(test)
            values.append(value)
    return " AND ".join(tests), values


def _placeholders(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))
