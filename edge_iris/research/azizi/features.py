"""From the strip's middle rows to the paper's vectors of 21 and 56 values."""

from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from edge_iris.research import haralick
from edge_iris.research.contourlet import decompose
from edge_iris.vision.encoding import glcm

Floats = NDArray[np.floating[Any]]
Quantiser = Literal["own range", "fixed range", "equal frequency", "unit range"]

LEVELS = 8
QUANTISER: Quantiser = "fixed range"
FEATURES = (
    "energy",
    "contrast",
    "correlation",
    "homogeneity",
    "autocorrelation",
    "dissimilarity",
    "inertia",
)
# What each vector's groups of seven features describe.
PARTS = {
    21: ("matrix 1", "matrix 2", "matrix 3"),
    56: tuple(f"subband {number}" for number in range(1, 9)),
}

# 0, 45 and 90 degrees, as (down, across).
_DIRECTIONS = ((0, 1), (-1, 1), (-1, 0))
# In grey levels, each way from zero.
_FIXED_RANGE = 16.0


def coefficient_matrices(rows: Floats, length: int) -> list[Floats]:
    """The matrices of contourlet coefficients that the vector of this length describes."""
    if length == 56:
        return list(decompose(rows, [1, 2, 3]).scales[-1])
    coarse, fine = (np.vstack(subbands) for subbands in decompose(rows, [1, 2]).scales)
    return [coarse, fine, np.vstack([coarse, fine])]


def quantise(coefficients: Floats, quantiser: Quantiser) -> NDArray[np.uint8]:
    """Eight levels. "unit range" clips to 0-1, as MATLAB's `graycomatrix` does unless told."""
    steps = np.arange(1, LEVELS) / LEVELS
    match quantiser:
        case "own range":
            edges = coefficients.min() + steps * np.ptp(coefficients)
        case "fixed range":
            edges = (2 * steps - 1) * _FIXED_RANGE
        case "equal frequency":
            edges = np.quantile(coefficients, steps)
        case "unit range":
            edges = steps
        case _:
            raise ValueError(f"quantiser must be one of {get_args(Quantiser)}, not {quantiser!r}")
    return np.searchsorted(edges, coefficients, side="right").astype(np.uint8)


def vector(
    matrices: list[Floats],
    quantiser: Quantiser = QUANTISER,
    *,
    tiles: int = 1,
    directions_apart: bool = False,
) -> Floats:
    """The seven `FEATURES` of each matrix, its three directions counted together.

    Two departures from the paper lengthen the vector: features for each of several `tiles`
    around the iris, and features for each direction.
    """
    p = np.array(
        [
            [glcm.cooccurrence(tile, LEVELS, offset) for offset in _DIRECTIONS]
            for matrix in matrices
            for tile in np.array_split(quantise(matrix, quantiser), tiles, axis=1)
        ]
    )
    if not directions_apart:
        p = p.mean(axis=1)
    moments = glcm.Moments.of(p)
    contrast = moments.contrast()
    features = [
        haralick.energy(p),
        contrast,
        moments.correlation(),
        haralick.homogeneity(p),
        haralick.autocorrelation(p),
        haralick.dissimilarity(p),
        contrast,  # The paper's inertia is the same quantity.
    ]
    return np.stack(features, axis=-1).ravel()
