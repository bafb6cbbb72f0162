"""The captures that the site has dealt with, by id."""

from edge_iris.site.store.database import Database


def get(database: Database, capture: bytes) -> tuple[int, int | None, int] | None:
    """(door, person, discarded). `person` is None if the capture gave nobody an image."""
    sql = "SELECT door, person, discarded FROM captures WHERE id = ?"
    return next(iter(database.rows(sql, capture)), None)


def put(database: Database, capture: bytes, door: int, person: int | None, discarded: bool) -> None:
    database.run(
        "INSERT OR REPLACE INTO captures VALUES (?, ?, ?, ?)", capture, door, person, discarded
    )


def of_door(database: Database, door: int) -> list[bytes]:
    return [row[0] for row in database.rows("SELECT id FROM captures WHERE door = ?", door)]
