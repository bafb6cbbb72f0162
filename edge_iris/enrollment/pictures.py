"""Reading the one eye that a picture is enrolled for."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass

from edge_iris.bundle.messages import Side
from edge_iris.enrollment.objections import Objection, unreadable
from edge_iris.errors import ImageError
from edge_iris.images import decode_image
from edge_iris.vision.channel import is_visible_light
from edge_iris.vision.pipeline import Reading, read_eyes
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.template import Template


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
        return BadPicture(Objection(Refusal.NO_EYE.value, Refusal.NO_EYE.advice))
    if refusal := reading.refusal:
        return BadPicture(Objection(refusal.value, refusal.advice), reading.template)
    digest = hashlib.sha256(data).digest()
    return GoodPicture(digest, reading.template, _centre(reading), is_visible_light(image))


def choose_eye(
    readings: Sequence[Reading],
    *,
    side: Side | None = None,
    centre: tuple[float, float] | None = None,
) -> Reading | None:
    """Of two eyes in a picture, take the one nearest `centre`, else that on `side`, else the best.

    Never both: they need not be one person's.
    """
    if not readings:
        return None
    if centre:
        return min(readings, key=lambda reading: math.dist(_centre(reading), centre))
    if side and all(reading.refusal is None for reading in readings):
        # Facing the camera, a person's left eye is on the picture's right.
        return (max if side == "left" else min)(readings, key=_centre)
    return readings[0]


def _centre(reading: Reading) -> tuple[float, float]:
    return float(reading.eye.iris.x), float(reading.eye.iris.y)
