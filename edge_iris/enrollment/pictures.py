"""Reading the one eye that a picture is enrolled for."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from edge_iris.enrollment.objections import Objection, poor, unreadable
from edge_iris.errors import ImageError
from edge_iris.images.pictures import decode_image
from edge_iris.protocol.messages import Side
from edge_iris.protocol.names import printable
from edge_iris.vision.channel import is_visible_light
from edge_iris.vision.encoding.template import Template
from edge_iris.vision.pipeline import choose_eye, read_eyes
from edge_iris.vision.refusal import Refusal


@dataclass(frozen=True, slots=True)
class Picture:
    """Read only when it is needed, so that a large folder never lies in memory.

    `part` says which of a video's or a record's pictures it is. A `doubt` comes from the whole
    video, and refuses the picture whatever it shows.
    """

    path: str
    side: Side | None
    read: Callable[[], bytes] = field(repr=False, compare=False)
    folder: tuple[str, ...] = ()
    part: str = ""
    doubt: Objection | None = None

    @property
    def label(self) -> str:
        return f"{self.path} {self.part}" if self.part else self.path

    @property
    def file_name(self) -> str:
        return printable(PurePosixPath(f"{self.label}.png" if self.part else self.path).name)

    @property
    def chosen_alone(self) -> bool:
        return "/" not in self.path


@dataclass(frozen=True, slots=True)
class GoodPicture:
    sha256: bytes
    template: Template
    centre: tuple[float, float]
    visible_light: bool


@dataclass(frozen=True, slots=True)
class BadPicture:
    """`template` is too poor to open a door, but may still tell whose eye it is."""

    objection: Objection
    template: Template | None = None


def examine(
    data: bytes, name: str, *, side: Side | None = None, centre: tuple[float, float] | None = None
) -> GoodPicture | BadPicture:
    try:
        image = decode_image(data, name)
    except ImageError as error:
        return BadPicture(unreadable(error))
    reading = choose_eye(read_eyes(image), side=side, centre=centre)
    if reading is None:
        return BadPicture(poor(Refusal.NO_EYE))
    if refusal := reading.refusal:
        return BadPicture(poor(refusal), reading.template)
    digest = hashlib.sha256(data).digest()
    return GoodPicture(digest, reading.template, reading.centre, is_visible_light(image))
