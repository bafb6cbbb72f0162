"""From an eye to the paper's 30 features: a patch, its I, H and S bands, ten features each."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.research import haralick
from edge_iris.vision.encoding import glcm
from edge_iris.vision.eye import Eye

Floats = NDArray[np.float64]

PATCH_SIDE = 130
LEVELS = 8
BANDS = ("I", "H", "S")
FEATURES = (
    "energy",
    "entropy",
    "inverse difference moment",
    "max probability",
    "ASMU",
    "inertia",
    "cluster shade",
    "cluster prominence",
    "contrast",
    "correlation",
)
NAMES = tuple(f"{feature} ({band})" for band in BANDS for feature in FEATURES)
# The order in which the paper's Table 2 adds features; it keeps the first six.
PRINTED_ORDER = (
    "correlation (H)",
    "contrast (H)",
    "cluster prominence (S)",
    "contrast (I)",
    "cluster shade (I)",
    "contrast (S)",
    "cluster shade (S)",
    "ASMU (S)",
    "inverse difference moment (S)",
    "max probability (I)",
)
SIX = tuple(NAMES.index(name) for name in PRINTED_ORDER[:6])

# 0, 45, 90 and 135 degrees, as (down, across).
DIRECTIONS = ((0, 1), (-1, 1), (-1, 0), (-1, -1))
# The most of the ring's width that a patch takes, which keeps it off the pupil and the limbus.
_RING_SHARE = 0.75


def cut_patch(image: NDArray[np.uint8], eye: Eye, degrees: float = 0.0) -> NDArray[np.uint8]:
    """The upright square midway between pupil and limbus, at an angle anticlockwise from right.

    Where the ring is too narrow for 130 pixels, a smaller square is enlarged.
    """
    direction = np.array([np.cos(np.radians(degrees)), -np.sin(np.radians(degrees))])
    inner = (eye.pupil.x, eye.pupil.y) + eye.pupil.radius * direction
    outer = (eye.iris.x, eye.iris.y) + eye.iris.radius * direction
    side = int(np.clip(_RING_SHARE * np.linalg.norm(outer - inner), 2, PATCH_SIDE))
    # Whole pixels, because interpolating would smooth the texture by a chance amount.
    x, y = np.round((inner + outer) / 2) + (side - 1) / 2 % 1
    patch = cv2.getRectSubPix(image, (side, side), (float(x), float(y)))
    return np.asarray(cv2.resize(patch, (PATCH_SIDE, PATCH_SIDE)), np.uint8)


def to_ihs(image: NDArray[np.uint8]) -> Floats:
    """Intensity, hue and saturation as three planes from 0 to 1. Grey has hue and saturation 0.

    I = (R + G + B) / 3 and S = 1 - min(R, G, B) / I; H is the angle from red, through green.
    """
    planes = np.moveaxis(image, -1, 0) if image.ndim == 3 else np.stack([image] * 3)
    red, green, blue = planes.astype(np.float64)
    total = red + green + blue
    hue = np.arctan2(np.sqrt(3) * (green - blue), 2 * red - green - blue) / (2 * np.pi) % 1
    saturation = (total - 3 * planes.min(axis=0).astype(np.float64)) / np.maximum(total, 1)
    return np.stack([total / (3 * 255), hue, saturation])


def quantise(bands: Floats, levels: int) -> NDArray[np.uint8]:
    """Equal steps from 0 to 1."""
    return np.asarray(np.minimum(bands * levels, levels - 1), np.uint8)


def stretch(bands: Floats) -> Floats:
    """Each plane spread from its own least value to its own greatest."""
    low = bands.min(axis=(-2, -1), keepdims=True)
    span = np.ptp(bands, axis=(-2, -1), keepdims=True)
    return np.asarray((bands - low) / np.where(span > 0, span, 1))


def matrices(bands: Floats, levels: int) -> Floats:
    """The co-occurrence matrices, of shape (bands, directions, levels, levels)."""
    return np.array(
        [
            [glcm.cooccurrence(band, levels, offset) for offset in DIRECTIONS]
            for band in quantise(bands, levels)
        ],
        np.float64,
    )


def coarsened(p: Floats, levels: int) -> Floats:
    """The matrices that fewer levels would have given, without counting the pixels again."""
    merged = p.shape[-1] // levels
    return np.asarray(p.reshape(*p.shape[:-2], levels, merged, levels, merged).sum(axis=(-3, -1)))


def iris_code(p: Floats, *, as_printed: bool = True) -> Floats:
    """Equations 1 to 10 averaged over the directions, in the order of `NAMES`.

    Matrices (..., bands, directions, levels, levels) give (..., 30).
    As printed, ASMU is the sum of the matrix and the cluster moments take absolute values.
    Otherwise those three have their usual definitions.
    """
    moments = glcm.Moments.of(p)
    energy, contrast = haralick.energy(p), moments.contrast()
    features = [
        energy,
        haralick.entropy(p),
        haralick.homogeneity(p),
        haralick.max_probability(p),
        p.sum(axis=(-2, -1)) if as_printed else energy,
        contrast,  # Equation 6, inertia, is the same quantity as equation 9.
        haralick.absolute_cluster_moment(p, 3) if as_printed else moments.cluster_shade(),
        haralick.absolute_cluster_moment(p, 4) if as_printed else moments.cluster_prominence(),
        contrast,
        moments.correlation(),
    ]
    return np.asarray(np.stack(features, -1).mean(axis=-2).reshape(*p.shape[:-4], len(NAMES)))
