"""A wrapper that says what stored bytes are, which pipeline made them, and whether they are whole.

A code's weight is among them, so one flipped bit could otherwise make an eye match every stranger.
"""

import struct
import zlib

from edge_iris.vision import pipeline_version

_VERSION, _CHECKSUM = struct.Struct("<I"), struct.Struct("<I")


def wrapped(kind: str, content: bytes) -> bytes:
    body = _signature(kind) + _VERSION.pack(pipeline_version.PIPELINE_VERSION) + content
    return body + _CHECKSUM.pack(zlib.crc32(body))


def unwrapped(kind: str, data: bytes) -> bytes:
    """The content. Raises ValueError unless it is a whole `kind` from today's pipeline."""
    data, signature = bytes(memoryview(data)), _signature(kind)
    if not data.startswith(signature):
        raise ValueError(
            f"This is not an Edge Iris {kind}, or is damaged, or is from before version 0.3.0. "
            "Read the images again."
        )
    body, start = data[: -_CHECKSUM.size], len(signature) + _VERSION.size
    if len(body) < start or _CHECKSUM.pack(zlib.crc32(body)) != data[-_CHECKSUM.size :]:
        raise ValueError(f"This {kind} is damaged or cut short: its checksum is wrong.")
    (version,) = _VERSION.unpack_from(body, len(signature))
    if version != pipeline_version.PIPELINE_VERSION:
        raise ValueError(
            f"This {kind} is from pipeline {version}, and cannot be compared by this version's "
            f"pipeline {pipeline_version.PIPELINE_VERSION}. Read the images again."
        )
    return body[start:]


def _signature(kind: str) -> bytes:
    return f"edge-iris {kind}\n".encode()
