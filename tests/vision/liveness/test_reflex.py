"""The reflex's judge, on one rendered eye whose pupil does as each test says."""

from functools import cache

import numpy as np
import pytest

from edge_iris.simulation.camera import Optics, develop
from edge_iris.simulation.face import Face
from edge_iris.vision.liveness.glint_sequence import Lamp, Liveness
from edge_iris.vision.liveness.pupil_edge import with_exact_pupil
from edge_iris.vision.liveness.reflex import ReflexTest
from edge_iris.vision.liveness.stretch import measure_stretch
from edge_iris.vision.segmentation.segment import find_eyes

WIDE, LIT_AT = 0.44, 1.0


@cache
def eye(dilation, hole=9.0, unevenness=0.0):
    """Beyond `hole`, in iris radii, the picture stays as it was with a wide pupil."""
    image = Face(7, 0, (0, 0, 13)).image()
    light, through = image.matt.copy(), np.hypot(*image.places)[image.box] < hole
    now, then = (image.around_pupil(each, np.float32(unevenness)) for each in (dilation, WIDE))
    light[image.box] = np.where(through, now, then)
    return find_eyes(develop(light, Optics(), np.random.default_rng(round(1000 * dilation))))[0]


def verdict(narrow=0.34, begins=0.25, per_second=10, **how):
    test = ReflexTest(eye(WIDE, **how), LIT_AT)
    for seconds in np.arange(LIT_AT, 4, 1 / per_second):
        dilation = np.interp(seconds - LIT_AT, [begins, begins + 0.5], [WIDE, narrow])
        if test.wants(seconds, Lamp.LEFT):
            test.add(seconds, Lamp.LEFT, eye(round(float(dilation), 2), **how))
        if (liveness := test.liveness(seconds)) is not Liveness.UNDECIDED:
            return liveness
    return Liveness.UNDECIDED


@pytest.mark.parametrize("per_second", [10, 3])
@pytest.mark.parametrize("narrow", [0.3, 0.41], ids=["brisk", "weak"])
def test_a_reflex_is_live_also_where_the_outer_iris_moves_less_than_rubber(narrow, per_second):
    assert verdict(narrow, per_second=per_second, unevenness=0.7) is Liveness.LIVE


@pytest.mark.parametrize("begins", [-0.7, 5], ids=["before the light", "never"])
def test_a_pupil_that_does_not_narrow_under_the_light_is_not(begins):
    assert verdict(begins=begins) is Liveness.NOT_LIVE


@pytest.mark.parametrize("hole", [0.46, 0.6, 0.72])
def test_nor_is_one_that_the_whole_iris_does_not_follow(hole):
    assert verdict(hole=hole) is Liveness.NOT_LIVE


def test_only_frames_under_the_same_lamp_are_compared():
    test = ReflexTest(eye(WIDE), LIT_AT)
    test.add(LIT_AT, Lamp.LEFT, eye(WIDE))
    assert [test.wants(LIT_AT + 1, lamp) for lamp in (Lamp.LEFT, Lamp.RIGHT)] == [True, False]


def test_an_even_stretch_measures_one_and_a_still_rim_nothing():
    even, holed = (measure_stretch(eye(WIDE), eye(0.36, hole)) for hole in (9.0, 0.6))
    assert even.shares == pytest.approx(1, abs=0.25)
    assert holed.rings[1] == pytest.approx(0, abs=0.15)


@pytest.mark.parametrize("optics", [Optics(), Optics(blur=1.6), Optics(haze=0.1)], ids=str)
def test_the_pupils_size_does_not_depend_on_focus_or_haze(optics):
    image = Face(7, 0, (0, 0, 15)).image()
    light = image.matt.copy()
    light[image.box] = image.around_pupil(0.22, np.float32(0))
    seen = find_eyes(develop(light, optics, np.random.default_rng(0)))[0]
    sharp = find_eyes(develop(light, Optics(), np.random.default_rng(1)))[0]
    radius = with_exact_pupil(seen).pupil.radius
    assert radius == pytest.approx(with_exact_pupil(sharp).pupil.radius, rel=0.012)
    assert radius == pytest.approx(0.22 * image.radius, rel=0.04)
