"""Fits ellipses to the outliner's discs, then to the picture's own edges."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.eye import Boundary, Cutout, directions

Values = NDArray[np.floating[Any]]

_COS, _SIN = directions(64)
# How a step along each ray depends on a boundary's x, y, radius, stretch and shear.
_RAY_TERMS = np.stack(
    [_COS, _SIN, np.ones_like(_COS), _COS**2 - _SIN**2, 2 * _COS * _SIN], axis=1
).astype(np.float64)
_REACH = np.linspace(-1, 1, 21, dtype=np.float32)[:, None]
_LEAST_DISC_RADIUS = 1.5  # In the outliner's cells.
_LEAST_DISC_FILL = 0.75


def trace(disc: Cutout) -> Boundary | None:
    """The ellipse with the same area and moments as a disc of chances, if it is one disc."""
    moments = cv2.moments(np.clip((disc.values - 0.15) / 0.7, 0, 1))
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


def sharpen_pupil(detail: Cutout, visible: Cutout, pupil: Boundary, iris: Boundary) -> Boundary:
    """Moves the pupil's outline to the sharp edge nearby, where that edge is in view."""
    reach = 0.05 * iris.radius
    rays = _across(detail, pupil, reach * _REACH)
    steps, strength = _edge_along(np.maximum(rays[2:] - rays[:-2], 0) ** 2, _REACH[1:-1])
    in_view = _across(visible, pupil, np.full((1, 1), 1.5 * reach, np.float32))[0]
    # A glint's edge is far stronger than the pupil's, and a lash's is in the wrong place.
    weights = in_view**2 * np.minimum(strength, 1 / (strength + 1e-6))
    return _refit(pupil, reach * steps, weights, 0.15 * reach, shape_stiffness=1)


def sharpen_limbus(detail: Cutout, visible: Cutout, iris: Boundary) -> Boundary:
    """The same for the limbus, whose edge is soft and shows only at the sides."""
    reach = 0.125 * iris.radius
    rays = np.asarray(cv2.GaussianBlur(_across(detail, iris, reach * _REACH), (9, 3), 2, None, 0.6))
    rise = np.maximum(rays[6:] - rays[:-6], 0)
    steps, strength = _edge_along(rise * rise * rise, _REACH[3:-3])
    in_view = _across(visible, iris, reach * np.array([[-0.85], [-0.43]], np.float32)).prod(axis=0)
    weights = in_view * np.cbrt(np.minimum(strength, 1))
    return _refit(iris, reach * steps, weights, 0.2 * reach, shape_stiffness=100)


def _across(cutout: Cutout, boundary: Boundary, steps: Values) -> Values:
    """Values on rays (columns) at each of `steps` (rows) outwards from a boundary."""
    x, y = boundary.points(_COS, _SIN)
    return cutout.sample(x + steps * _COS, y + steps * _SIN)


def _edge_along(rise: Values, places: Values) -> tuple[Values, Values]:
    """Where each ray's rise is centred, and its strength against that of the usual ray."""
    strength = rise.sum(axis=0) + 1e-6
    return (rise * places).sum(axis=0) / strength, strength / np.sort(strength)[len(strength) // 2]


def _refit(
    start: Boundary, steps: Values, weights: Values, tolerance: float, shape_stiffness: float
) -> Boundary:
    """Robust least squares. The stiffness keeps the network's outline where few rays object."""
    stiffness = np.diag([1, 1, 1, shape_stiffness, shape_stiffness])
    trust = weights
    for _ in range(2):
        weighted = _RAY_TERMS.T * trust
        normal, pull = weighted @ _RAY_TERMS + stiffness, weighted @ steps[:, None]
        moves = cv2.solve(normal, pull)[1].ravel()
        trust = weights / (1 + ((steps - _RAY_TERMS @ moves) / tolerance) ** 2)
    before = start.x, start.y, start.radius, start.stretch, start.shear
    return Boundary(*(moves + before).tolist())
