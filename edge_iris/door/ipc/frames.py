"""How messages are framed on the pipes between the controller and the scanner."""

import struct
from collections.abc import Iterator
from typing import IO

_LENGTH = struct.Struct(">I")


def write_frame(pipe: IO[bytes], data: bytes) -> None:
    pipe.write(_LENGTH.pack(len(data)) + data)
    pipe.flush()


def read_frames(pipe: IO[bytes]) -> Iterator[bytes]:
    """Ends when the other process does, dropping any half message."""
    while len(prefix := pipe.read(_LENGTH.size)) == _LENGTH.size:
        (length,) = _LENGTH.unpack(prefix)
        data = pipe.read(length)
        if len(data) < length:
            return
        yield data
