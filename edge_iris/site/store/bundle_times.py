"""When each bundle was exported, and when its door is known to have held it."""

from typing import NamedTuple

from edge_iris.site.store.database import Database


class BundleTimes(NamedTuple):
    """Unix times. The door had the bundle by `held_by`, and still had it at `still_held`."""

    exported: float | None = None
    held_by: float | None = None
    still_held: float | None = None


def of_door(database: Database, door: int) -> dict[int, BundleTimes]:
    """By serial."""
    sql = "SELECT serial, exported, held_by, still_held FROM bundle_times WHERE door = ?"
    return {serial: BundleTimes(*times) for serial, *times in database.rows(sql, door)}


def get(database: Database, door: int, serial: int) -> BundleTimes:
    sql = "SELECT exported, held_by, still_held FROM bundle_times WHERE door = ? AND serial = ?"
    return BundleTimes(*next(iter(database.rows(sql, door, serial)), ()))


def put(database: Database, door: int, serial: int, times: BundleTimes) -> None:
    database.run("INSERT OR REPLACE INTO bundle_times VALUES (?, ?, ?, ?, ?)", door, serial, *times)
