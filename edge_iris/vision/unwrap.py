"""The rubber sheet: an iris of any size and dilation, laid out flat."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.eye import Eye, directions

ROWS, COLUMNS = 16, 256
# From pupil (0) to limbus (1). The outer rim has little texture and the least certain place.
INNER_EDGE, OUTER_EDGE = 0.02, 0.87

_OVERSAMPLING = 2
_COS, _SIN = directions(COLUMNS * _OVERSAMPLING)
_DEPTHS = np.linspace(INNER_EDGE, OUTER_EDGE, 2 * ROWS * _OVERSAMPLING + 1, dtype=np.float32)[
    1::2, None
]
_LEAST_VISIBILITY = 0.7
_OUTLIER_SPREADS = 3.5


@dataclass(frozen=True, slots=True)
class Strip:
    """An iris in polar form: rows run pupil to limbus, columns anticlockwise from the right.

    Pixels are grey levels. Those that are not usable are filled in from their neighbours.
    """

    pixels: NDArray[np.float32]
    usable: NDArray[np.bool_]


def unwrap(eye: Eye, frame_shape: tuple[int, ...]) -> Strip:
    inner, outer = eye.pupil.points(_COS, _SIN)[:, None], eye.iris.points(_COS, _SIN)[:, None]
    x, y = inner + _DEPTHS * (outer - inner)
    pixels = _reduced(eye.detail.sample(x, y))
    x, y = _reduced(x), _reduced(y)
    in_frame = (x >= 0) & (y >= 0) & (x <= frame_shape[1] - 1) & (y <= frame_shape[0] - 1)
    usable = in_frame & (eye.visible.sample(x, y) > _LEAST_VISIBILITY)
    if usable.any():
        departure = np.abs(pixels - _local_mean(pixels, usable, (41, 3)))
        usable &= departure <= _OUTLIER_SPREADS * 1.25 * departure[usable].mean() + 0.5
    return Strip(np.where(usable, pixels, _local_mean(pixels, usable, (9, 1))), usable)


def _reduced(fine: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(cv2.resize(fine, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA))


def _local_mean(
    pixels: NDArray[np.float32], usable: NDArray[np.bool_], size: tuple[int, int]
) -> NDArray[np.float32]:
    """The mean of the usable pixels nearby, easing to that of the row where there are none."""
    weight = usable.astype(np.float32)
    known = pixels * weight
    overall = known.sum() / max(weight.sum(), 1)
    row = (known.sum(axis=1, keepdims=True) + overall) / (weight.sum(axis=1, keepdims=True) + 1)
    total, count = smooth_around(known, size), smooth_around(weight, size)
    return np.asarray((total + 0.01 * row) / (count + 0.01), np.float32)


def smooth_around(values: NDArray[np.float32], size: tuple[int, int]) -> NDArray[np.float32]:
    """A Gaussian mean over `size` (columns, rows) that joins up around the circle."""
    margin = size[0] // 2
    wrapped = cv2.copyMakeBorder(values, 0, 0, margin, margin, cv2.BORDER_WRAP)
    smooth = cv2.GaussianBlur(wrapped, size, size[0] / 4, sigmaY=size[1] / 3)
    return np.asarray(smooth[:, margin : margin + COLUMNS])
