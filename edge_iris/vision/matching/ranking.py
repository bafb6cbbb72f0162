"""Puts a gallery in order of the distance from a visitor's GLCM vector to each eye's centroids."""

import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.glcm_vector import FEATURES, VECTOR_LENGTH
from edge_iris.vision.encoding.template import CENTROID_SCALE, CENTROIDS
from edge_iris.vision.networks import best_products, unsigned

Centroids = NDArray[np.int8]  # (eyes, centroids, VECTOR_LENGTH)

_RANKED_EXACTLY = 512
_CHUNK = 1024  # Eyes handled at a time, so that the work stays in the processor's cache.
_BEYOND_EXACT = 2**24
# Cluster prominence, the third contrast and cluster shade rank almost as well as all six features.
_ROUGH_ENTRIES = np.flatnonzero(np.isin(np.arange(VECTOR_LENGTH) % FEATURES, (2, 4, 5)))


class Ranking:
    """A large gallery is first ordered roughly, and only the front of that order exactly.

    The rough order goes by half of each eye's mean centroid, at every second tilt.
    """

    def __init__(self, centroids: Centroids) -> None:
        self._centroids, self._half_squares = centroids, _half_squares(centroids)
        self._means = np.empty((len(centroids), VECTOR_LENGTH // 2), np.uint8)
        self._mean_half_squares = np.empty(len(centroids), np.int32)
        for start in range(0, len(centroids), _CHUNK):
            some = slice(start, start + _CHUNK)
            total = centroids[some].sum(axis=1, dtype=np.int16)[:, _ROUGH_ENTRIES]
            means = (total // CENTROIDS).astype(np.int8)
            self._means[some], self._mean_half_squares[some] = unsigned(means), _half_squares(means)

    def remoteness(self, glcm_vectors: NDArray[np.float32]) -> NDArray[np.int32]:
        """Rises with the Euclidean distance to each eye's nearer centroid, at the best tilt."""
        vectors = np.rint(glcm_vectors * CENTROID_SCALE).clip(-63, 63).astype(np.int8)
        if len(self._centroids) <= _RANKED_EXACTLY:
            return self._exactly(slice(None), vectors)
        remoteness, rough = self._mean_half_squares + _BEYOND_EXACT, vectors[1::2, _ROUGH_ENTRIES]
        for start in range(0, len(remoteness), _CHUNK):
            some = slice(start, start + _CHUNK)
            remoteness[some] -= best_products(self._means[some], rough)
        front = np.argpartition(remoteness, _RANKED_EXACTLY)[:_RANKED_EXACTLY]
        remoteness[front] = self._exactly(front, vectors)
        return remoteness

    def _exactly(
        self, eyes: slice | NDArray[np.intp], vectors: NDArray[np.int8]
    ) -> NDArray[np.int32]:
        products = best_products(unsigned(self._centroids[eyes]), vectors)
        by_centroid = self._half_squares[eyes] - products
        return np.asarray(np.minimum.reduce(list(by_centroid.T)))


def _half_squares(vectors: NDArray[np.int8]) -> NDArray[np.int32]:
    return np.asarray(np.einsum("...v,...v->...", vectors, vectors, dtype=np.int32) // 2)
