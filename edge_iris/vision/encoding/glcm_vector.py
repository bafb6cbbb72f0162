"""The vector that ranks the gallery: Kadim's six GLCM features in each tile of the strip."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding import glcm
from edge_iris.vision.encoding.unwrap import COLUMNS, ROWS, Strip, smooth_around
from edge_iris.vision.threshold import MAX_SHIFT

RINGS, SECTORS, FEATURES = 4, 16, 6
VECTOR_LENGTH = RINGS * SECTORS * FEATURES
SLICE_COLUMNS = 4  # Tiles are sums of slices, so a rotation by one slice needs no new counting.
SLICES = COLUMNS // SLICE_COLUMNS
TILE_SHAPE = (RINGS, SLICES, FEATURES)

_LEVELS = 8
_PAIR_COLUMNS = 2
_NEARBY = 22  # Columns each way.
_TILE_SLICES = SLICES // SECTORS
_TILE_PAIRS = ROWS * COLUMNS // (RINGS * SECTORS)
_SLICE_OF_PIXEL = (np.arange(ROWS)[:, None] * RINGS // ROWS) * SLICES + (
    np.arange(COLUMNS) // SLICE_COLUMNS
)
_SLICES_IN_TILE = np.asarray(
    (np.arange(SLICES) - np.arange(SLICES)[:, None]) % SLICES < _TILE_SLICES, np.float32
)
_MAX_TURN = MAX_SHIFT // SLICE_COLUMNS


def tile_features(strip: Strip) -> NDArray[np.float32]:
    """The standardised features of a tile starting at each slice; zero where half is hidden."""
    paired = strip.usable & np.roll(strip.usable, -_PAIR_COLUMNS, axis=1)
    if not paired.any():
        return np.zeros(TILE_SHAPE, np.float32)
    levels = np.stack([equal_levels(band, strip.usable) for band in bands(strip.pixels)])
    slices = RINGS * SLICES
    # Hidden pairs are counted in a spare region, which is quicker than picking the others out.
    spare = 3 * slices
    regions = np.where(paired, _SLICE_OF_PIXEL + slices * np.arange(3)[:, None, None], spare)
    beside = np.roll(levels, -_PAIR_COLUMNS, axis=2)
    tally = glcm.count_pairs(levels, beside, _LEVELS, regions, spare + 1)[:spare]
    by_slice = tally.astype(np.float32).reshape(3, RINGS, SLICES, _LEVELS, _LEVELS)
    by_tile = _SLICES_IN_TILE @ glcm.moment_sums(by_slice, symmetric=True)
    filled = by_tile[0, ..., 0] >= _TILE_PAIRS / 2
    if not filled.any():
        return np.zeros(TILE_SHAPE, np.float32)
    one, two, three = (glcm.Moments(band) for band in by_tile)
    features = np.stack(
        [
            one.correlation(),
            one.contrast(),
            two.cluster_prominence(),
            two.contrast(),
            three.contrast(),
            three.cluster_shade(),
        ],
        axis=-1,
    )
    return _standardised(features, filled[..., None].astype(np.float32))


def _standardised(features: glcm.Matrices, filled: NDArray[np.float32]) -> NDArray[np.float32]:
    # Every iris changes alike from pupil to limbus, so each ring loses its own mean.
    ring_mean = (features * filled).sum(axis=1) / np.maximum(filled.sum(axis=1), 1)
    centred = (features - ring_mean[:, None]) * filled
    spread = np.sqrt(np.square(centred).sum(axis=(0, 1)) / filled.sum())
    # The tanh keeps one tile with a stray lash from outweighing the rest.
    return np.asarray(np.tanh(centred / (spread + 1e-6)), np.float32)


def vectors_at(tiles: NDArray[np.float32], turns: NDArray[np.intp]) -> NDArray[np.float32]:
    """One unit vector for each turn of the eye, counted in slices."""
    starts = (np.arange(SECTORS) * _TILE_SLICES - turns[:, None]) % SLICES
    vectors = tiles[:, starts].swapaxes(0, 1).reshape(len(turns), VECTOR_LENGTH)
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6))


def vectors_at_every_tilt(tiles: NDArray[np.float32]) -> NDArray[np.float32]:
    return vectors_at(tiles, np.arange(-_MAX_TURN, _MAX_TURN + 1))


def bands(pixels: NDArray[np.float32]) -> list[NDArray[np.float32]]:
    """Three views of a grey strip, in place of the paper's hue, saturation and intensity."""
    smooth = smooth_around(pixels, (7, 3))
    passed = smooth - smooth_around(pixels, (21, 1))
    radial = cv2.Sobel(passed, cv2.CV_32F, 0, 1, ksize=1, borderType=cv2.BORDER_REPLICATE)
    angular = np.roll(smooth, -1, axis=1) - np.roll(smooth, 1, axis=1)
    views = np.asarray(radial, np.float32), angular, passed
    return [view / (_strength(view) + 1e-4) for view in views]


def _strength(view: NDArray[np.float32]) -> NDArray[np.float32]:
    """The mean size of the values nearby, so that a well lit or sharper side counts no more."""
    wrapped = cv2.copyMakeBorder(np.abs(view), 0, 0, _NEARBY, _NEARBY, cv2.BORDER_WRAP)
    return np.asarray(cv2.blur(wrapped, (2 * _NEARBY + 1, 3))[:, _NEARBY:-_NEARBY])


def equal_levels(band: NDArray[np.float32], usable: NDArray[np.bool_]) -> NDArray[np.uint8]:
    ordered = np.sort(band[usable])
    edges = ordered[np.arange(1, _LEVELS) * len(ordered) // _LEVELS]
    return np.asarray((band > edges[:, None, None]).sum(axis=0, dtype=np.uint8))
