"""Copying whole tables out of a site and into a new one, for backups."""

from collections.abc import Iterator, Sequence
from typing import Any

from edge_iris.site.store.database import Database
from edge_iris.site.store.vault import DamagedError


def count_rows(database: Database) -> int:
    return sum(database.value(f"SELECT count(*) FROM {table}") for table in _names(database))


def rows_in_parts(database: Database, part_bytes: int) -> Iterator[tuple[str, list[Any]]]:
    """Rows are copied, and not the file's pages, so that nothing deleted can reach a backup."""
    for table in _names(database):
        rows, size = [], 0
        for row in database.stream(f"SELECT * FROM {table}"):
            rows.append(row)
            size += sum(len(value) if isinstance(value, bytes) else 8 for value in row)
            if size >= part_bytes:
                yield table, rows
                rows, size = [], 0
        if rows:
            yield table, rows


def insert_rows(database: Database, table: str, rows: Sequence[Sequence[object]]) -> None:
    if table not in _names(database):
        raise DamagedError(table)
    database.run_many(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)


def _names(database: Database) -> list[str]:
    # SQLite's table of next ids goes first. Otherwise the other tables' rows would add duplicates.
    sql = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name != 'sqlite_sequence'"
    return [name for (name,) in database.rows(sql)]
