"""The rubber sheet: an iris of any size and dilation, laid out flat."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.eye import Eye, directions

ROWS, COLUMNS = 16, 256

_OVERSAMPLING = 2
_COS, _SIN = directions(COLUMNS * _OVERSAMPLING)
_STEPS = (np.arange(ROWS * _OVERSAMPLING, dtype=np.float32) + 0.5) / (ROWS * _OVERSAMPLING)
_FIRST_DEPTH, _DEPTH_RANGE = 0.04, 0.89  # From the pupil (0) to the limbus (1), less the rim.
_CROWDING_BY_DILATION = 0.5
_PULL_TOWARD_PUPIL = 0.4  # The inner iris follows the pupil more stiffly than rubber would.

# Lids and lashes come in from the rim. Near the pupil, the outliner's doubt is mostly of haze.
_LEAST_VISIBILITY = 0.5 + 0.47 * np.sqrt(np.linspace(0, 1, ROWS, dtype=np.float32))[:, None]
_OUTLIER_DEPARTURE = 4.4  # Times the mean departure: 3.5 standard deviations.
_BLACK_LEVEL = 0.04  # Of the mean brightness. It keeps the logarithm of a dark pixel finite.


@dataclass(frozen=True, slots=True)
class Strip:
    """An iris in polar form: rows run pupil to limbus, columns anticlockwise from the right.

    Pixels are the logarithm of brightness, so that a shadow leaves the texture's strength alone.
    Those that are not usable are filled in from their neighbours.
    """

    pixels: NDArray[np.float32]
    usable: NDArray[np.bool_]
    brightness: float  # The mean grey level.
    dilation: float  # The pupil's radius over the iris's.
    fine: NDArray[np.float32]  # Brightness over its mean, as taken, at twice the rows and columns.
    visibility: NDArray[np.float32]  # The outliner's chance that each pixel shows iris.


def _crowding(dilation: float) -> float:
    """Rows crowd toward the pupil, where the texture is richest and its place most certain.

    They crowd more round a wide pupil, because the iris inside the collarette shrinks the most.
    """
    return 1.35 * math.exp(_CROWDING_BY_DILATION * (dilation - 0.42))


def rows_within(radius: float, dilation: float) -> float:
    """How many of the strip's rows lie within `radius` iris radii of the centre."""
    depth = ((radius - dilation) / max(1 - dilation, 0.01) - _FIRST_DEPTH) / _DEPTH_RANGE
    return ROWS * math.pow(max(depth, 0), 1 / _crowding(dilation))


def sheet_points(eye: Eye) -> NDArray[np.float32]:
    """The frame's x and y under the strip, at twice its rows and columns."""
    pupil, iris = eye.pupil, eye.iris
    outer = replace(
        iris,
        x=iris.x + _PULL_TOWARD_PUPIL * (pupil.x - iris.x),
        y=iris.y + _PULL_TOWARD_PUPIL * (pupil.y - iris.y),
    )
    ends = np.stack([pupil.points(_COS, _SIN), outer.points(_COS, _SIN)], axis=1)
    depths = _FIRST_DEPTH + _DEPTH_RANGE * _STEPS ** _crowding(pupil.radius / iris.radius)
    return np.asarray(np.stack([1 - depths, depths], axis=1) @ ends, np.float32)


def unwrap(eye: Eye, frame_shape: tuple[int, ...]) -> Strip:
    x, y = sheet_points(eye)
    grey = np.maximum(eye.detail.sample(x, y), 0)
    brightness = float(grey.mean())
    x, y = _reduced(x), _reduced(y)
    in_frame = (x >= 0) & (y >= 0) & (x <= frame_shape[1] - 1) & (y <= frame_shape[0] - 1)
    visibility, dilation = eye.visible.sample(x, y) * in_frame, eye.pupil.radius / eye.iris.radius
    return strip_of(
        np.asarray(grey / (brightness + 0.1), np.float32), visibility, brightness, dilation
    )


def strip_of(
    fine: NDArray[np.float32], visibility: NDArray[np.float32], brightness: float, dilation: float
) -> Strip:
    """Also hides what stands far out from its surroundings, and fills in all that is hidden."""
    pixels, usable = log_brightness(_reduced(fine)), visibility > _LEAST_VISIBILITY
    if usable.any():
        departure = np.abs(pixels - _local_mean(pixels, usable, (41, 3)))
        usable &= departure <= _OUTLIER_DEPARTURE * departure[usable].mean()
    pixels = np.where(usable, pixels, _local_mean(pixels, usable, (9, 1)))
    return Strip(pixels, usable, brightness, dilation, fine, visibility)


def mean_strip(strips: Sequence[Strip], shifts: Sequence[int]) -> Strip:
    """The mean of several strips of one eye, each first rolled by its shift in columns.

    A pixel counts as far as it is visible, so that one frame's blink leaves no mark.
    """
    light = np.zeros_like(strips[0].fine)
    weight = np.zeros_like(light)
    for strip, shift in zip(strips, shifts, strict=True):
        seen = 1e-3 + strip.visibility.repeat(_OVERSAMPLING, 0).repeat(_OVERSAMPLING, 1)
        light += np.roll(strip.fine * seen, _OVERSAMPLING * shift, axis=1)
        weight += np.roll(seen, _OVERSAMPLING * shift, axis=1)
    visibility, dilation = (
        _reduced(weight / np.float32(len(strips))),
        fmean(s.dilation for s in strips),
    )
    return strip_of(light / weight, visibility, strips[0].brightness, dilation)


def log_brightness(relative: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(np.log(relative + _BLACK_LEVEL))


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
