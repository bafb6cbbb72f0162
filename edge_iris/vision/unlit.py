"""Takes an unlit frame from a lit one, which leaves only what the door's own lamps show.

Every cornea mirrors the same window, and an iris code would take it for texture that all visitors
share. The window is in both frames, so it is not in their difference.
"""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.eye import Boundary

GAMMA = 2.2  # A frame's grey level is its light to the power of 1 / GAMMA.
LEAST_LAMP_SHARE = 0.2  # Of the eye's light. Under it lie full sun, and a screen's own glow.

_LIGHT_OF_GREY = ((np.arange(256) / 255) ** GAMMA).astype(np.float32)
_CLIPPED = 250  # A grey too near white to be known.
_PEDESTAL = 0.03  # Of the eye's light. Without it, noise in a black pupil would show as grey.
_NEGLIGIBLE = 0.02  # Of the lamps' light on the eye. The faintest iris has five times this.
_MOST_CHANGE = 0.5  # Between two unlit frames, as a share of the detail in them.

# Frames are aligned on a patch of the cornea. Lengths are in its pixels.
_PIXELS_PER_RADIUS = 40
_HALF = 36
_REACH = 14  # As far as a swaying eye moves between frames.
_MOST_GROWTH = 0.04

Grey = NDArray[np.uint8]
Light = NDArray[np.float32]
Window = tuple[slice, slice]


@dataclass(frozen=True, slots=True)
class Unlit:
    """A frame taken with the lamps off, and about where one iris was in it."""

    image: Grey
    gain: float
    iris: Boundary


@dataclass(frozen=True, slots=True)
class Subtraction:
    """An unlit frame, lined up with one eye of a lit frame."""

    unlit: Unlit
    iris: Boundary  # About where it is in the lit frame.
    gain: float  # The lit frame's.
    eye_light: float  # The usual light of that eye, 1 being white.
    lamp_share: float  # How much of it is the lamps'.

    @classmethod
    def of(cls, image: Grey, gain: float, iris: Boundary, unlit: Unlit) -> "Subtraction":
        lit = _patch(image, iris, _HALF)
        around = _patch(unlit.image, unlit.iris, _HALF + _REACH) * np.float32(gain / unlit.gain)
        wanted = _detail(around)
        # A glint or a pupil's edge would outweigh a faint reflection.
        most = 2 * float(wanted[_REACH:-_REACH, _REACH:-_REACH].std()) + 1e-9
        seen, wanted = (np.clip(each / most, -1, 1) for each in (_detail(lit), wanted))
        right, down = _offset(seen * _disc(), wanted)
        left, top = _REACH + round(right), _REACH + round(down)
        under = np.s_[top : top + len(lit), left : left + len(lit)]
        eye_light = max(float(np.median(lit[::4, ::4])), 1e-4)
        lamps = float(np.median(lit[::4, ::4] - around[under][::4, ::4]))
        pixel, growth = unlit.iris.radius / _PIXELS_PER_RADIUS, _growth(seen, wanted[under])
        x, y = unlit.iris.x + right * pixel, unlit.iris.y + down * pixel
        placed = replace(unlit, iris=Boundary(x, y, unlit.iris.radius * growth))
        return cls(placed, iris, gain, eye_light, lamps / eye_light)

    def applied(self, image: Grey, window: Window) -> Grey:
        """Part of the lit frame with the lamps' light alone, about as bright as it was."""
        rows, columns = window
        light = cv2.LUT(image[window], _LIGHT_OF_GREY)
        zoom = self.unlit.iris.radius / self.iris.radius
        left = self.unlit.iris.x + zoom * (columns.start - self.iris.x)
        top = self.unlit.iris.y + zoom * (rows.start - self.iris.y)
        stray = _resampled(self.unlit.image, left, top, zoom, (light.shape[1], light.shape[0]))
        boost = 1 / max(self.lamp_share, LEAST_LAMP_SHARE)
        pedestal = _PEDESTAL * self.eye_light
        own = cv2.addWeighted(light, boost, stray, -boost * self.gain / self.unlit.gain, pedestal)
        grey = cv2.convertScaleAbs(cv2.pow(np.maximum(own, pedestal / 4), 1 / GAMMA), alpha=255)
        grey[image[window] >= _CLIPPED] = 255
        return np.asarray(grey, np.uint8)

    def agrees_with(self, other: "Subtraction") -> bool:
        """Whether another unlit frame would take the same from the lit one.

        A blink or a jolt in either leaves the scene where it was, or adds its negative.
        """
        one, two = self._taken(), other._taken()
        negligible = _NEGLIGIBLE * self.eye_light * self.lamp_share
        return bool((one - two).std() <= max(_MOST_CHANGE * min(one.std(), two.std()), negligible))

    def _taken(self) -> Light:
        patch = _patch(self.unlit.image, self.unlit.iris, _HALF)
        return _detail(patch) * _disc() * np.float32(self.gain / self.unlit.gain)


def window_around(iris: Boundary, across: float, down: float) -> Window:
    """The rows and columns within so many iris radii of its centre."""

    def span(centre: float, radii: float) -> slice:
        reach = radii * iris.radius
        return slice(max(0, round(centre - reach)), max(1, round(centre + reach)))

    return span(iris.y, down), span(iris.x, across)


def _offset(patch: Light, around: Light) -> tuple[float, float]:
    """Where in `around` the middle of `patch` lies, from the middle, in pixels of both."""
    fit = cv2.matchTemplate(around, patch, cv2.TM_CCORR)
    row, column = np.unravel_index(fit[1:-1, 1:-1].argmax(), fit[1:-1, 1:-1].shape)
    across, down = fit[row + 1, column : column + 3], fit[row : row + 3, column + 1]
    return column + 1 - _REACH + _summit(*across), row + 1 - _REACH + _summit(*down)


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
    fine = _resampled(image, iris.x - reach, iris.y - reach, pitch, (2 * side, 2 * side))
    return np.asarray(cv2.resize(fine, (side, side)), np.float32)


def _resampled(image: Grey, left: float, top: float, pitch: float, size: tuple[int, int]) -> Light:
    """The light at a grid of points, `pitch` pixels apart."""
    source = np.array([[pitch, 0, left], [0, pitch, top]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    grey = cv2.warpAffine(image, source, size, None, flags, cv2.BORDER_REPLICATE)
    return np.asarray(cv2.LUT(grey, _LIGHT_OF_GREY), np.float32)
