"""The audit log: who, when, what and why, in SQLite, bounded in size."""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from edge_iris.bundle.names import printable
from edge_iris.door.events import Event
from edge_iris.errors import EdgeIrisError

LOG_VERSION = 1
MAX_TEXT_LENGTH = 500
DAMAGED_LOGS_KEPT = 3

_SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS events (
    number INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    clock_trusted INTEGER NOT NULL,
    event TEXT NOT NULL,
    person TEXT,
    reason TEXT,
    image TEXT
);
PRAGMA user_version = {LOG_VERSION};
COMMIT;
"""


class LogError(EdgeIrisError):
    """A log that cannot be read or written."""


class DamagedLog(LogError):
    """A file that is no longer a sound log."""


class Entry(Struct, frozen=True):
    number: int
    time: float
    clock_trusted: bool
    event: str
    person: str | None
    reason: str | None
    image: str | None


def read_log(path: Path) -> list[Entry]:
    """Every entry, oldest first. Safe while the daemon writes."""
    try:
        path.stat()
    except FileNotFoundError:
        return []
    except PermissionError:
        raise LogError("Only the door's administrator may read its log. Use sudo.") from None
    try:
        # Not read-only, where that is allowed: a write that power cut short must be undone first.
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True)) as log:
            rows = log.execute("SELECT * FROM events").fetchall() if _version(log, path) else []
    except sqlite3.Error as error:
        raise _explained(error, path) from None
    return [Entry(number, at, bool(trusted), *rest) for number, at, trusted, *rest in rows]


def append(path: Path, events: Sequence[Event], max_events: int, *, verify: bool = False) -> None:
    """Adds all of the events or none, and drops the oldest beyond `max_events`.

    The file is opened each time, so one that was deleted, replaced or remounted is noticed.
    """
    rows = [
        (e.time, e.clock_trusted, *map(_text, (e.event, e.person, e.reason, e.image)))
        for e in events
    ]
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path)) as log:
            if not _version(log, path):
                log.executescript(_SCHEMA)
            if verify and log.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise _damaged(path)
            with log:
                log.executemany("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)
                log.execute(
                    "DELETE FROM events WHERE number <= (SELECT max(number) FROM events) - ?",
                    (max_events,),
                )
    except OSError as error:
        raise LogError(f"Cannot write the log {path}: {error.strerror}.") from None
    except sqlite3.Error as error:
        raise _explained(error, path) from None


def set_aside(path: Path) -> Path:
    """Keeps a damaged log for whoever wants to salvage it, and makes way for a new one."""
    kept = path.with_name(f"{path.name}.damaged-{time.time_ns()}")
    try:
        for old in sorted(path.parent.glob(f"{path.name}.damaged-*"))[: 1 - DAMAGED_LOGS_KEPT]:
            old.unlink()
        path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
        return path.replace(kept)
    except OSError as error:
        raise LogError(
            f"The log {path} is damaged, and cannot be moved: {error.strerror}."
        ) from None


def _text(text: str | None) -> str | None:
    return None if text is None else printable(text)[:MAX_TEXT_LENGTH]


def _version(log: sqlite3.Connection, path: Path) -> int:
    version: int = log.execute("PRAGMA user_version").fetchone()[0]
    if version > LOG_VERSION:
        raise LogError(f"The log {path} was written by a newer Edge Iris. Upgrade this one.")
    return version


def _damaged(path: Path) -> DamagedLog:
    return DamagedLog(f"The log {path} is damaged. The daemon sets it aside and starts a new one.")


def _explained(error: sqlite3.Error, path: Path) -> LogError:
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
        return _damaged(path)
    return LogError(f"Cannot use the log {path}: {error}.")
