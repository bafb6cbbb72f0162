"""The bundles that went out and when doors held them, and the sealed files that came back."""

from typing import NamedTuple

from edge_iris.site.store.database import Database


class BundleTimesRow(NamedTuple):
    """Unix times. The door had the bundle by `held_by`, and still had it at `still_held`."""

    exported: float | None = None
    held_by: float | None = None
    still_held: float | None = None


def bundles_from(database: Database, door: int, serial: int) -> list[tuple[int, bytes]]:
    """(serial, record), oldest first."""
    sql = "SELECT serial, record FROM bundles WHERE door = ? AND serial >= ? ORDER BY serial"
    return database.rows(sql, door, serial)


def serials_after(database: Database, door: int, serial: int, most: int) -> list[int]:
    """The `most` latest, newest first."""
    sql = "SELECT serial FROM bundles WHERE door = ? AND serial > ? ORDER BY serial DESC LIMIT ?"
    return [row[0] for row in database.rows(sql, door, serial, most)]


def newest_first(database: Database, door: int, oldest: int) -> list[tuple[int, bytes]]:
    """(serial, record), with those under former keys, whose serials are negative."""
    sql = (
        "SELECT serial, record FROM bundles WHERE door = ? AND abs(serial) >= ? "
        "ORDER BY abs(serial) DESC"
    )
    return database.rows(sql, door, oldest)


def all_serials(database: Database, door: int) -> list[int]:
    return [row[0] for row in database.rows("SELECT serial FROM bundles WHERE door = ?", door)]


def last_bundle(database: Database, door: int) -> tuple[int, bytes] | None:
    sql = "SELECT serial, record FROM bundles WHERE door = ? ORDER BY serial DESC LIMIT 1"
    return next(iter(database.rows(sql, door)), None)


def has_bundle(database: Database, door: int, serial: int) -> bool:
    return bool(database.value("SELECT 1 FROM bundles WHERE door = ? AND serial = ?", door, serial))


def put_bundle(database: Database, door: int, serial: int, record: bytes) -> None:
    database.run("INSERT OR REPLACE INTO bundles VALUES (?, ?, ?)", door, serial, record)


def delete_bundles(database: Database, door: int) -> None:
    """Those under the door's present key."""
    database.run("DELETE FROM bundles WHERE door = ? AND serial >= 0", door)


def times_of_door(database: Database, door: int) -> dict[int, BundleTimesRow]:
    """By serial."""
    sql = "SELECT serial, exported, held_by, still_held FROM bundle_times WHERE door = ?"
    return {serial: BundleTimesRow(*times) for serial, *times in database.rows(sql, door)}


def times_of(database: Database, door: int, serial: int) -> BundleTimesRow:
    sql = "SELECT exported, held_by, still_held FROM bundle_times WHERE door = ? AND serial = ?"
    return BundleTimesRow(*next(iter(database.rows(sql, door, serial)), ()))


def put_times(database: Database, door: int, serial: int, times: BundleTimesRow) -> None:
    database.run("INSERT OR REPLACE INTO bundle_times VALUES (?, ?, ?, ?, ?)", door, serial, *times)


def was_collected(database: Database, tag: bytes) -> bool:
    return bool(database.value("SELECT 1 FROM collected WHERE tag = ?", tag))


def mark_collected(database: Database, tag: bytes) -> None:
    database.run("INSERT OR IGNORE INTO collected VALUES (?)", tag)
