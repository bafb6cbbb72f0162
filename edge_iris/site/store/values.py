"""The site's single values, such as its settings, by name."""

from edge_iris.site.store.database import Database


def get(database: Database, name: str) -> bytes:
    value: bytes = database.value("SELECT value FROM site WHERE name = ?", name)
    return value


def put(database: Database, name: str, value: bytes) -> None:
    database.run("INSERT OR REPLACE INTO site VALUES (?, ?)", name, value)
