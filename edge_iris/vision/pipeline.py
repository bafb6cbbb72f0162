"""From a picture to a template. The PC and the door both come through here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.channel import to_grey
from edge_iris.vision.encoding.evenness import print_hides_iris
from edge_iris.vision.encoding.glcm_vector import tile_features
from edge_iris.vision.encoding.iris_code import IrisCode, encode
from edge_iris.vision.encoding.quality import Quality, assess
from edge_iris.vision.encoding.template import Template
from edge_iris.vision.encoding.unwrap import Strip, unwrap
from edge_iris.vision.eye import Eye
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.segmentation.segment import find_eyes


@dataclass(frozen=True)
class Reading:
    """What was made of an eye that was found."""

    eye: Eye
    strip: Strip
    quality: Quality
    code: IrisCode
    refusal: Refusal | None

    @cached_property
    def template(self) -> Template:
        """Made on first use, since few of a visit's frames are ever ranked."""
        return Template(self.code, tile_features(self.strip))

    @property
    def vectors(self) -> NDArray[np.float32]:
        return self.template.vectors

    @property
    def score(self) -> float:
        """For choosing the best of several readings."""
        return self.quality.score

    @property
    def centre(self) -> tuple[float, float]:
        return float(self.eye.iris.x), float(self.eye.iris.y)


def read_eyes(image: NDArray[np.uint8]) -> list[Reading]:
    """A reading of each eye in a grey or RGB picture, best first."""
    readings = [read_found_eye(eye, image) for eye in find_eyes(to_grey(image))]
    readings.sort(key=lambda found: (found.refusal is not None, -found.score))
    return readings


def read_eye(image: NDArray[np.uint8]) -> Reading | None:
    return next(iter(read_eyes(image)), None)


def choose_eye(
    readings: Sequence[Reading],
    *,
    side: str | None = None,
    centre: tuple[float, float] | None = None,
) -> Reading | None:
    """Of two eyes in a picture, the one nearest `centre`, else that on `side`, else the best.

    Enrolment never takes both, because they need not be one person's.
    """
    if not readings:
        return None
    if centre:
        return min(readings, key=lambda reading: math.dist(reading.centre, centre))
    if side and all(reading.refusal is None for reading in readings):
        # Facing the camera, a person's left eye is on the picture's right.
        return (max if side == "left" else min)(readings, key=lambda reading: reading.centre)
    return readings[0]


def refusal_of(best: Reading | None) -> Refusal | None:
    """Why a picture is refused, given its best reading or that it has none."""
    return best.refusal if best else Refusal.NO_EYE


def read_found_eye(eye: Eye, frame: NDArray[np.uint8]) -> Reading:
    strip = unwrap(eye, frame.shape)
    quality, code = assess(eye, strip, frame), encode(strip)
    lens = Refusal.PATTERNED_LENS if print_hides_iris(code.print_odds, code.clear_rows) else None
    return Reading(eye, strip, quality, code, quality.refusal or lens)
