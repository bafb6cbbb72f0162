"""What a lens and a sensor make of light. Light is linear, and 1 shows as white at a gain of 1."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.simulation.fields import Field, blurred

GAMMA = 2.2
IRIS_RADIUS_MM = 5.9
_APERTURE_MM = 2.63  # A Camera Module 3: 4.74 mm at f/1.8.
_VEIL_CELLS = 12  # Stray light varies about this many times across a picture.
_NOISE_STOCK = 2**21


@dataclass(frozen=True, slots=True)
class Optics:
    """A camera's state for one picture."""

    defocus: float = 0.0  # Pixels: the radius of the disc that a point becomes.
    blur: float = 0.6  # Pixels: the Gaussian sigma of the lens at its best.
    haze: float = 0.0  # Share of the light that strays across the picture.
    gain: float = 1.0
    noise: float = 2.0  # Sigma in grey levels, at a gain of 1.


def defocus_at(distance_cm: float, focus_cm: float) -> float:
    """The radius, in iris radii, of the disc that a point on an eye at that distance becomes."""
    return _APERTURE_MM * abs(distance_cm / focus_cm - 1) / (2 * IRIS_RADIUS_MM)


def to_light(tones: Field) -> Field:
    """The light that a camera shows as `tones`, from 0 for black to 1 for white."""
    return np.asarray(cv2.pow(np.maximum(tones, 1e-4, dtype=np.float32), GAMMA))


def develop(light: Field, optics: Optics, rng: np.random.Generator) -> NDArray[np.uint8]:
    """The picture that a camera takes of `light`."""
    light = blurred(defocused(light, optics.defocus), optics.blur)
    if optics.haze:
        light = hazed(light, optics.haze)
    tones = cv2.pow(np.maximum(light, 1e-7, dtype=np.float32), 1 / GAMMA)
    # Photon noise grows as the root of the light, which gamma all but undoes: every tone is
    # about as noisy, and more so by the root of the gain.
    white, noise = 255 * optics.gain ** (1 / GAMMA), optics.noise * math.sqrt(optics.gain)
    grey = cv2.addWeighted(tones, white, grain(light.shape, rng), noise, 0, dtype=cv2.CV_8U)
    return np.asarray(grey, np.uint8)


def grain(shape: tuple[int, ...], rng: np.random.Generator) -> Field:
    """Normal noise of unit spread."""
    count = math.prod(shape)
    stock = _noise(max(_NOISE_STOCK, 1 << (2 * count).bit_length()))
    start = rng.integers(len(stock) - count)
    return stock[start : start + count].reshape(shape)


def defocused(light: Field, radius: float) -> Field:
    """Spreads each point over a disc of `radius` pixels, whose edge is hard."""
    if radius <= 0.5:
        return light
    disc = _disc(round(radius, 1))
    return np.asarray(cv2.filter2D(light, -1, disc, borderType=cv2.BORDER_REPLICATE))


def hazed(light: Field, share: float) -> Field:
    """Spreads `share` of the light far and wide, as a dusty window does. Blacks turn grey."""
    height, width = light.shape[:2]
    # Glints are too small to sample fairly, and carry little of a picture's light.
    coarse = np.minimum(cv2.resize(light, (4 * _VEIL_CELLS, 4 * _VEIL_CELLS)), 2)
    veil = cv2.resize(blurred(coarse, 3), (width, height))
    return np.asarray(cv2.addWeighted(light, 1 - share, veil, share, 0))


@lru_cache(maxsize=64)
def _disc(radius: float) -> Field:
    reach = math.ceil(radius - 0.5)
    y, x = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    cover = np.clip(radius + 0.5 - np.hypot(x, y), 0, 1)
    return np.asarray(cover / cover.sum(), np.float32)


@cache
def _noise(count: int) -> Field:
    """Each picture takes its noise from another place in one stock, which is far cheaper."""
    return np.random.default_rng(0).standard_normal(count, dtype=np.float32)
