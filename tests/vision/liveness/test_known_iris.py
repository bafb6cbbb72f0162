from dataclasses import replace

import numpy as np
import pytest

from edge_iris.simulation.eyes import photograph
from edge_iris.vision.encoding.iris_code import IrisCode, distance
from edge_iris.vision.liveness.known_iris import is_wholly
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.threshold import evidence_of


@pytest.fixture(scope="module")
def codes():
    return [read_eye(photograph(*which)).code for which in ((1, 0), (1, 1), (2, 1))]


def test_the_owners_iris_is_wholly_theirs_and_a_strangers_is_not(codes):
    enrolled, own, other = codes
    assert (is_wholly(own, enrolled, own), is_wholly(other, enrolled, other)) == (True, False)


def test_a_weak_match_counts_only_for_the_eye_that_was_recognised(codes):
    enrolled, own, other = codes
    # One stranger in 10,000 shows evidence of 4.8, and one in 8 million shows 6.0.
    fainter = (replace(enrolled, weight=weight) for weight in np.arange(0.1, 0.5, 0.005))
    faint = next(each for each in fainter if 5.5 < evidence_of(distance(own, each)) < 6.0)
    assert (is_wholly(own, faint, own), is_wholly(own, faint, other)) == (True, False)


@pytest.mark.parametrize(
    "part", [np.s_[..., 64:192], np.s_[..., 128:], np.s_[:, :8]], ids=["side", "below", "inner"]
)
def test_nor_is_one_with_half_of_a_forgers_in_it(codes, part):
    enrolled, own, other = codes
    signs = own.signs().copy()
    signs[part] = other.signs()[part]
    mixed = IrisCode.of(signs)
    assert not is_wholly(mixed, enrolled, mixed)
