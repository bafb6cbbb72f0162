from dataclasses import replace

import numpy as np

from edge_iris.enrollment.templates import enrol_eye
from edge_iris.simulation.eyes import photograph, render
from edge_iris.simulation.scene import FAINT, good_scene
from edge_iris.vision.encoding.iris_code import distance
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.threshold import PROBES_PER_ATTEMPT
from edge_iris.vision.tracking.attempt import Attempt


def probes_of(readings, seconds=30):
    probes = []
    attempt = Attempt(probes.append, seconds)
    for number, reading in enumerate(readings):
        attempt.add(number / 14, [reading] if reading else [], has_eye=bool(reading))
    attempt.finish()
    return probes


def test_later_searches_are_nearer_the_enrolled_eye_than_any_single_frame():
    enrolled = enrol_eye([read_eye(photograph(5, shot)).template for shot in (0, 1)])
    clean = render(replace(good_scene(5, 2), look=FAINT, noise=0)).image
    rng = np.random.default_rng(0)
    noisy = [(clean + rng.normal(0, 8, clean.shape)).clip(0, 255) for _ in range(10)]
    readings = [read_eye(frame.astype(np.uint8)) for frame in noisy]
    singly = min(distance(each.template.code, enrolled.code) for each in readings)
    assert distance(probes_of(readings)[-1].code, enrolled.code) < singly


def test_however_long_it_goes_on_an_attempt_keeps_to_its_searches():
    assert len(probes_of([read_eye(photograph(5))] * 200)) == PROBES_PER_ATTEMPT


def test_an_eye_that_comes_back_after_leaving_is_no_longer_searched_for():
    eye = read_eye(photograph(5))
    assert len(probes_of([eye, *[None] * 4, eye])) == 2
    assert len(probes_of([eye, *[None] * 20, eye])) == 1
