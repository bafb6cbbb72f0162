"""The first look at a frame: roughly where its irises are, at any size."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision import networks
from edge_iris.vision.eye import Boundary
from edge_iris.vision.networks import FINDER_SIZE, FINDER_STRIDE, standardise_locally

_FINEST_FACTOR = 4  # Shrinks the smallest usable iris to a size that the finder still sees.
_FACTOR_STEP = 4  # The finder spans a wider range of sizes than this, so views overlap.
_BETTER_SEEN_COARSER = 52  # An iris radius, in a view's own pixels.
_LEAST_LOGIT = -1.0
_MOST_CANDIDATES = 8
_SMALLEST_FRAME = 32
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def locate_irises(grey: NDArray[np.uint8]) -> list[Boundary]:
    """Places that may hold an iris, likeliest first."""
    if min(grey.shape) < _SMALLEST_FRAME:
        return []
    *finer, coarsest = _views(grey)
    sightings = _sightings(*coarsest)
    for view, factor in finer:
        largest = _BETTER_SEEN_COARSER * factor
        sightings += [found for found in _sightings(view, factor) if found[1].radius < largest]
    return _distinct(sightings)


def locate_in_view(view: NDArray[np.uint8], factor: int) -> list[Boundary]:
    """The same, for irises of a known size, in a frame that was already shrunk by `factor`."""
    return _distinct(_sightings(view, factor))


def _distinct(sightings: list[tuple[float, Boundary]]) -> list[Boundary]:
    distinct: list[Boundary] = []
    for _, place in sorted(sightings, key=lambda found: -found[0]):
        if not any(overlap(place, other) for other in distinct):
            distinct.append(place)
    return distinct[:_MOST_CANDIDATES]


def overlap(one: Boundary, other: Boundary) -> bool:
    return math.hypot(one.x - other.x, one.y - other.y) < one.radius + other.radius


def _views(grey: NDArray[np.uint8]) -> list[tuple[NDArray[np.uint8], int]]:
    whole = math.ceil(math.sqrt(grey.size / math.prod(FINDER_SIZE)))
    factor = min(whole, _FINEST_FACTOR)
    views = [(shrink(grey, factor), factor)]
    while 1.4 * factor < whole:
        step = min(math.ceil(whole / factor), _FACTOR_STEP)
        factor *= step
        views.append((shrink(views[-1][0], step), factor))
    return views


def shrink(grey: NDArray[np.uint8], factor: int) -> NDArray[np.uint8]:
    """Halves as often as it can, which is several times quicker than any other ratio."""
    left = float(factor)
    while left > 1:
        step = min(left, 2)
        if min(grey.shape) < step:
            break
        grey = np.asarray(cv2.resize(grey, None, fx=1 / step, fy=1 / step), np.uint8)
        left /= step
    return grey


def _sightings(view: NDArray[np.uint8], factor: int) -> list[tuple[float, Boundary]]:
    height, width = view.shape
    padded = cv2.copyMakeBorder(view, 0, -height % 16, 0, -width % 16, cv2.BORDER_REPLICATE)
    ((logits, right, down, log_radius),) = networks.run("finder", standardise_locally(padded))
    if logits.max() < _LEAST_LOGIT:
        return []
    rows, columns = np.nonzero(
        (logits >= _LEAST_LOGIT) & (logits == cv2.dilate(logits, _NEIGHBOURS))
    )
    cell = FINDER_STRIDE * factor
    sightings = []
    for peak in np.argsort(-logits[rows, columns])[: 2 * _MOST_CANDIDATES]:
        at = int(rows[peak]), int(columns[peak])
        x, y = (at[1] + float(right[at]) + 0.5) * cell, (at[0] + float(down[at]) + 0.5) * cell
        radius = math.exp(min(max(float(log_radius[at]), 1), 4.5)) * factor
        sightings.append((float(logits[at]), Boundary(x - 0.5, y - 0.5, radius)))
    return sightings
