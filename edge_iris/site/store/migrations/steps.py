"""Bringing a site of format 1 up to date, in place and in one transaction."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from msgspec import msgpack

from edge_iris.site.store import captures, exported, log
from edge_iris.site.store.database import SITE_VERSION, Database
from edge_iris.site.store.migrations import door_steps
from edge_iris.site.store.migrations.name_keys import key_names_again
from edge_iris.site.store.vault import Vault

# A record as format 1 stored it. Steps use no record class, since those follow today's format.
Record = dict[str, Any]


@dataclass(frozen=True, slots=True)
class OldSite:
    """What a step works on. Dates are ISO text, and a person's default values are left out."""

    database: Database
    vault: Vault

    def decrypt(self, data: bytes, place: str) -> Any:
        return msgpack.decode(self.vault.records.decrypt(data, place))

    def encrypt(self, record: object, place: str) -> bytes:
        return self.vault.records.encrypt(msgpack.encode(record), place)

    def settings(self) -> Record:
        stored = self.database.value("SELECT value FROM site WHERE name = 'settings'")
        return dict(self.decrypt(stored, "settings"))

    def save_settings(self, settings: Record) -> None:
        stored = self.encrypt(settings, "settings")
        self.database.run("UPDATE site SET value = ? WHERE name = 'settings'", stored)

    def people(self) -> list[Record]:
        rows = self.database.rows("SELECT id, record FROM people WHERE record NOTNULL")
        return [self.decrypt(record, f"person {number}") for number, record in rows]

    def save_person(self, person: Record) -> None:
        stored = self.encrypt(person, f"person {person['id']}")
        self.database.run("UPDATE people SET record = ? WHERE id = ?", stored, person["id"])


# From format 1 to 2, in order. A string is one SQL statement that changes the tables; a new site
# gets those too. A function converts what an old site holds.
STEPS: list[str | Callable[[OldSite], None]] = [
    key_names_again,
    captures.TABLE,
    exported.TABLE,
    door_steps.record_what_doors_hold,
    *log.COLUMNS,
    door_steps.key_log_by_number,
]


def migrate(database: Database, vault: Vault) -> None:
    """A kill at any point leaves the old site, which SQLite's journal puts back."""
    if database.version < SITE_VERSION:
        _run_steps(database, OldSite(database, vault))


def migrate_empty(database: Database) -> None:
    """Give a database that has no rows yet the tables of today."""
    _run_steps(database, None)


def _run_steps(database: Database, old: OldSite | None) -> None:
    with database.writing():
        if database.version == SITE_VERSION:
            return  # Another program got there first.
        for step in STEPS:
            if isinstance(step, str):
                database.run(step)
            elif old:
                step(old)
        database.run(f"PRAGMA user_version = {SITE_VERSION}")
