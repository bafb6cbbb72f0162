"""Finds each eye in a frame, outlines its pupil and iris, and marks what hides the iris."""

import math
from dataclasses import replace
from operator import attrgetter

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision import networks
from edge_iris.vision.eye import Boundary, Cutout, Eye
from edge_iris.vision.networks import CROP_IRIS_RADIUS, CROP_SIZE, LEAST_BLUR, standardise
from edge_iris.vision.segmentation.boundaries import sharpen_limbus, sharpen_pupil, trace
from edge_iris.vision.segmentation.locate import locate_irises, overlap, shrink

MOST_EYES = 2
_DETAIL_SIZE = 2 * CROP_SIZE
_BY_CERTAINTY = attrgetter("certainty")
_MOST_PASSES = 6
_HOPELESS_LOGIT = -4.0
_FIRM, _LOGITS_PER_FIRMNESS = 0.86, 25.0
_DOUBTFUL = 0.98
_OTHER_SIZES = 1.35, 0.62
_FOLLOWING_REACH = 3.5  # Iris radii. The other eye is about ten away.
_WELL_FRAMED = 0.12  # How far, in iris radii, the iris may lie from where the crop expects it.


def find_eyes(grey: NDArray[np.uint8]) -> list[Eye]:
    """Up to two eyes, likeliest first."""
    eyes: list[Eye] = []
    for rank, place in enumerate(locate_irises(grey)):
        if any(overlap(place, other.iris) for other in eyes):
            continue
        eye = _settled(grey, place)
        # A bright inner iris can pass for the whole, and so can the socket of a tilted eye.
        for size in _OTHER_SIZES if rank == 0 else ():
            if eye and eye.certainty >= _DOUBTFUL:
                break
            again = _settled(grey, replace(place, radius=size * place.radius))
            eye = max(filter(None, (eye, again)), key=_BY_CERTAINTY, default=None)
        if eye and not any(overlap(eye.iris, other.iris) for other in eyes):
            eyes.append(eye)
    return sorted(eyes, key=_BY_CERTAINTY, reverse=True)[:MOST_EYES]


def follow_eye(grey: NDArray[np.uint8], last: Boundary) -> Eye | None:
    """The eye whose iris was at `last` a frame or two ago, looked for there and close by.

    Its cost does not grow with the frame. None if the eye has shut or gone.
    """
    if eye := _settled(grey, last):
        return eye
    reach = _FOLLOWING_REACH * last.radius
    left, top = max(0, round(last.x - reach)), max(0, round(last.y - reach))
    nearby = grey[top : max(0, round(last.y + reach)), left : max(0, round(last.x + reach))]
    for place in locate_irises(nearby)[:1]:
        return _settled(grey, replace(place, x=place.x + left, y=place.y + top))
    return None


def _settled(grey: NDArray[np.uint8], place: Boundary) -> Eye | None:
    """Outlines the eye again until it sits where the crop expects it."""
    for _ in range(_MOST_PASSES):
        eye = outline(grey, place)
        if eye is None or _misplacement(place, eye.iris) <= _WELL_FRAMED:
            break
        place = eye.iris
    return eye


def _misplacement(expected: Boundary, found: Boundary) -> float:
    gap = math.hypot(expected.x - found.x, expected.y - found.y, expected.radius - found.radius)
    return gap / found.radius


def outline(grey: NDArray[np.uint8], place: Boundary) -> Eye | None:
    """The eye that is roughly at `place`, if there is one."""
    detail = _cut_out(grey, place)
    if detail is None:
        return None
    crop = cv2.resize(detail.values, (CROP_SIZE, CROP_SIZE), interpolation=cv2.INTER_AREA)
    # The network answers for the four pixels of each 2x2 cell. Only the mask needs them apart.
    cells, (logit, log_blur) = networks.run("outliner", standardise(crop))
    if logit < _HOPELESS_LOGIT:
        return None
    mask = np.empty_like(crop, np.float32)
    mask[::2, ::2], mask[::2, 1::2], mask[1::2, ::2], mask[1::2, 1::2] = cells[8:]
    chances = cells[:4].sum(axis=0) / 4, cells[4:8].sum(axis=0) / 4, mask
    pupil_disc, iris_disc, visible = (
        Cutout(detail.left, detail.top, detail.side, chance) for chance in chances
    )
    pupil, iris = trace(pupil_disc), trace(iris_disc)
    if pupil is None or iris is None or not _nested(pupil, iris):
        return None
    pupil, iris = sharpen_pupil(detail, visible, pupil, iris), sharpen_limbus(detail, visible, iris)
    blur = math.sqrt(max(math.exp(2 * log_blur) - LEAST_BLUR**2, 0)) * detail.side / CROP_SIZE
    return Eye(pupil, iris, detail, visible, _certainty(logit, mask), blur / iris.radius)


def _certainty(logit: float, visible: NDArray[np.float32]) -> float:
    """The outliner's own verdict, lowered where it hedges on the mask, as on a clock or a knob."""
    firmness = float(np.vdot(visible, visible) / (visible.sum() + 1))
    logit -= _LOGITS_PER_FIRMNESS * max(_FIRM - firmness, 0)
    return (1 + math.tanh(logit / 2)) / 2


def _nested(pupil: Boundary, iris: Boundary) -> bool:
    offset = math.hypot(pupil.x - iris.x, pupil.y - iris.y) / iris.radius
    dilation = pupil.radius / iris.radius
    return dilation > 0.08 and offset < 0.4 and offset + dilation < 0.95


def _cut_out(grey: NDArray[np.uint8], place: Boundary) -> Cutout | None:
    side = place.radius * CROP_SIZE / CROP_IRIS_RADIUS
    factor = 2 ** max(0, round(math.log2(side / _DETAIL_SIZE)))
    side = factor * round(side / factor)
    left, top = round(place.x - (side - 1) / 2), round(place.y - (side - 1) / 2)
    inside = grey[max(top, 0) : max(top + side, 0), max(left, 0) : max(left + side, 0)]
    if min(inside.shape) < side / 3:
        return None
    above, before = max(-top, 0), max(-left, 0)
    below, after = side - above - inside.shape[0], side - before - inside.shape[1]
    square = cv2.copyMakeBorder(inside, above, below, before, after, cv2.BORDER_REPLICATE)
    values = shrink(np.asarray(square, np.uint8), factor).astype(np.float32)
    method = cv2.INTER_LINEAR if len(values) > 0.75 * _DETAIL_SIZE else cv2.INTER_CUBIC
    resized = cv2.resize(values, (_DETAIL_SIZE, _DETAIL_SIZE), interpolation=method)
    return Cutout(left, top, side, np.asarray(resized))
