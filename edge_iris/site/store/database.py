"""The site's SQLite file: one connection, and transactions that other programs wait for."""

import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.atomic import OWNER_ONLY
from edge_iris.site.store.schema import SITE_VERSION

BUSY_SECONDS = 120
_APPLICATION_ID = int.from_bytes(b"EIRS")

T = TypeVar("T")


class Database:
    """One connection, which threads may share.

    The journal is SQLite's rollback journal: a write-ahead log would keep erased pages in a
    second file for as long as any other program had the site open.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._cache: dict[object, object] = {}
        self._seen_version = -1
        # Runs before the first transaction after another program has written, and may refuse it.
        self.guard: Callable[[], None] = lambda: None
        with self._explained():
            self._connection = sqlite3.connect(
                path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._connection.executescript("PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;")

    @classmethod
    def create(cls, path: Path) -> Self:
        """A database with no tables yet."""
        path.touch(OWNER_ONLY, exist_ok=False)
        database = cls(path)
        with database._explained():
            database._connection.executescript(
                f"PRAGMA auto_vacuum = FULL; PRAGMA application_id = {_APPLICATION_ID};"
            )
        return database

    def create_tables(self, schema: str, version: int) -> None:
        # `executescript` would commit the transaction that this is part of.
        for statement in schema.split(";"):
            self.run(statement)
        self.run(f"PRAGMA user_version = {version}")

    @property
    def version(self) -> int:
        return int(self.value("PRAGMA user_version"))

    def check_format(self) -> None:
        if self.value("PRAGMA application_id") != _APPLICATION_ID or self.version < 1:
            raise EdgeIrisError(f"{self.path} is not an Edge Iris site.")
        if self.version > SITE_VERSION:
            raise EdgeIrisError(f"{self.path} was written by a newer Edge Iris. Upgrade this one.")

    def close(self) -> None:
        with self._lock:
            self._cache.clear()
            self._connection.close()

    def held(self) -> AbstractContextManager[object]:
        """Keeps this program's other threads waiting, without beginning a transaction."""
        return self._lock

    def reading(self) -> AbstractContextManager[None]:
        """Everything read in the block belongs to one state of the site."""
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[None]:
        """All of the block's changes are made, or none. Blocks may nest."""
        return self._transaction("BEGIN IMMEDIATE")

    def cached(self, key: object, load: Callable[[], T]) -> T:
        """`load()`, kept until another program writes or a transaction is undone."""
        with self.reading():
            if key not in self._cache:
                self._cache[key] = load()
            return cast(T, self._cache[key])

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self._lock, self._explained():
            return self._connection.execute(sql, values).fetchall()

    def value(self, sql: str, *values: object) -> Any:
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def stream(self, sql: str, *values: object) -> Iterator[Any]:
        """Rows one at a time. Only for use inside `reading` or `writing`."""
        return self._connection.execute(sql, values)

    def run(self, sql: str, *values: object) -> int:
        """Returns the id of the row, if `sql` inserts one."""
        with self._lock, self._explained():
            return self._connection.execute(sql, values).lastrowid or 0

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> int:
        """Returns how many rows changed."""
        with self._lock, self._explained():
            return self._connection.executemany(sql, rows).rowcount

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self._lock, self._explained():
            connection = self._connection
            nested = connection.in_transaction
            if nested and begin == "BEGIN":
                yield
                return
            changes = connection.total_changes
            connection.execute("SAVEPOINT nested" if nested else begin)
            try:
                if not nested:
                    self._drop_stale_cache()
                yield
                connection.execute("RELEASE nested" if nested else "COMMIT")
            except BaseException:
                if connection.total_changes != changes:
                    self._cache.clear()
                if connection.in_transaction:  # A full disk has rolled it back already.
                    connection.execute("ROLLBACK TO nested" if nested else "ROLLBACK")
                    if nested:
                        connection.execute("RELEASE nested")
                raise

    def _drop_stale_cache(self) -> None:
        version = self.value("PRAGMA data_version")
        if version != self._seen_version:
            self._cache.clear()
            self.guard()
            self._seen_version = version

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError:
            raise
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_BUSY:
                cause = f"another program has kept it busy for {BUSY_SECONDS} seconds. Try again"
            elif code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                cause = "it is damaged. Restore the site from a backup"
            else:
                cause = str(error)
            raise EdgeIrisError(f"Cannot use {self.path}: {cause}.") from error
