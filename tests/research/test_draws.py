from dataclasses import astuple

import numpy as np
import pytest

from edge_iris.errors import EdgeIrisError
from edge_iris.research.draws import Spread, draw_people, images_to_enrol, people_of
from tests.research.eyes import made_up


def test_the_interval_holds_the_middle_95_percent():
    assert astuple(Spread.of(np.linspace(0, 1, 201))) == pytest.approx((0.5, 0.025, 0.975))


def test_a_draw_has_each_person_once_and_either_eye_first():
    samples = made_up(30, [None] * 3, ("left", "right"))
    firsts = [samples[p[0][0]] for p in draw_people(people_of(samples), np.random.default_rng(0))]
    assert len({sample.person for sample in firsts}) == 30
    assert {sample.side for sample in firsts} == {"left", "right"}


@pytest.mark.parametrize(("images", "enrolled"), [(1, 1), (2, 1), (3, 2), (4, 3), (7, 3)])
def test_enrolment_leaves_an_image_to_test(images, enrolled):
    assert images_to_enrol([range(images)] * 5) == enrolled


def test_too_few_images_of_an_eye_are_explained():
    with pytest.raises(EdgeIrisError, match=r"at least 2 people with 3 images.*has 0"):
        people_of(made_up(20, [None] * 2))
