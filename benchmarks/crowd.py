"""Galleries of any size, far quicker than rendering each eye."""

from dataclasses import replace

import numpy as np

from edge_iris.enrollment.templates import enrol_eye
from edge_iris.simulation.eyes import photograph
from edge_iris.vision.encoding.glcm_vector import RINGS
from edge_iris.vision.encoding.iris_code import IrisCode
from edge_iris.vision.encoding.template import EYE_RECORD, EnrolledEye
from edge_iris.vision.pipeline import read_eye


def rendered_eye(identity: int) -> EnrolledEye:
    return enrol_eye([read_eye(photograph(identity, shot)).template for shot in range(3)])


def crowd(models: list[EnrolledEye], count: int) -> bytearray:
    """The gallery bytes of `count` unrelated eyes, with the statistics and lids of `models`."""
    rng = np.random.default_rng(0)
    data = bytearray(count * EYE_RECORD.itemsize)
    records = np.frombuffer(data, EYE_RECORD)
    for index in range(count):
        model = models[index % len(models)]
        code = replace(model.code, planes=_shuffled(model.code, rng))
        records[index] = (*code.fields, _turned(model, rng))
    return data


def _shuffled(code: IrisCode, rng: np.random.Generator) -> np.ndarray:
    """Inverts the signs of random blocks, 16 columns by 8 rows, which keeps the mask in place."""
    positive, negative = code.planes
    blocks = rng.integers(2, size=(len(positive) // 16, positive.shape[1]), dtype=bool)
    inverted = blocks.repeat(16, axis=0)
    return np.where(inverted, (negative, positive), (positive, negative))


def _turned(model: EnrolledEye, rng: np.random.Generator) -> np.ndarray:
    rings = model.centroids.reshape(2, RINGS, -1, 6)
    return rng.permuted(rings, axis=2).reshape(model.centroids.shape)
