from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks.crowd import crowd
from edge_iris.simulation.eyes import photograph
from edge_iris.simulation.rooms import render_face
from edge_iris.vision.encoding.iris_code import distance
from edge_iris.vision.encoding.template import CENTROID_SCALE, EYE_RECORD, EnrolledEye, Template
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.search import Decision, Gallery, identify
from edge_iris.vision.threshold import threshold
from tests.vision.rendered import ENROLLED, enrolled_eye, gallery, picture, template


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"tilt": 15},
        {"tilt": -15},
        {"dilation": 0.58},
        {"gaze": (0.35, 0.1)},
        {"glasses": True},
        {"iris_radius": 40, "centre": (540, 90)},
        {"exposure": 0.2, "noise": 0.5},
    ],
    ids=str,
)
def test_an_owner_is_found_and_a_stranger_is_not(changes):
    assert identify(picture(2, 7, **changes), gallery()).match.index == 2
    assert identify(picture(20, 7, **changes), gallery()) == Decision(None, None)


def test_an_owner_is_found_in_colour():
    assert identify(photograph(2, 7, colour=True), gallery()).match.index == 2


@pytest.mark.parametrize("diameter", [80, 1000])
def test_an_owner_is_found_in_twelve_megapixels(diameter):
    scale = diameter / 200
    eye = cv2.resize(picture(2, 7, iris_radius=100), None, None, scale, scale, cv2.INTER_AREA)
    frame = np.full((3000, 4000), 60, np.uint8)
    frame[500 : 500 + eye.shape[0], 700 : 700 + eye.shape[1]] = eye
    assert identify(frame, gallery()).match.index == 2


@pytest.mark.parametrize("eyes", [(3, 20), (20, 3)])
def test_either_eye_of_a_face_will_do(eyes):
    assert identify(render_face(*eyes, size=(1600, 900)), gallery()).match.index == 3


def test_a_poor_picture_of_an_owner_is_refused_and_not_searched():
    assert identify(picture(2, 7, blur=6), gallery()) == Decision(None, Refusal.BLURRED)


def test_an_empty_gallery_admits_nobody():
    assert identify(picture(2), Gallery.from_bytes(Gallery.of([]).to_bytes())).match is None


def test_ranking_is_by_distance_to_the_nearer_centroid():
    eyes = [enrolled_eye(identity) for identity in ENROLLED]
    for identity in ENROLLED:
        probe = template(identity, 7)
        gaps = [eye.centroids[:, None] / CENTROID_SCALE - probe.vectors for eye in eyes]
        expected = np.argsort([np.linalg.norm(gap, axis=-1).min() for gap in gaps])
        assert gallery().rank(probe)[0] == expected[0] == identity


@pytest.fixture(scope="module")
def others():
    return bytes(crowd([enrolled_eye(0), enrolled_eye(1)], 3100))


def test_an_owner_whom_the_ranking_misses_is_still_found(others):
    misfiled = replace(enrolled_eye(2), centroids=np.full((2, 384), 100, np.int8))
    large = Gallery.from_bytes(others + misfiled.to_bytes())
    probe = template(2, 7, openness=0.55, blur=2.5)
    match = large.search(probe, threshold(len(large)))
    assert match.index == 3100
    assert match.distance == distance(probe.code, misfiled.code)
    assert match.rank == large.rank(probe).tolist().index(3100) + 1 == 3101


def test_the_front_of_a_large_ranking_is_in_the_exact_order(others):
    data, probe = others + enrolled_eye(2).to_bytes(), template(2, 7)
    centroids = np.frombuffer(data, EYE_RECORD)["centroids"] / CENTROID_SCALE
    nearest = np.min([np.linalg.norm(centroids - v, axis=-1).min(axis=1) for v in probe.vectors], 0)
    front = Gallery.from_bytes(data).rank(probe)[:20]
    assert front[0] == 3100
    assert np.all(np.diff(nearest[front]) > -0.01)


def test_the_ranking_alone_admits_nobody(others):
    lookalike = replace(enrolled_eye(3), centroids=enrolled_eye(2).centroids)
    large = Gallery.from_bytes(others + lookalike.to_bytes())
    assert large.rank(template(2, 7))[0] == 3100
    assert large.search(template(2, 7), threshold(len(large))) is None


def test_templates_survive_storage():
    stored = Template.from_bytes(template(2).to_bytes())
    assert np.array_equal(stored.vectors, template(2).vectors)
    eye = EnrolledEye.from_bytes(enrolled_eye(2).to_bytes())
    assert distance(stored.code, eye.code) == distance(template(2).code, enrolled_eye(2).code)
