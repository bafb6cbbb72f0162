"""Removes what a subtraction leaves of the mirrored scene.

Between two frames the scene turns, grows and blurs a little, so their difference keeps a trace of
its edges. That trace can outweigh a faint iris, and is alike in every visitor. In any small part of
the eye it is a mix of the scene and its two slopes, so that mix is fitted and taken away.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.tracking.tones import Light

_CELLS, _POINTS_PER_CELL = 16, 6
_DETAIL = 0.15  # Iris radii. Anything wider is shading.
_SLIP = 0.05  # Iris radii. A slope counts as the change over so far.
_BOLD = 3.0  # Times the usual detail: a glint, a lid or the pupil's edge.
_CAUTION = 0.2  # The fit shrinks where the scene's power is under this share of the eye's.
_ROUNDING = 1e-5
# Both pictures share each pixel's noise, so the scene at a pixel is read from those around it.
_AROUND = np.array([[1, 0, 1], [0, 0, 0], [1, 0, 1]], np.float32) / 4


def remnant(own: Light, scene: Light, iris_radius: float) -> Light:
    """What is left of `scene` in `own`, a picture of the iris under the lamps alone."""
    span = (int(_DETAIL * iris_radius) | 1,) * 2
    smooth, around = cv2.GaussianBlur(scene, (3, 3), 0), cv2.filter2D(scene, -1, _AROUND)
    slope = _SLIP * iris_radius / 2
    shapes = [
        around - cv2.blur(around, span),
        *(cv2.Sobel(smooth, -1, *way, None, 1, slope) for way in ((1, 0), (0, 1))),
    ]
    mix = _fit(own - cv2.blur(own, span), shapes)
    return _mixed(mix, shapes)


def _fit(detail: Light, shapes: Sequence[NDArray[Any]]) -> Light:
    """How much of each shape each cell holds, by weighted least squares on a grid of points."""
    grid = (_CELLS * _POINTS_PER_CELL,) * 2
    wanted, *terms = (
        cv2.resize(each, grid, interpolation=cv2.INTER_NEAREST) for each in (detail, *shapes)
    )
    usual = float(np.median(np.abs(wanted[::3, ::3]))) + 1e-6
    weight = 1 / (1 + np.square(wanted / np.float32(_BOLD * usual)))
    weighted = cv2.merge([term * weight for term in terms])
    normal = np.stack([_local(weighted * term[..., None]) for term in terms], axis=2)
    # A flat picture has no usual detail, and slanting stripes have two slopes that are one.
    caution = _CAUTION * usual**2 + _ROUNDING * np.trace(normal, axis1=2, axis2=3)
    inverse = np.linalg.inv(normal + caution[..., None, None] * np.eye(3, dtype=np.float32))

    def solved(values: NDArray[Any]) -> Light:
        pull = _local(weighted * values[..., None])
        return np.asarray((inverse @ pull[..., None])[..., 0], np.float32)

    # Caution and smoothing leave a part of the trace, which a second round takes.
    first = solved(wanted)
    return first + solved(wanted - _mixed(first, terms))


def _mixed(mix: Light, shapes: Sequence[NDArray[Any]]) -> Light:
    size = shapes[0].shape[::-1]
    return np.asarray(sum(cv2.resize(mix[..., n], size) * shapes[n] for n in range(3)), np.float32)


def _local(values: NDArray[Any]) -> Light:
    cells = cv2.resize(values, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.GaussianBlur(cells, (3, 3), 0), np.float32)
