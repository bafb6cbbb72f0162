"""Reading the one eye that a picture is enrolled for."""

import hashlib
import math
from dataclasses import dataclass

from edge_iris.bundle.messages import Side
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
    reason: str
    advice: str = ""


def examine(
    data: bytes, name: str, *, side: Side | None = None, centre: tuple[float, float] | None = None
) -> GoodPicture | BadPicture:
    """Of two eyes in a picture, take the one nearest `centre`, else that on `side`, else the best.

    Never both: they need not be one person's.
    """
    try:
        image = decode_image(data, name)
    except ImageError as error:
        return BadPicture("unreadable", str(error))
    readings = read_eyes(image)
    found = [reading for reading in readings if reading.eye is not None]
    reading = readings[0]
    if found and centre:
        reading = min(found, key=lambda other: math.dist(_centre(other), centre))
    elif found and side and all(other.refusal is None for other in found):
        # Facing the camera, a person's left eye is on the picture's right.
        reading = (max if side == "left" else min)(found, key=_centre)
    if reading.refusal or reading.template is None:
        refusal = reading.refusal or Refusal.NO_EYE
        return BadPicture(refusal.value, refusal.advice)
    digest = hashlib.sha256(data).digest()
    return GoodPicture(digest, reading.template, _centre(reading), is_visible_light(image))


def _centre(reading: Reading) -> tuple[float, float]:
    assert reading.eye is not None
    return float(reading.eye.iris.x), float(reading.eye.iris.y)
