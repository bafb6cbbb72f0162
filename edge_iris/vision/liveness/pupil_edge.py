"""Places the pupil's edge so that focus, gain and haze do not move it.

The outline follows the steepest change of grey, which creeps into the pupil as the picture softens.
That is a third of a weak reflex. In linear light, blur moves as much light in as out, so the amount
of darkness along a ray still says where the edge is.
"""

from dataclasses import replace

import cv2
import numpy as np

from edge_iris.vision.eye import Eye, directions
from edge_iris.vision.tracking.tones import GAMMA

_COS, _SIN = directions(96)
_TERMS = np.column_stack([np.ones_like(_COS), _COS, _SIN])  # A wider pupil, and one moved.
_REACH = 0.09  # Iris radii each side of the outline.
_STEPS = np.linspace(-1, 1, 16, dtype=np.float32)[:, None]
_END = 3  # Samples at each end of a ray, which give the pupil's light and the iris's.
_GLINT = 1.5  # Times the iris's usual light.
_LEAST_RAYS = 24
_TOLERANCE = 0.006  # Iris radii. A ray that is further from the rest has met a lash or a crypt.


def with_exact_pupil(eye: Eye) -> Eye:
    """The eye as it came, if too little of the edge is in clear view."""
    reach, (x, y) = _REACH * eye.iris.radius, eye.pupil.points(_COS, _SIN)
    rays = x + reach * _STEPS * _COS, y + reach * _STEPS * _SIN
    light = cv2.pow(np.maximum(eye.detail.sample(*rays), 1) / 255, GAMMA)
    pupil, iris = np.median(light[:_END]), light[-_END:].mean(axis=0)
    usual = np.median(iris)
    clear = eye.visible.sample(rays[0][-1:], rays[1][-1:])[0] > 0.8
    clear &= (light.max(axis=0) < _GLINT * usual) & (iris - pupil > (usual - pupil) / 2)
    clear &= light[:_END].mean(axis=0) - pupil < (usual - pupil) / 4
    if np.count_nonzero(clear) < _LEAST_RAYS:
        return eye
    dark = (iris[clear] - light[:, clear]) / (iris[clear] - pupil)
    beyond = (dark.sum(axis=0) - len(_STEPS) / 2) * reach * 2 / (len(_STEPS) - 1)
    terms, moves = _TERMS[clear], np.array([np.median(beyond), 0, 0])
    for _ in range(2):
        weighted = terms.T / (1 + ((beyond - terms @ moves) / (_TOLERANCE * eye.iris.radius)) ** 2)
        moves = np.linalg.solve(weighted @ terms + np.diag([0, 1, 1]), weighted @ beyond)
    (wider, right, down), was = moves.tolist(), eye.pupil
    return replace(
        eye, pupil=replace(was, x=was.x + right, y=was.y + down, radius=was.radius + wider)
    )
