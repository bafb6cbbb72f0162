"""Encrypting all that a site holds under a new master key and a new key for each person."""

from collections.abc import Callable, Iterator
from typing import Any

from edge_iris.protocol.keys import new_secret
from edge_iris.site.store import people, values
from edge_iris.site.store.database import Database
from edge_iris.site.store.vault import Cipher, Vault

_TAGGING = "tagging key"

# Every encrypted column except people's keys. Each entry has the table, the column, the SQL for the
# `place` that its values are bound to, and the SQL that selects its rows.
UNDER_MASTER = (
    ("site", "value", "name", "name != 'lock'"),
    ("people", "record", "'person ' || id", "1"),
    ("history", "record", "'history ' || ifnull(person, 'None')", "1"),
    ("log", "record", "'log ' || lower(hex(tag))", "1"),
    ("bundles", "record", "'bundle ' || door || ' ' || serial", "1"),
)
_OF_EYES = "eye IN (SELECT id FROM eyes WHERE person = ?)"
UNDER_PERSON = (
    ("eyes", "template", "'eye ' || id", "person = ?"),
    ("images", "record", "'image ' || id", _OF_EYES),
    ("images", "template", "'template ' || id", _OF_EYES),
    ("files", "data", "'file ' || image", f"image IN (SELECT id FROM images WHERE {_OF_EYES})"),
)


def open_vault(database: Database, master: bytes) -> Vault:
    vault = Vault(master)
    stored = values.get(database, _TAGGING)
    return Vault(master, vault.records.decrypt(stored, _TAGGING)) if stored else vault


def rekey(
    database: Database, old: Vault, master: bytes, progress: Callable[[int, int], None] | None
) -> Vault:
    """Call it inside a transaction. Tags keep their key, since erased names cannot be rehashed."""
    new = Vault(master, old.tagging)
    values.put(database, _TAGGING, old.records.encrypt(old.tagging, _TAGGING))
    for column in UNDER_MASTER:
        _encrypt_again(database, column, old.records, new.records)
    keys = database.rows("SELECT id, key FROM people")
    for done, (person, wrapped) in enumerate(keys, 1):
        place, key = f"key {person}", new_secret()
        before = Cipher(old.records.decrypt(wrapped, place))
        for column in UNDER_PERSON:
            _encrypt_again(database, column, before, Cipher(key), person)
        people.set_key(database, person, new.records.encrypt(key, place))
        if progress:
            progress(done, len(keys))
    return new


def _encrypt_again(
    database: Database, column: tuple[str, str, str, str], old: Cipher, new: Cipher, *given: int
) -> None:
    table, name = column[:2]
    for row, place, value in _values(database, column, given):
        again = new.encrypt(old.decrypt(value, place), place)
        database.run(f"UPDATE {table} SET {name} = ? WHERE rowid = ?", again, row)


def _values(
    database: Database, column: tuple[str, str, str, str], given: tuple[int, ...]
) -> Iterator[Any]:
    """One at a time, since a table of images may not fit in memory."""
    table, name, place, which = column
    sql = f"SELECT rowid FROM {table} WHERE {which} AND {name} NOTNULL"
    for (row,) in database.rows(sql, *given):
        yield from database.rows(f"SELECT rowid, {place}, {name} FROM {table} WHERE rowid = ?", row)
