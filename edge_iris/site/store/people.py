"""The rows of people: each one's key and record."""

from collections.abc import Container, Iterator, Sequence

from edge_iris.site.store.database import Database


def add(database: Database) -> int:
    return database.run("INSERT INTO people DEFAULT VALUES")


def keys(database: Database, people: Sequence[int]) -> dict[int, bytes]:
    marks = ",".join("?" * len(people))
    return dict(database.rows(f"SELECT id, key FROM people WHERE id IN ({marks})", *people))


def set_key(database: Database, person: int, wrapped: bytes) -> None:
    database.run("UPDATE people SET key = ? WHERE id = ?", wrapped, person)


def records(database: Database) -> Iterator[tuple[int, bytes]]:
    return database.stream("SELECT id, record FROM people WHERE record NOTNULL")


def set_record(database: Database, person: int, record: bytes) -> None:
    database.run("UPDATE people SET record = ? WHERE id = ?", record, person)


def delete(database: Database, people: Container[int]) -> None:
    # SQLite zeroes a deleted row, but not the copies that it left behind when it moved rows
    # between pages. Emptying the table zeroes every page.
    rows = database.rows("SELECT id, key, record FROM people")
    database.run("DELETE FROM people")
    kept = (row for row in rows if row[0] not in people)
    database.run_many("INSERT INTO people VALUES (?, ?, ?)", kept)


def count_deleted(database: Database) -> int:
    sql = "SELECT seq - (SELECT count(*) FROM people) FROM sqlite_sequence WHERE name = 'people'"
    return int(database.value(sql) or 0)
