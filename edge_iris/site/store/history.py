"""Reading the lines of the history."""

from edge_iris.site.store.database import Database

TRAFFIC = 0  # In place of a person: the line is of what went to or came from a door.
_MAX_ROW = 2**62  # Keeps a page number typed by hand inside SQLite's integers.


def count(database: Database, person: int | None, traffic: bool) -> int:
    where, values = _of(person, traffic)
    return int(database.value(f"SELECT count(*) FROM history {where}", *values))


def newest_first(
    database: Database, person: int | None, limit: int | None, offset: int, traffic: bool
) -> list[tuple[int | None, bytes]]:
    """Each line's person and record."""
    where, values = _of(person, traffic)
    sql = f"SELECT person, record FROM history {where} ORDER BY id DESC LIMIT ? OFFSET ?"
    return database.rows(sql, *values, *page(limit, offset))


def latest(database: Database, person: int | None, traffic: bool) -> int:
    where, values = _of(person, traffic)
    return database.value(f"SELECT id FROM history {where} ORDER BY id DESC LIMIT 1", *values) or 0


def page(limit: int | None, offset: int) -> tuple[int, int]:
    """The values for SQL's LIMIT and OFFSET."""
    return _MAX_ROW if limit is None else min(limit, _MAX_ROW), min(offset, _MAX_ROW)


def _of(person: int | None, traffic: bool) -> tuple[str, list[int]]:
    if person is not None:
        return "WHERE person = ?", [person]
    return ("", []) if traffic else ("WHERE person IS NOT ?", [TRAFFIC])
