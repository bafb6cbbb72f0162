"""Two eyes whose codes are spoiled until neither is enough alone."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from edge_iris.simulation.eyes import photograph
from edge_iris.vision.encoding.fusion import fuse
from edge_iris.vision.encoding.iris_code import IrisCode, distance
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.search import Gallery
from edge_iris.vision.threshold import STRANGER_SPREAD, evidence_of, threshold
from edge_iris.vision.tracking.attempt import recogniser
from edge_iris.vision.tracking.both_eyes import joint_distance, joint_threshold, pair_recogniser

EYES = (1, 2, 3)


@cache
def reading(identity):
    return read_eye(photograph(identity))


@cache
def gallery():
    return Gallery.of([fuse([reading(identity).template]) for identity in EYES])


def weakened(identity, share):
    """With that share of the evidence which one eye needs alone."""
    own, wanted = reading(identity), share * evidence_of(threshold(len(EYES)))
    enrolled, low, high = gallery().eye(EYES.index(identity)).code, 0.0, 0.5
    signs = own.code.signs()
    luck = np.random.default_rng(identity).random(signs.shape)
    for _ in range(12):
        flipped = (low + high) / 2
        spoiled = IrisCode.of(np.where(luck < flipped, -signs, signs))
        code = replace(own.code, planes=spoiled.planes)
        too_weak = evidence_of(distance(code, enrolled)) < wanted
        low, high = (low, flipped) if too_weak else (flipped, high)
    assert evidence_of(distance(code, enrolled)) == pytest.approx(wanted, abs=0.2)
    return replace(own, code=code)


@pytest.mark.parametrize("order", [1, -1])
def test_two_weak_eyes_of_one_person_match_and_the_better_is_the_one_to_test(order):
    better, lesser = weakened(2, 0.95), weakened(1, 0.75)
    assert not any(recogniser(gallery())(each.template) for each in (better, lesser))
    match, probe = pair_recogniser(gallery(), "aab")(*[better, lesser][::order])
    assert (match.index, probe) == (1, better)


@pytest.mark.parametrize(("other", "share"), [(3, 0.9), (1, 0.9), (2, 0.3)])
def test_another_persons_eye_or_the_same_eye_twice_or_too_little_adds_nothing(other, share):
    assert pair_recogniser(gallery(), "aab")(weakened(1, 0.9), weakened(other, share)) is None


def test_the_joint_threshold_allows_for_each_eyes_own_rotation():
    # A normal deviate passes 7.23 once in 4.1e12, and 1e-6 / (8 searches * 300 * 41²) is as rare.
    assert (0.5 - joint_threshold(300)) / (1.04 * STRANGER_SPREAD) == pytest.approx(7.23, abs=0.02)
    assert evidence_of(joint_distance(0.45, 0.45)) == pytest.approx(np.sqrt(2) * evidence_of(0.45))
