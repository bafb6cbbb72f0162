"""Grey-level co-occurrence matrices and their features (Haralick et al. 1973; Conners et al. 1984).

Each feature takes matrices `p` shaped (..., L, L) that sum to 1, and gives one value for each.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

Matrices = NDArray[np.floating]


def cooccurrence(
    levels: NDArray[np.integer], n_levels: int, offset: tuple[int, int], symmetric: bool = True
) -> Matrices:
    """The share of pixel pairs, `offset` (rows, columns) apart, with each pair of levels."""
    (down, right), (height, width) = offset, levels.shape
    first = levels[max(-down, 0) : height - max(down, 0), max(-right, 0) : width - max(right, 0)]
    second = levels[max(down, 0) : height - max(-down, 0), max(right, 0) : width - max(-right, 0)]
    counts = count_pairs(first, second, n_levels, np.zeros(first.shape, np.intp), 1)[0]
    return normalise(counts.astype(np.float64), symmetric)


def count_pairs(
    first: NDArray[np.integer],
    second: NDArray[np.integer],
    n_levels: int,
    region: NDArray[np.intp],
    n_regions: int,
) -> NDArray[np.intp]:
    """One matrix of counts for each region, from pairs that each name their region."""
    bins = (region * n_levels + first) * n_levels + second
    counts = np.bincount(bins.ravel(), minlength=n_regions * n_levels**2)
    return counts.reshape(n_regions, n_levels, n_levels)


def normalise(counts: Matrices, symmetric: bool = True) -> Matrices:
    if symmetric:
        counts = counts + counts.swapaxes(-1, -2)
    return np.asarray(counts / np.maximum(counts.sum(axis=(-1, -2), keepdims=True), 1))


def contrast(p: Matrices) -> Matrices:
    """sum (i - j)^2 p(i, j)"""
    return _moments(p)[0]


def correlation(p: Matrices) -> Matrices:
    """sum (i - mean_i)(j - mean_j) p(i, j) / (sd_i sd_j); 1 for a flat region."""
    _, i, j, ii, jj, ij = _moments(p)[:6]
    spread = np.sqrt(np.maximum((ii - i * i) * (jj - j * j), 0))
    return np.where(spread > 1e-4, (ij - i * j) / np.maximum(spread, 1e-4), 1)


def cluster_shade(p: Matrices) -> Matrices:
    """sum (i + j - mean_i - mean_j)^3 p(i, j)"""
    mean, square, cube, _ = _moments(p)[6:]
    return np.asarray(cube - mean * (3 * square - 2 * mean * mean))


def cluster_prominence(p: Matrices) -> Matrices:
    """sum (i + j - mean_i - mean_j)^4 p(i, j)"""
    mean, square, cube, fourth = _moments(p)[6:]
    return np.asarray(fourth - mean * (4 * cube - mean * (6 * square - 3 * mean * mean)))


def _moments(p: Matrices) -> list[Matrices]:
    n_levels = p.shape[-1]
    moments = _terms(n_levels, p.dtype.str) @ p.reshape(-1, n_levels**2).T
    return list(moments.reshape(-1, *p.shape[:-2]))


@cache
def _terms(n_levels: int, dtype: str) -> Matrices:
    # Levels are counted from their middle, which keeps the fourth powers small and precise.
    i, j = np.indices((n_levels, n_levels)).reshape(2, -1) - (n_levels - 1) / 2
    terms = [(i - j) ** 2, i, j, i * i, j * j, i * j, *((i + j) ** power for power in range(1, 5))]
    return np.array(terms, dtype)
