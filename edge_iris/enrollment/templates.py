"""Turns the templates of an eye's images into the one entry that doors carry."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.glcm_vector import SLICE_COLUMNS, vectors_at
from edge_iris.vision.encoding.iris_code import IrisCode, best_shift, distance
from edge_iris.vision.encoding.template import CENTROID_SCALE, CENTROIDS, EnrolledEye, Template

_REFERENCE_CANDIDATES = 8


def enrol_eye(templates: Sequence[Template]) -> EnrolledEye:
    """Lines the images up, takes a vote on each bit, and clusters their GLCM vectors."""
    codes = [template.code for template in templates]
    reference = _most_typical(codes[:_REFERENCE_CANDIDATES])
    shifts = np.array([best_shift(code, reference) for code in codes])
    # Upright is the middle of the enrolled tilts, so the door tolerates as much either way.
    shifts -= round(float(np.median(shifts)))
    votes = np.sum(
        [np.roll(code.signs(), shift, axis=-1) for code, shift in zip(codes, shifts, strict=True)],
        axis=0,
    )
    turns = np.rint(shifts / SLICE_COLUMNS).astype(np.intp)[:, None]
    vectors = np.concatenate(
        [vectors_at(template.tiles, turn) for template, turn in zip(templates, turns, strict=True)]
    )
    centroids = np.rint(_centroids(vectors) * CENTROID_SCALE).clip(-127, 127).astype(np.int8)
    return EnrolledEye(IrisCode.of(np.sign(votes).astype(np.int8)), centroids)


def _most_typical(codes: Sequence[IrisCode]) -> IrisCode:
    if len(codes) < 3:
        return codes[0]
    return min(codes, key=lambda code: sum(distance(code, other) for other in codes))


def _centroids(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    distinct = np.unique(vectors, axis=0)
    if len(distinct) <= CENTROIDS:
        return np.resize(distinct, (CENTROIDS, vectors.shape[1]))
    # Imported here because it takes a second to load, and most commands never cluster.
    from sklearn.cluster import KMeans

    return np.asarray(KMeans(CENTROIDS, n_init=3, random_state=0).fit(distinct).cluster_centers_)
