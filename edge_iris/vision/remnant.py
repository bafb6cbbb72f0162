"""Removes what a subtraction leaves of the mirrored scene.

Between two frames the scene turns, grows and blurs a little, so their difference keeps a trace of
its edges. That trace can outweigh a faint iris, and is alike in every visitor. In any small part of
the eye it is a mix of the scene and its two slopes, so that mix is fitted and taken away.
"""

import cv2
import numpy as np

from edge_iris.vision.alignment import Light

_CELLS = (16, 16)
_DETAIL = 0.15  # Iris radii. Anything wider is shading.
_SLIP = 0.05  # Iris radii. A slope counts as the change over so far.
_BOLD = 3.0  # Times the usual detail: a glint, a lid or the pupil's edge.
_CAUTION = 0.2  # The fit shrinks where the scene's power is under this share of the eye's.
# Both pictures share each pixel's noise, so the scene at a pixel is read from those around it.
_AROUND = np.array([[1, 0, 1], [0, 0, 0], [1, 0, 1]], np.float32) / 4
_PAIRS = np.triu_indices(3)


def remnant(own: Light, scene: Light, iris_radius: float) -> Light:
    """What is left of `scene` in `own`, a picture of the iris under the lamps alone."""
    span = (int(_DETAIL * iris_radius) | 1,) * 2
    smooth, around = cv2.GaussianBlur(scene, (3, 3), 0), cv2.filter2D(scene, -1, _AROUND)
    slope = _SLIP * iris_radius / 2
    shapes = [
        around - cv2.blur(around, span),
        *(cv2.Sobel(smooth, -1, *way, None, 1, slope) for way in ((1, 0), (0, 1))),
    ]
    detail = own - cv2.blur(own, span)
    usual = float(np.median(np.abs(detail[::4, ::4]))) + 1e-6
    weight = 1 / (1 + np.square(detail / np.float32(_BOLD * usual)))
    weighted = [shape * weight for shape in shapes]
    normal = np.empty((*_CELLS, 3, 3), np.float32)
    for one, other in zip(*_PAIRS, strict=True):
        normal[..., one, other] = normal[..., other, one] = _local(weighted[one] * shapes[other])
    normal += _CAUTION * usual**2 * np.eye(3, dtype=np.float32)
    pull = np.stack([_local(each * detail) for each in weighted], axis=-1)
    mix = np.linalg.solve(normal, pull[..., None])[..., 0]
    size = own.shape[::-1]
    return np.asarray(sum(cv2.resize(mix[..., n], size) * shapes[n] for n in range(3)), np.float32)


def _local(values: Light) -> Light:
    cells = cv2.resize(values, _CELLS, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.GaussianBlur(cells, (3, 3), 0), np.float32)
