"""Lines up one eye in two frames, on a small patch of its middle, in linear light."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from edge_iris.vision.eye import Boundary
from edge_iris.vision.tracking.picture import Grey
from edge_iris.vision.tracking.tones import Light, light_of

# In pixels of the patch.
_PIXELS_PER_RADIUS = 40
_HALF = 36
_REACH = 14  # As far as a swaying eye moves between frames.
_MOST_GROWTH = 0.04


@dataclass(frozen=True, slots=True)
class Alignment:
    iris: Boundary  # Where the eye is in the second frame.
    patch: Light  # The second frame's, to the nearest pixel.


def align(patch: Light, image: Grey, near: Boundary, scale: float = 1.0) -> Alignment:
    """Finds what `patch` shows in another frame, whose light is multiplied by `scale`."""
    around = _patch(image, near, _HALF + _REACH) * np.float32(scale)
    wanted = _detail(around)
    # A glint or a pupil's edge would outweigh a faint reflection.
    most = 2.5 * float(abs(wanted[_REACH:-_REACH, _REACH:-_REACH]).mean()) + 1e-9
    seen, wanted = np.clip(detail_of(patch) / most, -1, 1), np.clip(wanted / most, -1, 1)
    right, down = _offset(seen, wanted)
    left, top = _REACH + round(right), _REACH + round(down)
    under = np.s_[top : top + len(patch), left : left + len(patch)]
    pixel = near.radius / _PIXELS_PER_RADIUS
    radius = near.radius * _growth(seen, wanted[under])
    return Alignment(Boundary(near.x + right * pixel, near.y + down * pixel, radius), around[under])


def patch_of(image: Grey, iris: Boundary) -> Light:
    return _patch(image, iris, _HALF)


def patch_points(iris: Boundary) -> tuple[Light, Light]:
    """The frame's x and y under each pixel of a patch."""
    rows, columns = np.indices((2 * _HALF + 1,) * 2, np.float32) - _HALF
    pixel = iris.radius / _PIXELS_PER_RADIUS
    return columns * pixel + iris.x, rows * pixel + iris.y


def detail_of(patch: Light) -> Light:
    """Its edges and texture, within the iris."""
    return _detail(patch) * _disc()


def resampled(image: Grey, left: float, top: float, pitch: float, size: tuple[int, int]) -> Grey:
    """A grid of points, `pitch` pixels apart."""
    source = np.array([[pitch, 0, left], [0, pitch, top]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(
        cv2.warpAffine(image, source, size, None, flags, cv2.BORDER_REPLICATE), np.uint8
    )


def _offset(patch: Light, around: Light) -> tuple[float, float]:
    """Where in `around` the middle of `patch` lies, from the middle, in pixels of both."""
    fit = cv2.matchTemplate(around, patch, cv2.TM_CCORR)
    row, column = np.unravel_index(fit[1:-1, 1:-1].argmax(), fit[1:-1, 1:-1].shape)
    across, down = fit[row + 1, column : column + 3], fit[row : row + 3, column + 1]
    return int(column) + 1 - _REACH + _summit(*across), int(row) + 1 - _REACH + _summit(*down)


def _summit(before: float, middle: float, after: float) -> float:
    bend = before - 2 * middle + after
    return float(np.clip((before - after) / (2 * bend), -1, 1)) if bend < 0 else 0.0


def _growth(patch: Light, lined_up: Light) -> float:
    """How much larger the second shows the same thing, by one step of least squares."""
    across, down = (cv2.Sobel(lined_up, -1, *way, None, 1, 0.5) for way in ((1, 0), (0, 1)))
    steps = np.arange(-_HALF, _HALF + 1, dtype=np.float32)
    terms = np.stack([lined_up, across, down, across * steps + down * steps[:, None]]) * _disc()
    terms = terms.reshape(4, -1)
    likeness, *_, grown = np.linalg.solve(terms @ terms.T + np.eye(4), terms @ patch.ravel())
    return 1 + float(np.clip(grown / max(likeness, 0.5), -_MOST_GROWTH, _MOST_GROWTH))


def _detail(patch: Light) -> Light:
    return np.asarray(cv2.GaussianBlur(patch, (3, 3), 0) - cv2.blur(patch, (9, 9)), np.float32)


@cache
def _disc() -> Light:
    rows, columns = np.indices((2 * _HALF + 1,) * 2) - _HALF
    return np.asarray(np.hypot(rows, columns) <= _HALF, np.float32)


def _patch(image: Grey, iris: Boundary, half: int) -> Light:
    """Sampled twice as finely and then halved, so that noise is averaged and not aliased."""
    side, pitch = 2 * half + 1, iris.radius / _PIXELS_PER_RADIUS / 2
    reach = pitch * (side - 0.5)
    fine = resampled(image, iris.x - reach, iris.y - reach, pitch, (2 * side, 2 * side))
    return np.asarray(cv2.resize(light_of(fine), (side, side)), np.float32)
