"""The lines of the history, and the keyed hashes by which they are found without decrypting."""

import re
from dataclasses import dataclass

from msgspec import Struct, msgpack

from edge_iris.protocol.names import name_key
from edge_iris.site.store.database import Database
from edge_iris.site.store.vault import Vault

# These stand in the place of a person's id. Neither kind of line changes who may pass.
TRAFFIC = 0  # A bundle, receipt or log went to a door or came from it.
ORDER = -1  # Someone told a door to unlock, or to take a capture.

_MAX_ROW = 2**62  # Keeps a page number typed by hand inside SQLite's integers.
_EVERY_DOOR = "*"
# A line puts names in quotation marks. Those that follow one of these words are not doors.
_QUOTED = re.compile(r'((?:group|joined|left|renamed from|holiday|operator) )?"([^"]*)"')


class HistoryLine(Struct, frozen=True, array_like=True):
    """Lines from before format 3 do not say who made the change."""

    time: float
    text: str
    by: str = ""
    signed_in: bool = False


@dataclass(frozen=True, slots=True)
class HistoryFilter:
    person: int | None = None
    door: str | None = None
    by: str | None = None
    since: float | None = None
    before: float | None = None
    traffic: bool = True


def add(database: Database, vault: Vault, person: int | None, line: HistoryLine) -> None:
    record = vault.records.encrypt(msgpack.encode(line), f"history {person}")
    sql = "INSERT INTO history (person, record, time, by_tag, door_tags) VALUES (?, ?, ?, ?, ?)"
    by_tag = _by_tag(vault, line.by) if line.by else None
    database.run(sql, person, record, line.time, by_tag, door_tags(vault, line.text))


def door_tags(vault: Vault, text: str) -> bytes:
    """The tags of the doors that a line names, end to end."""
    names = [name for other_kind, name in _QUOTED.findall(text) if not other_kind]
    names += [_EVERY_DOOR] * text.endswith(" the whole site")
    return b"".join(_door_tag(vault, name) for name in names)


def delete_of(database: Database, person: int) -> None:
    database.run("DELETE FROM history WHERE person = ?", person)


def count(database: Database, vault: Vault, wanted: HistoryFilter) -> int:
    where, values = _where(vault, wanted)
    return int(database.value(f"SELECT count(*) FROM history WHERE {where}", *values))


def newest_first(
    database: Database, vault: Vault, wanted: HistoryFilter, limit: int | None, offset: int
) -> list[tuple[int | None, HistoryLine]]:
    """Each line with the id of the person whom it is about, if there is one."""
    where, values = _where(vault, wanted)
    sql = f"SELECT person, record FROM history WHERE {where} ORDER BY id DESC LIMIT ? OFFSET ?"
    return [
        (person if person and person > 0 else None, _open(vault, person, record))
        for person, record in database.rows(sql, *values, *page(limit, offset))
    ]


def actors(database: Database, vault: Vault) -> list[str]:
    """The name of everyone who has a line. Each step jumps through the index to the next name."""
    names, tag = [], b""
    sql = "SELECT by_tag, person, record FROM history WHERE by_tag > ? ORDER BY by_tag LIMIT 1"
    while found := database.rows(sql, tag):
        tag, person, record = found[0]
        names.append(_open(vault, person, record).by)
    return names


def latest(database: Database) -> int:
    return database.value("SELECT max(id) FROM history") or 0


def latest_change(database: Database, person: int | None) -> int:
    if person is not None:
        return database.value("SELECT max(id) FROM history WHERE person = ?", person) or 0
    sql = "SELECT id FROM history WHERE ifnull(person, 1) > 0 ORDER BY id DESC LIMIT 1"
    return database.value(sql) or 0


def page(limit: int | None, offset: int) -> tuple[int, int]:
    """The values for SQL's LIMIT and OFFSET."""
    return _MAX_ROW if limit is None else min(limit, _MAX_ROW), min(offset, _MAX_ROW)


def _open(vault: Vault, person: int | None, record: bytes) -> HistoryLine:
    return msgpack.decode(vault.records.decrypt(record, f"history {person}"), type=HistoryLine)


def _by_tag(vault: Vault, name: str) -> bytes:
    return vault.tag("actor", name_key(name).encode(errors="surrogatepass"))


def _door_tag(vault: Vault, name: str) -> bytes:
    return vault.tag("door", name_key(name).encode(errors="surrogatepass"))


def _where(vault: Vault, wanted: HistoryFilter) -> tuple[str, list[object]]:
    tests = {
        "person = ?": wanted.person,
        "person IS NOT ?": None if wanted.traffic else TRAFFIC,
        "by_tag = ?": None if wanted.by is None else _by_tag(vault, wanted.by),
        "time >= ?": wanted.since,
        "time < ?": wanted.before,
    }
    where = ["1", *(test for test, value in tests.items() if value is not None)]
    values: list[object] = [value for value in tests.values() if value is not None]
    if wanted.door is not None:
        where.append("(instr(door_tags, ?) OR instr(door_tags, ?))")
        values += [_door_tag(vault, wanted.door), _door_tag(vault, _EVERY_DOOR)]
    return " AND ".join(where), values
