"""Fuses the templates of one eye's images into the entry that doors carry."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.glcm_vector import SLICE_COLUMNS, vectors_at
from edge_iris.vision.encoding.iris_code import (
    IrisCode,
    best_shift,
    code_records,
    evidence_by_shift,
)
from edge_iris.vision.encoding.template import CENTROID_SCALE, CENTROIDS, EnrolledEye, Template

_REFERENCE_CANDIDATES = 8
_KMEANS_STOP = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 100, 0.0)


def fuse(templates: Sequence[Template]) -> EnrolledEye:
    """Lines the images up, takes a vote on each bit, and clusters their GLCM vectors.

    It does not check that they show one eye: `matching.same_eye` does that.
    """
    codes = [template.code for template in templates]
    reference = _most_typical(codes[:_REFERENCE_CANDIDATES])
    shifts = np.array([0 if code is reference else best_shift(code, reference) for code in codes])
    # Upright is the middle of the enrolled tilts, so the door tolerates as much either way.
    shifts -= round(float(np.median(shifts)))
    votes = np.sum(
        [np.roll(code.signs(), shift, axis=-1) for code, shift in zip(codes, shifts, strict=True)],
        axis=0,
    )
    # Between lashes, each image knows a few bright bits. Together they would be alike in all eyes.
    votes[3 * np.abs(votes) < len(codes)] = 0
    turns = np.rint(shifts / SLICE_COLUMNS).astype(np.intp)[:, None]
    vectors = np.concatenate(
        [vectors_at(template.tiles, turn) for template, turn in zip(templates, turns, strict=True)]
    )
    centroids = np.rint(_centroids(vectors) * CENTROID_SCALE).clip(-127, 127).astype(np.int8)
    # A lens that any of the images shows may have left its print in the vote.
    lens = max(code.print_odds for code in codes), min(code.clear_rows for code in codes)
    return EnrolledEye(IrisCode.of(np.sign(votes).astype(np.int8), *lens), centroids)


def _most_typical(codes: Sequence[IrisCode]) -> IrisCode:
    if len(codes) < 3:
        return codes[0]
    records = code_records(codes)
    # A rigid comparison is enough to choose by. Each code's fit to itself is left out.
    fits = np.array([evidence_by_shift(code, records).max(axis=1) for code in codes])
    return codes[int((fits.sum(axis=1) - fits.diagonal()).argmax())]


def _centroids(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """Two-means, started from a cut across the first principal axis so that it needs no seed."""
    distinct = np.array(list({vector.tobytes(): vector for vector in vectors}.values()), np.float32)
    if len(distinct) <= CENTROIDS:
        return np.resize(distinct, (CENTROIDS, vectors.shape[1]))
    centred = distinct - distinct.mean(axis=0)
    along_axis = np.linalg.eigh(centred @ centred.T).eigenvectors[:, -1:]
    halves = (along_axis > along_axis.mean()).astype(np.int32)
    found = cv2.kmeans(distinct, CENTROIDS, halves, _KMEANS_STOP, 1, cv2.KMEANS_USE_INITIAL_LABELS)
    return np.asarray(found[2], np.float32)
