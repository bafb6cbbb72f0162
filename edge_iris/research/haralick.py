"""The co-occurrence features that only the papers use; the door's are in `vision.glcm`.

Each takes normalised matrices `p` of shape (..., L, L) and gives one number for each. Formulas
follow Haralick, Shanmugam and Dinstein (1973), with levels counted from 1.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

Floats = NDArray[np.floating[Any]]


def energy(p: Floats) -> Floats:
    """sum p(i, j)^2, also called the angular second moment."""
    return _weighted(p, p)


def entropy(p: Floats) -> Floats:
    """-sum p(i, j) ln p(i, j)."""
    return np.asarray(entr(p).sum(axis=(-2, -1)))


def homogeneity(p: Floats) -> Floats:
    """sum p(i, j) / (1 + (i - j)^2), also called the inverse difference moment."""
    i, j = _levels(p)
    return _weighted(p, 1 / (1 + (i - j) ** 2))


def max_probability(p: Floats) -> Floats:
    """The largest p(i, j)."""
    return np.asarray(p.max(axis=(-2, -1)))


def autocorrelation(p: Floats) -> Floats:
    """sum i j p(i, j)."""
    i, j = _levels(p)
    return _weighted(p, i * j)


def dissimilarity(p: Floats) -> Floats:
    """sum |i - j| p(i, j)."""
    i, j = _levels(p)
    return _weighted(p, np.abs(i - j))


def absolute_cluster_moment(p: Floats, order: int) -> Floats:
    """sum (|i - mean i| + |j - mean j|)^order p(i, j): Kadim's equations 7 and 8."""
    i, j = _levels(p)
    reach = np.abs(i - _weighted(p, i)[..., None, None]) + np.abs(
        j - _weighted(p, j)[..., None, None]
    )
    return _weighted(p * reach ** (order - 2), reach**2)


def _levels(p: Floats) -> tuple[Floats, Floats]:
    levels = np.arange(1.0, p.shape[-1] + 1)
    return levels[:, None], levels[None, :]


def _weighted(p: Floats, weights: Floats) -> Floats:
    return np.asarray((p * weights).sum(axis=(-2, -1)))
