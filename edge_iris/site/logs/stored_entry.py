"""A log entry as the site stores it."""

from msgspec import Struct

from edge_iris.protocol.messages import LogEntry
from edge_iris.site.site import Site
from edge_iris.site.store.log import LogRow


class StoredEntry(Struct, frozen=True, array_like=True):
    door: str
    time_zone: str
    entry: LogEntry


def open_row(site: Site, row: LogRow) -> StoredEntry:
    return site.decrypt(row.record, f"log {row.tag.hex()}", StoredEntry)
