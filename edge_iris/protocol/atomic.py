"""Writing a file so that a crash or power cut leaves the old content or the new, never a mix."""

import io
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

OWNER_ONLY = 0o600

_PARTIAL = f".{'[0-9a-f]' * 16}.partial"
_ABANDONED_SECONDS = 3600


@contextmanager
def atomic_writer(path: Path, mode: int = OWNER_ONLY) -> Iterator[BinaryIO]:
    """Yield a file that replaces `path` if the block ends without an error.

    Until then it is a hidden file in the same folder, whose path is the file's `name`.
    """
    remove_partials(path.parent)
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            write_durably(file)
        partial.replace(path)
    except BaseException as error:
        with suppress(OSError):
            partial.unlink()
        if isinstance(error, OSError) and error.filename in (None, partial, str(partial)):
            # The hidden name would mean nothing to the person who reads the message.
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    sync_folder(path.parent)


@contextmanager
def secret_writer(path: Path) -> Iterator[BinaryIO]:
    """Like `atomic_writer`, for what is not encrypted: it never lies under another name.

    The price is that a crash can cost the old file, so this suits what can be written again.
    """
    remove_partials(path.parent)
    buffer = io.BytesIO()
    yield buffer
    try:
        if not _link_when_whole(path, buffer.getvalue()):
            _write_in_place(path, buffer.getvalue())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    sync_folder(path.parent)


def names_a_folder(typed: str) -> bool:
    """Whether a path is spelt like a folder. It may not exist yet."""
    return os.path.basename(typed) in ("", ".", "..")  # noqa: PTH119


def remove_partials(folder: Path, older_than: float = _ABANDONED_SECONDS) -> None:
    """Delete the temporary files that killed writers left behind."""
    with suppress(OSError):
        for partial in folder.glob(_PARTIAL):
            if abs(time.time() - partial.stat().st_mtime) >= older_than:
                partial.unlink()


def write_atomically(path: Path, data: bytes, mode: int = OWNER_ONLY) -> None:
    with atomic_writer(path, mode) as file:
        file.write(data)


def write_durably(file: BinaryIO, data: bytes = b"") -> None:
    """Once this returns, a full disk can no longer spoil what was written to `file`."""
    file.write(data)
    file.flush()
    os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make a rename in `folder` last. Windows cannot open a folder, and does not need to."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            with suppress(OSError):  # Some network and FUSE file systems cannot sync a folder.
                os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _link_when_whole(path: Path, data: bytes) -> bool:
    """Linux can write a file that has no name yet, on most disks. Returns whether it could."""
    with ExitStack() as opened:
        try:
            nameless = os.open(path.parent, getattr(os, "O_TMPFILE", 0) | os.O_WRONLY, OWNER_ONLY)
            file = opened.enter_context(os.fdopen(nameless, "wb"))
            descriptors = os.open("/proc/self/fd", os.O_RDONLY)
        except OSError:
            return False
        opened.callback(os.close, descriptors)
        write_durably(file, data)
        path.unlink(missing_ok=True)
        os.link(str(nameless), path, src_dir_fd=descriptors)
    return True


def _write_in_place(path: Path, data: bytes) -> None:
    path.unlink(missing_ok=True)
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, OWNER_ONLY)) as file:
        try:
            write_durably(file, data)
        except BaseException:
            with suppress(OSError):
                file.close()
            path.unlink()
            raise
