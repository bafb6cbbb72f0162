"""Writing a file so that a crash or power cut leaves the old content or the new, never a mix."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

OWNER_ONLY = 0o600


@contextmanager
def atomic_writer(path: Path, mode: int = OWNER_ONLY) -> Iterator[BinaryIO]:
    """Yield a file that replaces `path` if the block ends without an error.

    Until then it is a hidden file in the same folder, whose path is the file's `name`.
    """
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except BaseException as error:
        with suppress(OSError):
            partial.unlink()
        if isinstance(error, OSError) and error.filename in (None, partial, str(partial)):
            # The hidden name would mean nothing to the person who reads the message.
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    sync_folder(path.parent)


def write_atomically(path: Path, data: bytes, mode: int = OWNER_ONLY) -> None:
    with atomic_writer(path, mode) as file:
        file.write(data)


def sync_folder(folder: Path) -> None:
    """Make a rename in `folder` last. Windows cannot open a folder, and does not need to."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            with suppress(OSError):  # Some network and FUSE file systems cannot sync a folder.
                os.fsync(descriptor)
        finally:
            os.close(descriptor)
