"""A site in one encrypted file, and the way back."""

import io
import itertools
import struct
import time
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO

from msgspec import DecodeError, Struct, msgpack
from msgspec.structs import replace

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.atomic import write_durably
from edge_iris.protocol.keys import derive, new_secret
from edge_iris.site.site import Progress, Site, new_site_database, require_room_for_site
from edge_iris.site.store import tables
from edge_iris.site.store.database import Database
from edge_iris.site.store.migrations.steps import create_tables_of, migrate
from edge_iris.site.store.schema import SITE_VERSION
from edge_iris.site.store.vault import Cipher, DamagedError, WrappedKey

MAGIC = b"EIBACKUP"
BACKUP_VERSION = SITE_VERSION  # Its rows are those of a site of that format.
BACKUP_SUFFIX = ".backup"

_START = struct.Struct(">8sHH")  # Magic, version, length of the header.
_LENGTH = struct.Struct(">I")
_PART_BYTES = 2**20
_MAX_PART_BYTES = 2**29


class _BackupHeader(Struct):
    lock: WrappedKey
    salt: bytes
    made_at: float
    rows: int


def backup_name(site: Site) -> str:
    return f"{site.path.absolute().name}-{date.today()}{BACKUP_SUFFIX}"


def expected_bytes(site: Site) -> int:
    """About how large a backup would be."""
    return site.database.path.stat().st_size


def write_backup(site: Site, file: BinaryIO, progress: Progress | None = None) -> str:
    """The site's passphrase of today opens the backup, whatever it is changed to later.

    Returns a warning if the backup is whole but the site could not record it, and else nothing.
    """
    database = site.database
    with site.reading():
        header = _BackupHeader(site.lock, new_secret(), time.time(), tables.count_rows(database))
        encoded = msgpack.encode(header)
        file.write(_START.pack(MAGIC, BACKUP_VERSION, len(encoded)) + encoded)
        cipher, done = _cipher(site.vault.master, encoded), 0
        for number, (table, rows) in enumerate(tables.rows_in_parts(database, _PART_BYTES)):
            part = cipher.encrypt(msgpack.encode((table, rows)), f"part {number}")
            file.write(_LENGTH.pack(len(part)) + part)
            done += len(rows)
            if progress:
                progress(done, header.rows)
    if not isinstance(file, io.BytesIO):
        write_durably(file)  # So that a full disk does not count as a backup.
    try:
        with site.transaction():
            made = replace(site.settings, backed_up_at=header.made_at, backup_outdated=False)
            site.save_settings(made)
            site.note("made a backup")
    except EdgeIrisError as error:  # A backup matters most when the site's own disk is failing.
        return f"The backup is whole, but the site could not record that it was made. {error}"
    return ""


def restore(file: BinaryIO, path: Path, passphrase: str, progress: Progress | None = None) -> Site:
    """Make a site in a new folder. It exports nothing until `confirm_restore` has been called."""
    require_room_for_site(path)
    start = file.read(_START.size)
    if len(start) < _START.size or not start.startswith(MAGIC):
        raise EdgeIrisError("That file is not an Edge Iris backup.")
    _, version, length = _START.unpack(start)
    if version > BACKUP_VERSION:
        name = getattr(file, "name", None)
        which = name if isinstance(name, str) else "That backup"
        raise EdgeIrisError(f"{which} was made by a newer Edge Iris. Upgrade this one.")
    try:
        if not version:
            raise DamagedError("version")
        encoded = file.read(length)
        header = msgpack.decode(encoded, type=_BackupHeader)
        master = header.lock.open(passphrase)
        with new_site_database(path) as database:
            create_tables_of(database, version)
            _fill(database, file, _cipher(master, encoded), header.rows, progress)
            site = Site(database, header.lock, master)
            migrate(database, site.vault)
            _mark_restored(site, header.made_at)
    except (DamagedError, DecodeError, RecursionError, struct.error) as error:
        raise EdgeIrisError("The backup is damaged or cut short. Nothing was restored.") from error
    return Site.open(path, passphrase)


def _fill(
    database: Database, file: BinaryIO, cipher: Cipher, total: int, progress: Progress | None
) -> None:
    done = 0
    for number in itertools.count():
        (length,) = _LENGTH.unpack(file.read(_LENGTH.size))
        part = cipher.decrypt(file.read(min(length, _MAX_PART_BYTES)), f"part {number}")
        table, rows = msgpack.decode(part, type=tuple[str, list[list[Any]]])
        tables.insert_rows(database, table, rows)
        done += len(rows)
        if progress:
            progress(done, total)
        if done >= total:
            return


def _mark_restored(site: Site, made_at: float) -> None:
    for door in site.doors():
        site.save_door(replace(door, unheard_since=time.time()))
    site.save_settings(
        replace(
            site.settings,
            restored_from=made_at,
            backed_up_at=made_at,
            backup_outdated=False,
            ever_restored=True,
        )
    )
    site.note(f"restored from a backup of {time.strftime('%Y-%m-%d', time.localtime(made_at))}")


def _cipher(master: bytes, header: bytes) -> Cipher:
    # With the header as the salt, no part opens under a header that was altered.
    return Cipher(derive(master, "backup", header))
