"""Pictures of what recognition saw."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.eye import Eye, directions
from edge_iris.vision.pipeline import Reading

_PUPIL_COLOUR, _IRIS_COLOUR, HIDDEN_COLOUR = (255, 200, 40), (40, 220, 120), (235, 60, 60)
_SUBPIXEL_BITS = 4


def draw_boundaries(image: NDArray[np.uint8], reading: Reading | None) -> NDArray[np.uint8]:
    """The picture in RGB, with both boundaries drawn and the hidden iris tinted red."""
    picture = np.dstack([image] * 3) if image.ndim == 2 else image.copy()
    if reading is None:
        return picture
    eye = reading.eye
    tint(picture, _ring(eye, image.shape) > usable_mask(reading, image.shape))
    pen = max(1, round(eye.iris.radius / 50))
    for outline, colour in zip(_outlines(eye), (_PUPIL_COLOUR, _IRIS_COLOUR), strict=True):
        cv2.polylines(picture, [outline], True, colour, pen, cv2.LINE_AA, _SUBPIXEL_BITS)
    return picture


def usable_mask(reading: Reading | None, shape: tuple[int, ...]) -> NDArray[np.uint8]:
    """Of the frame's size: 255 on iris that no lid, lash or glint hides."""
    if reading is None:
        return np.zeros(shape[:2], np.uint8)
    visible = reading.eye.visible
    scale = visible.side / len(visible.values)
    corner = np.array([visible.left, visible.top]) + (scale - 1) / 2
    chances = (visible.values * 255).astype(np.uint8)
    placed = cv2.warpAffine(chances, np.column_stack([scale * np.eye(2), corner]), shape[1::-1])
    return np.asarray(_ring(reading.eye, shape) * (placed > 127), np.uint8)


def tint(picture: NDArray[np.uint8], hidden: NDArray[np.bool_]) -> None:
    picture[hidden] = 0.6 * picture[hidden] + 0.4 * np.array(HIDDEN_COLOUR)


def _outlines(eye: Eye) -> list[NDArray[np.int32]]:
    points = (boundary.points(*directions(180)).T for boundary in (eye.pupil, eye.iris))
    return [np.ascontiguousarray(np.rint(each * 2**_SUBPIXEL_BITS), np.int32) for each in points]


def _ring(eye: Eye, shape: tuple[int, ...]) -> NDArray[np.uint8]:
    ring = np.zeros(shape[:2], np.uint8)
    pupil, iris = _outlines(eye)
    cv2.fillPoly(ring, [iris], 255, shift=_SUBPIXEL_BITS)
    cv2.fillPoly(ring, [pupil], 0, shift=_SUBPIXEL_BITS)
    return ring
