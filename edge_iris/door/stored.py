"""How the door reads the files that it stores. Only a missing file counts as blank.

A file that is damaged or cannot be read raises an error, so that no caller can mistake it for a
blank one and save over it.
"""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from edge_iris.door.config import Config
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.atomic import sync_folder

T = TypeVar("T")

_MISSING = FileNotFoundError, NotADirectoryError


class StoredFileError(EdgeIrisError):
    """A file that exists but cannot be read. A later try may succeed."""


class DamagedFile(StoredFileError):
    """A file that was read, and does not hold what the door wrote."""


def read_stored(path: Path) -> bytes | None:
    """Returns None only if there is no such file."""
    try:
        return path.read_bytes()
    except _MISSING:
        return None
    except OSError as error:
        raise _unreadable(path, error) from None


def load_stored(path: Path, kind: type[T], remedy: str = "") -> T | None:
    """Reads a JSON file, or returns None if there is none. `remedy` says how to mend damage."""
    if (data := read_stored(path)) is None:
        return None
    try:
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise DamagedFile(f"{path} is damaged. {remedy}".strip()) from None


def set_aside(path: Path) -> Path:
    """Renames a damaged file, which keeps it for salvage and makes way for a new one."""
    return path.replace(path.with_name(f"{path.name}.damaged-{time.time_ns()}"))


def file_stamp(path: Path) -> tuple[int, ...] | None:
    """A cheap value that changes whenever the file does."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


class Flag:
    """A fact that holds while a file exists, so that even a failing SD card can record it.

    A full SD card still has room for an empty file. On a read-only one the flag goes to the run
    folder, which an installed door keeps in RAM until it reboots.
    """

    def __init__(self, config: Config, name: str) -> None:
        self.name = name
        self._paths = [folder / name for folder in _flag_folders(config)]

    @classmethod
    def starting_with(cls, config: Config, prefix: str) -> list["Flag"]:
        names: set[str] = set()
        for folder in _flag_folders(config):
            try:
                with suppress(*_MISSING):
                    names.update(os.listdir(folder))  # noqa: PTH208 (It runs 20 times a second.)
            except OSError as error:
                raise _unreadable(folder, error) from None
        return [cls(config, name) for name in sorted(names) if name.startswith(prefix)]

    def read(self) -> str | None:
        """The flag's note, or None if it is not set. A file that cannot be read still sets it."""
        for path in reversed(self._paths):  # The one in the run folder was written last.
            try:
                if (note := read_stored(path)) is not None:
                    return note.decode(errors="replace")
            except StoredFileError:
                return ""
        return None

    def set(self, note: str = "") -> bool:
        """Returns whether the flag will outlast a reboot. A full SD card loses only the note."""
        lasting, until_reboot = self._paths
        try:
            _write_flag(lasting, note)
        except OSError:
            _write_flag(until_reboot, note)
            return False
        _remove_flag(until_reboot)
        return True

    def clear(self) -> None:
        for path in self._paths:
            _remove_flag(path)


def _flag_folders(config: Config) -> tuple[Path, Path]:
    return config.door.state_dir, config.run_dir


def _write_flag(path: Path, note: str) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch()
    sync_folder(path.parent)
    with suppress(OSError):
        path.write_text(note, encoding="utf-8")


def _remove_flag(path: Path) -> None:
    with suppress(*_MISSING):
        path.lstat()  # A read-only file system refuses to unlink even a file that is missing.
        path.unlink()
        sync_folder(path.parent)


def _unreadable(path: Path, error: OSError) -> StoredFileError:
    advice = " Run the command with sudo." if isinstance(error, PermissionError) else ""
    return StoredFileError(f"Cannot read {path}: {error.strerror}.{advice}")
