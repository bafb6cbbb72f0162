"""Keyed hashes of what the site no longer holds, each with the id of the person it concerned."""

from collections.abc import Iterable, Sequence

from edge_iris.site.store.database import Database


def add(database: Database, tags: Iterable[bytes], person: int) -> None:
    database.run_many("INSERT OR REPLACE INTO erased VALUES (?, ?)", [(t, person) for t in tags])


def delete(database: Database, tags: Iterable[bytes]) -> None:
    database.run_many("DELETE FROM erased WHERE tag = ?", [(tag,) for tag in tags])


def people_of(database: Database, tags: Sequence[bytes]) -> dict[bytes, int]:
    """The person of each of those tags that the site has."""
    sql = f"SELECT tag, person FROM erased WHERE tag IN ({','.join('?' * len(tags))})"
    return dict(database.rows(sql, *tags))


def person_of(database: Database, tag: bytes) -> int | None:
    person: int | None = database.value("SELECT person FROM erased WHERE tag = ?", tag)
    return person
