"""Grey-level co-occurrence matrices and their features (Haralick 1973; Conners 1984)."""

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


class Moments:
    """The sums over a matrix that its features are made of, along the last axis of `sums`.

    They are linear in the matrix, so a region's moments are the sum of those of its parts.
    """

    def __init__(self, sums: Matrices) -> None:
        self._means = np.moveaxis(sums[..., 1:] / np.maximum(sums[..., :1], 1e-9), -1, 0)

    @classmethod
    def of(cls, p: Matrices) -> "Moments":
        """From matrices of counts or of shares, shaped (..., L, L)."""
        return cls(moment_sums(p, symmetric=False))

    def contrast(self) -> Matrices:
        """sum (i - j)^2 p(i, j)"""
        return np.asarray(self._means[0])

    def correlation(self) -> Matrices:
        """sum (i - mean_i)(j - mean_j) p(i, j) / (sd_i sd_j); 1 for a flat region."""
        i, j, ii, jj, ij = self._means[1:6]
        spread = np.sqrt(np.maximum((ii - i * i) * (jj - j * j), 0))
        return np.where(spread > 1e-4, (ij - i * j) / np.maximum(spread, 1e-4), 1)

    def cluster_shade(self) -> Matrices:
        """sum (i + j - mean_i - mean_j)^3 p(i, j)"""
        mean, square, cube, _ = self._means[6:]
        return np.asarray(cube - mean * (3 * square - 2 * mean * mean))

    def cluster_prominence(self) -> Matrices:
        """sum (i + j - mean_i - mean_j)^4 p(i, j)"""
        mean, square, cube, fourth = self._means[6:]
        return np.asarray(fourth - mean * (4 * cube - mean * (6 * square - 3 * mean * mean)))


def moment_sums(counts: Matrices, symmetric: bool) -> Matrices:
    """What `Moments` takes. The first of each matrix's sums is its number of pairs."""
    n_levels = counts.shape[-1]
    sums = counts.reshape(-1, n_levels**2) @ _terms(n_levels, symmetric, counts.dtype.str)
    return np.asarray(sums.reshape(*counts.shape[:-2], -1))


@cache
def _terms(n_levels: int, symmetric: bool, dtype: str) -> Matrices:
    # Levels are counted from their middle, which keeps the fourth powers small and precise.
    i, j = np.indices((n_levels, n_levels)) - (n_levels - 1) / 2
    powers = [(i + j) ** power for power in range(5)]
    terms = np.dstack([powers[0], (i - j) ** 2, i, j, i * i, j * j, i * j, *powers[1:]])
    if symmetric:
        terms = (terms + terms.swapaxes(0, 1)) / 2
    return terms.reshape(n_levels**2, -1).astype(dtype)
