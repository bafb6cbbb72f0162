"""Finds the reflections of small lamps on the cornea."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.eye import Eye

# Lengths are in iris radii.
_REACH = 0.75  # Further out lie the wet edges of the lids, which sparkle too.
_WIDEST = 0.3  # A cornea shrinks any lamp to a dot. Spectacles and gloss leave wider glare.
_LONGEST_SHAPE = 4.5  # Length over width. A print bent into a tube gives a streak.
_LEAST_CONTRAST = 45  # Grey levels above the surroundings.
_NEARLY_WHITE = 0.65  # Share of the way from the eye's median grey to white.
_DIMMED = 0.75
_LEAST_SHARE_DIMMED = 0.3  # The rest may be a window's reflection that the glint had landed on.
_PIXELS_PER_RADIUS = 64

_HALF = round((_REACH + _WIDEST) * _PIXELS_PER_RADIUS)
_WINDOW = np.ones((round(_WIDEST * _PIXELS_PER_RADIUS) | 1,) * 2, np.uint8)


@dataclass(frozen=True, slots=True, eq=False)
class Glint:
    """A reflection's place from the pupil's centre, in iris radii, rightwards and downwards."""

    x: float
    y: float
    pixels: NDArray[np.intp]  # Flat indices into the patch.


@dataclass(frozen=True, slots=True, eq=False)
class Cornea:
    """The middle of an eye in one frame, and the glints on it."""

    glints: tuple[Glint, ...]
    patch: NDArray[np.uint8]
    grey: float  # The patch's median.

    def missing_from(self, other: "Cornea") -> list[Glint]:
        """The glints that have gone out in another frame of the same eye.

        One must dim both outright and against its surroundings. A printed glint cannot, however
        unevenly a forger shades the two lamps.
        """
        missing = []
        for glint in self.glints:
            here, there = self.patch.flat[glint.pixels], other.patch.flat[glint.pixels]
            dimmed = there < _DIMMED * here * min(1.0, other.grey / self.grey)
            if dimmed.mean() >= _LEAST_SHARE_DIMMED:
                missing.append(glint)
        return missing


def read_cornea(grey: NDArray[np.uint8], eye: Eye) -> Cornea:
    """Finds every small, round, nearly white spot over the middle of the eye."""
    patch = _centred_patch(grey, eye)
    level = max(float(np.median(patch[::4, ::4])), 1.0)
    contrast = np.asarray(cv2.morphologyEx(patch, cv2.MORPH_TOPHAT, _WINDOW), np.uint8)
    glints = _spots(patch >= level + _NEARLY_WHITE * (255 - level), contrast, _REACH)
    if not glints:  # Movement greys a glint. In the pupil, it still stands out.
        in_pupil = min(0.85 * eye.pupil.radius / eye.iris.radius, _REACH)
        glints = _spots(contrast >= 2 * _LEAST_CONTRAST, contrast, in_pupil)
    return Cornea(tuple(glints), patch, level)


def _spots(bright: NDArray[np.bool_], contrast: NDArray[np.uint8], reach: float) -> list[Glint]:
    _, labels, boxes, centres = cv2.connectedComponentsWithStats(bright.view(np.uint8))
    glints = []
    for label in np.unique(labels[(contrast >= _LEAST_CONTRAST) & (labels > 0)]):
        x, y = (centres[label] - _HALF) / _PIXELS_PER_RADIUS
        length = max(boxes[label, cv2.CC_STAT_WIDTH], boxes[label, cv2.CC_STAT_HEIGHT])
        width = boxes[label, cv2.CC_STAT_AREA] / length
        if (
            np.hypot(x, y) <= reach
            and length <= _WIDEST * _PIXELS_PER_RADIUS
            and length <= _LONGEST_SHAPE * width
        ):
            glints.append(Glint(float(x), float(y), np.flatnonzero(labels == label)))
    return glints


def _centred_patch(grey: NDArray[np.uint8], eye: Eye) -> NDArray[np.uint8]:
    """The eye at a fixed scale, so that cost and thresholds do not depend on the camera."""
    side = 2 * _HALF + 1
    span = max(1, round(side * eye.iris.radius / _PIXELS_PER_RADIUS))
    crop = cv2.getRectSubPix(grey, (span, span), (eye.pupil.x, eye.pupil.y))
    method = cv2.INTER_AREA if span > 2 * side else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(crop, (side, side), interpolation=method), np.uint8)
