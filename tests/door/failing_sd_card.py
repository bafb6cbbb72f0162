"""The ways in which an SD card fails."""

import errno
import os
import signal
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest


@contextmanager
def unreadable(file):
    read_bytes = Path.read_bytes

    def failing(path):
        if path == file:
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        return read_bytes(path)

    with mock.patch.object(Path, "read_bytes", failing):
        yield


@contextmanager
def full():
    """The kernel refuses every byte that this process writes to a file, but allows empty files."""
    resource = pytest.importorskip("resource")
    assert signal.getsignal(signal.SIGXFSZ) is signal.SIG_IGN
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
