"""The audit log: who, when, what and why, in SQLite, bounded in size."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from edge_iris.door.config import Config
from edge_iris.door.events import Event, Kind
from edge_iris.door.stored import Flag, set_aside
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.messages import MERGE_REACH, Log, LogEntry
from edge_iris.protocol.names import printable

LOG_VERSION = 1
MAX_TEXT_LENGTH = 500
DAMAGED_LOGS_KEPT = 3
MERGED = (Kind.DENIED, Kind.SLOWED, Kind.FAULT, Kind.RECOVERED)
MERGE_SECONDS = 3600
DROPPED_LAST = (Kind.UNLOCKED, Kind.ALARM, Kind.LOCKDOWN, Kind.LOCKDOWN_LIFTED)
# The newest entries are spared whatever they are, or a log full of unlocks could take no other.
SPARED_SHARE = 0.1

_DROP_ORDER = f"event IN {tuple(map(str, DROPPED_LAST))}, number"
# The statements that create each table, run on a log that lacks it. New columns go in new tables,
# because earlier releases fill `events` by position and a rolled-back door must keep its log.
_MIGRATIONS = {
    "events": (
        "CREATE TABLE events (number INTEGER PRIMARY KEY, time REAL NOT NULL, clock_trusted "
        "INTEGER NOT NULL, event TEXT NOT NULL, person TEXT, reason TEXT, image TEXT)",
        f"PRAGMA user_version = {LOG_VERSION}",
        "CREATE TABLE identity AS SELECT lower(hex(randomblob(8))) AS log_id",
    ),
    "details": (
        "CREATE TABLE details (number INTEGER PRIMARY KEY, person_id INTEGER, count INTEGER "
        "NOT NULL, last_time REAL)",
        "CREATE TRIGGER drop_details AFTER DELETE ON events "
        "BEGIN DELETE FROM details WHERE number = old.number; END",
        f"CREATE INDEX drop_order ON events ({_DROP_ORDER})",
    ),
}
_COLUMNS = "number, time, event, person, coalesce(reason, ''), clock_trusted, image"
_SELECT = (
    f"SELECT {_COLUMNS}, person_id, coalesce(count, 1), last_time "
    "FROM events LEFT JOIN details USING (number)"
)


class LogError(EdgeIrisError):
    """A log that cannot be read or written."""


class DamagedLog(LogError):
    """A file that is no longer a sound log."""


def read_log(path: Path) -> list[LogEntry]:
    """Every entry, oldest first. Safe while the daemon writes."""
    return list(export_log(path).entries)


def export_log(path: Path, after: int = 0, limit: int = -1) -> Log:
    """The first `limit` entries, or all, whose number is above `after`."""
    try:
        path.stat()
    except FileNotFoundError:
        return Log(())
    except PermissionError:
        raise LogError("Only the door's administrator may read its log. Use sudo.") from None
    except OSError as error:
        raise LogError(f"Cannot read the log {path}: {error.strerror}.") from None
    try:
        # It is opened for writing, so that SQLite can undo a write that a power cut interrupted.
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True)) as log:
            if "events" not in (tables := _tables(log, path)):
                return Log(())
            select = _SELECT if "details" in tables else f"SELECT {_COLUMNS} FROM events"
            select += " WHERE number > ? ORDER BY number LIMIT ?"
            rows = log.execute(select, (after, limit)).fetchall()
            named = "identity" in tables
            log_id = log.execute("SELECT log_id FROM identity").fetchone()[0] if named else ""
    except sqlite3.Error as error:
        raise _explained(error, path) from None
    return Log(tuple(map(_entry, rows)), log_id)


def record(config: Config, events: Sequence[Event], *, verify: bool = False) -> None:
    """Appends to the door's log, after a gap if its earlier entries have been wiped."""
    begun = Flag(config, "log-begun")
    wiped = None if begun.read() is None else gap(events[0], "the log was emptied or deleted")
    append(config.log_file, events, config.log.max_events, verify=verify, if_empty=wiped)
    if wiped is None:
        with suppress(OSError):
            begun.set()


def gap(before: Event, reason: str) -> Event:
    """The entry that stands for events which were lost."""
    return Event(Kind.GAP, before.monotonic, None, reason, None, before.time, before.clock_trusted)


def append(
    path: Path,
    events: Sequence[Event],
    max_events: int,
    *,
    verify: bool = False,
    if_empty: Event | None = None,
) -> None:
    """Migrates the log, adds the events and drops entries beyond `max_events`: all, or nothing.

    The file is opened each time, so one that was deleted, replaced or remounted is noticed.
    `if_empty` goes first into a log that has no entries.
    """
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path)) as log, log:
            log.execute("BEGIN IMMEDIATE")
            tables = _tables(log, path)
            if verify and log.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise _damaged(path)
            for table, statements in _MIGRATIONS.items():
                for statement in () if table in tables else statements:
                    log.execute(statement)
            if not log.execute("SELECT 1 FROM events LIMIT 1").fetchone():
                # Its numbers start again from 1, so the site must take it for another log.
                log.execute("UPDATE identity SET log_id = lower(hex(randomblob(8)))")
                events = [if_empty, *events] if if_empty else events
            _drop_beyond(log, max_events, newest=_add(log, events))
    except OSError as error:
        raise LogError(f"Cannot write the log {path}: {error.strerror}.") from None
    except sqlite3.Error as error:
        raise _explained(error, path) from None


def _add(log: sqlite3.Connection, events: Sequence[Event]) -> int:
    """Returns the highest number now in use."""
    rows = log.execute(f"{_SELECT} ORDER BY number DESC LIMIT ?", (MERGE_REACH,)).fetchall()
    newest = rows[0][0] if rows else 0
    # A repeat is merged only if no other kind of event came between, which keeps the order true.
    growing: dict[object, LogEntry] = {}
    for entry in map(_entry, reversed(rows)):
        _note(growing, entry)
    changed: dict[int, LogEntry] = {}
    for event in events:
        entry = _entry_for(event, newest + 1)
        first = growing.get(_sameness(entry))
        if first and 0 <= entry.time - first.time < MERGE_SECONDS:
            entry = replace(first, reason=entry.reason, count=first.count + 1, last_time=entry.time)
        newest = max(newest, entry.number)
        changed[entry.number] = entry
        _note(growing, entry)
    for e in changed.values():
        row = (e.number, e.time, e.clock_trusted, e.event, e.person, e.reason or None, e.image)
        log.execute("REPLACE INTO events VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        if e.person_id is not None or e.count > 1:
            details = (e.number, e.person_id, e.count, e.last_time)
            log.execute("REPLACE INTO details VALUES (?, ?, ?, ?)", details)
    return newest


def _note(growing: dict[object, LogEntry], entry: LogEntry) -> None:
    if entry.event in MERGED:
        growing[_sameness(entry)] = entry
    else:
        growing.clear()


def _sameness(entry: LogEntry) -> object:
    reason = None if entry.event == Kind.SLOWED else entry.reason  # It holds a running total.
    return entry.event, entry.person, entry.person_id, reason, entry.clock_trusted


def _drop_beyond(log: sqlite3.Connection, max_events: int, newest: int) -> None:
    if (excess := log.execute("SELECT count(*) FROM events").fetchone()[0] - max_events) > 0:
        log.execute(
            "DELETE FROM events WHERE number IN (SELECT number FROM events "
            f"INDEXED BY drop_order WHERE number < ? ORDER BY {_DROP_ORDER} LIMIT ?)",
            (newest + 1 - SPARED_SHARE * max_events, excess),
        )


def _entry(row: tuple[Any, ...]) -> LogEntry:
    number, at, event, person, reason, trusted, *rest = row
    return LogEntry(number, at, event, person, reason, bool(trusted), *rest)


def _entry_for(event: Event, number: int) -> LogEntry:
    return LogEntry(
        number=number,
        time=event.time,
        event=_text(event.event) or "",
        person=_text(event.person),
        reason=_text(event.reason) or "",
        clock_trusted=event.clock_trusted,
        image=_text(event.image),
        person_id=event.person_id,
    )


def set_log_aside(path: Path) -> Path:
    """Keeps a damaged log for whoever wants to salvage it, and makes way for a new one."""
    try:
        for old in sorted(path.parent.glob(f"{path.name}.damaged-*"))[: 1 - DAMAGED_LOGS_KEPT]:
            old.unlink()
        path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
        return set_aside(path)
    except OSError as error:
        raise LogError(
            f"The log {path} is damaged, and cannot be moved: {error.strerror}."
        ) from None


def _text(text: str | None) -> str | None:
    return None if text is None else printable(text)[:MAX_TEXT_LENGTH]


def _tables(log: sqlite3.Connection, path: Path) -> set[str]:
    if (version := log.execute("PRAGMA user_version").fetchone()[0]) > LOG_VERSION:
        raise LogError(
            f"The log {path} is of version {version}, from a newer Edge Iris. This one reads "
            f"version {LOG_VERSION}: upgrade it."
        )
    return {name for (name,) in log.execute("SELECT name FROM sqlite_master")}


def _damaged(path: Path) -> DamagedLog:
    return DamagedLog(f"The log {path} is damaged. The daemon sets it aside and starts a new one.")


def _explained(error: sqlite3.Error, path: Path) -> LogError:
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
        return _damaged(path)
    return LogError(f"Cannot use the log {path}: {error}.")
