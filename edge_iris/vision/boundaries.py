"""Fits ellipses to the outliner's discs, then to the picture's own edges."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.eye import Boundary, Window, directions

_COS, _SIN = directions(64)
# How a step along each ray depends on a boundary's x, y, radius, stretch and shear.
_RAY_TERMS = np.stack(
    [_COS, _SIN, np.ones_like(_COS), _COS**2 - _SIN**2, 2 * _COS * _SIN], axis=1
).astype(np.float64)
_REACH = np.linspace(-1, 1, 21, dtype=np.float32)[:, None]
_LEAST_DISC_RADIUS = 3.0  # In the outliner's pixels.
_LEAST_DISC_FILL = 0.75


def trace(disc: Window) -> Boundary | None:
    """The ellipse with the same area and moments as a disc of chances, if it is one disc."""
    solid = cv2.threshold(disc.values - 0.15, 0, 0, cv2.THRESH_TOZERO)[1]
    moments = cv2.moments(cv2.min(solid, 0.7) / 0.7)
    area = moments["m00"]
    radius = math.sqrt(area / math.pi)
    if radius < _LEAST_DISC_RADIUS:
        return None
    spread = (moments["mu20"] + moments["mu02"]) / area
    if radius**2 / 2 < _LEAST_DISC_FILL * spread:
        return None
    scale = disc.side / len(disc.values)
    return Boundary(
        x=disc.left + (moments["m10"] / area + 0.5) * scale - 0.5,
        y=disc.top + (moments["m01"] / area + 0.5) * scale - 0.5,
        radius=radius * scale,
        stretch=radius * scale * (moments["mu20"] - moments["mu02"]) / (2 * spread * area),
        shear=radius * scale * moments["mu11"] / (spread * area),
    )


def sharpen_pupil(detail: Window, visible: Window, pupil: Boundary, iris: Boundary) -> Boundary:
    """Moves the pupil's outline to the nearby dark-to-light edge, where that edge is in view."""
    reach = 0.05 * iris.radius
    x, y = pupil.points(_COS, _SIN)
    rays = detail.sample(x + reach * _REACH * _COS, y + reach * _REACH * _SIN)
    rise = np.maximum(rays[2:] - rays[:-2], 0) ** 2
    strength = rise.sum(axis=0)
    steps = reach * (rise * _REACH[1:-1]).sum(axis=0) / (strength + 1e-6)
    in_view = visible.sample((x + 1.5 * reach * _COS)[None], (y + 1.5 * reach * _SIN)[None])[0]
    # A glint's edge is far stronger than the pupil's, and a lash's is in the wrong place.
    usual = float(np.median(strength)) + 1e-6
    weights = in_view**2 * np.minimum(strength / usual, usual / (strength + 1e-6))
    moves = _robust_fit(steps, weights, 0.15 * reach)
    start = (pupil.x, pupil.y, pupil.radius, pupil.stretch, pupil.shear)
    return Boundary(*(float(value + move) for value, move in zip(start, moves, strict=True)))


def _robust_fit(
    steps: NDArray[np.floating], weights: NDArray[np.floating], tolerance: float
) -> NDArray[np.floating]:
    trust, moves = weights, np.zeros(5)
    for _ in range(3):
        weighted = _RAY_TERMS.T * trust
        # The identity term keeps the network's outline wherever few rays say otherwise.
        moves = np.linalg.solve(weighted @ _RAY_TERMS + np.eye(5), weighted @ steps)
        trust = weights / (1 + ((steps - _RAY_TERMS @ moves) / tolerance) ** 2)
    return moves
