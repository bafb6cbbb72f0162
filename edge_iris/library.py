"""What `import edge_iris` offers: reading an eye, and comparing two."""

import math
import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from edge_iris.errors import ImageError
from edge_iris.images.pictures import from_array, read_images
from edge_iris.vision.encoding.iris_code import distance
from edge_iris.vision.encoding.template import Template
from edge_iris.vision.pipeline import read_eyes, refusal_of
from edge_iris.vision.threshold import PROBES_PER_ATTEMPT, threshold

EyeImage = str | os.PathLike[str] | NDArray[Any] | Image.Image


class UnusableImage(ImageError, ValueError):
    """`reason` is in the words of `edge-iris identify`: "no eye", "blurred", "unreadable: ..."."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason


@dataclass(frozen=True, slots=True)
class MatchResult:
    """True if it is the `same_eye`. Strangers' eyes lie at a `distance` near 0.5."""

    same_eye: bool
    distance: float
    threshold: float

    def __bool__(self) -> bool:
        return self.same_eye

    def __repr__(self) -> str:
        figures = f"distance={self.distance:.3f}, threshold={self.threshold:.3f}"
        return f"MatchResult(same_eye={self.same_eye}, {figures})"


def read_template(image: EyeImage) -> Template:
    """The template of the best eye in an image file, or in a grey or RGB array.

    An array that is not uint8 is spread over the range that it uses. Raises UnusableImage for
    whatever a door would refuse.
    """
    return _templates(image)[0]


def match(a: Template | EyeImage, b: Template | EyeImage) -> MatchResult:
    """Whether two templates, image files or arrays show the same eye, as a door would judge it.

    Where an image holds several eyes, the closest pair counts. Raises as `read_template` does.
    """
    ones, others = ([each] if isinstance(each, Template) else _templates(each) for each in (a, b))
    distances = [distance(one.code, other.code) for one in ones for other in others]
    apart, limit = float(min(distances)), threshold(math.ceil(len(distances) / PROBES_PER_ATTEMPT))
    return MatchResult(apart <= limit, apart, limit)


def _templates(image: EyeImage) -> list[Template]:
    """Of each usable eye, best first."""
    try:
        if isinstance(image, str | os.PathLike):
            name = os.fspath(image)
            readings = [reading for each in read_images(name) for reading in read_eyes(each)]
        else:
            name, readings = "the array", read_eyes(from_array(_pixels(image)))
    except ImageError as error:
        raise UnusableImage(str(error), f"unreadable: {error}") from error
    readings.sort(key=lambda reading: (reading.refusal is not None, -reading.score))
    if refusal := refusal_of(readings[0] if readings else None):
        raise UnusableImage(f"Cannot use {name}: {refusal}. {refusal.advice}", refusal.value)
    return [reading.template for reading in readings if not reading.refusal]


def _pixels(image: object) -> NDArray[Any]:
    if hasattr(image, "__array__"):
        return np.asarray(image)
    if not isinstance(image, Image.Image):
        raise TypeError(f"An image is a path or an array, not {type(image).__name__}.")
    try:
        upright = ImageOps.exif_transpose(image)  # As its file would be. Pillow decodes only now.
    except OSError as error:
        raise ImageError("the image is damaged or cut short") from error
    # Else a palette's numbers, or inks, would pass for light.
    return np.asarray(upright if upright.mode.startswith(("I", "F")) else upright.convert("RGB"))
