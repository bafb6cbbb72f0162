"""A site of an older format, as the steps of a migration read and write it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from msgspec import msgpack

from edge_iris.site.store.database import Database
from edge_iris.site.store.vault import Vault

# A record as it was stored. Steps use no record class, since those follow today's format.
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


# A string is one SQL statement that changes the tables. A function converts what they hold.
Step = str | Callable[[OldSite], None]
