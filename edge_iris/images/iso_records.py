"""The headers of ISO/IEC 19794-6 iris records, in the layouts of 2005 and 2011.

Only the headers are read here. Each image comes out as a file for the image reader.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from edge_iris.errors import ImageError
from edge_iris.images.formats import MAX_RECORD_IMAGES

SIGNATURE = b"IIR\0"

_SIDES: dict[int, Literal["left", "right"]] = {1: "right", 2: "left"}
_RAW_GREY, _RAW_RGB = 2, 4
_FLIPPED = 2
_HEADER_2005 = 45


@dataclass(frozen=True, slots=True)
class RecordImage:
    """`mirrored` and `upside_down` say how `file` differs from the eye as a camera faces it."""

    file: bytes
    side: Literal["left", "right"] | None
    mirrored: bool
    upside_down: bool


class _Fields:
    """Big-endian fields, taken one after another."""

    def __init__(self, data: memoryview, name: str) -> None:
        self._data, self.name = data, name

    def take(self, length: int) -> memoryview:
        if not 0 <= length <= len(self._data):
            raise ImageError(f"{self.name} is damaged or cut short")
        taken, self._data = self._data[:length], self._data[length:]
        return taken

    def numbers(self, layout: str) -> tuple[int, ...]:
        return struct.unpack(f">{layout}", self.take(struct.calcsize(f">{layout}")))


def images_in(record: bytes, name: str) -> list[RecordImage]:
    """One or more. `record` starts with the `SIGNATURE`, and `name` is for messages."""
    fields = _Fields(memoryview(record), name)
    version = bytes(fields.take(8)[4:])
    if version not in (b"010\0", b"020\0"):
        raise ImageError(f"{name} is an iris record of neither the 2005 nor the 2011 layout")
    images = []
    for image in _of_2005(fields) if version == b"010\0" else _of_2011(fields):
        images.append(image)
        if len(images) > MAX_RECORD_IMAGES:
            raise ImageError(f"{name} holds more than the limit of {MAX_RECORD_IMAGES} images")
    if not images:
        raise ImageError(f"{name} is an iris record that holds no image")
    return images


def _of_2011(record: _Fields) -> Iterator[RecordImage]:
    (count,) = record.numbers("4x H 2x")  # Between the length and the flags.
    for _ in range(count):
        (length,) = record.numbers("I")
        fields = _Fields(record.take(length - 4), record.name)
        (qualities,) = fields.numbers("14x B")  # After the time and the device.
        fields.take(5 * qualities)
        eye, kind, properties, width, height, depth = fields.numbers("2x B x B B H H B")
        (size,) = fields.numbers("18x I")  # After the range, the roll and the iris's place.
        yield _image(fields, size, eye, properties, kind, (width, height, depth))


def _of_2005(record: _Fields) -> Iterator[RecordImage]:
    eyes, header, properties, kind = record.numbers("6x B H H 2x H")
    width, height, depth, polar = record.numbers("H H B B 16x")
    record.take(header - _HEADER_2005)
    if polar:
        raise ImageError(f"{record.name} holds an unwrapped iris, and not a picture of the eye")
    for _ in range(eyes):
        eye, count = record.numbers("B H")
        for _ in range(count):
            (size,) = record.numbers("7x I")  # After its number, quality and roll.
            yield _image(record, size, eye, properties, kind, (width, height, depth))


def _image(
    fields: _Fields, size: int, eye: int, properties: int, kind: int, shape: tuple[int, int, int]
) -> RecordImage:
    file = bytes(fields.take(size))
    if kind in (_RAW_GREY, _RAW_RGB):
        # Bare pixels with this line before them are a PGM or PPM file.
        width, height, depth = shape
        deep = kind == _RAW_GREY and depth > 8
        magic = 5 if kind == _RAW_GREY else 6
        file = b"P%d %d %d %d\n" % (magic, width, height, 65535 if deep else 255) + file
    flips = (properties & 3 == _FLIPPED, properties >> 2 & 3 == _FLIPPED)
    return RecordImage(file, _SIDES.get(eye), *flips)
