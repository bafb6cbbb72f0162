"""The reflex's judge, on one rendered eye whose pupil does as each test says."""

from functools import cache

import numpy as np
import pytest

from edge_iris.simulation.camera import Optics, develop
from edge_iris.simulation.drawing import Drawing
from edge_iris.simulation.scene import Scene
from edge_iris.vision.liveness.glint_sequence import Liveness
from edge_iris.vision.liveness.reflex import ReflexTest
from edge_iris.vision.liveness.stretch import measure_stretch
from edge_iris.vision.segmentation.segment import find_eyes

WIDE, LIT_AT = 0.44, 1.0
DRAWING = Drawing(Scene(7, size=(400, 300), centre=(200, 150), iris_radius=80, dilation=WIDE))


@cache
def eye(dilation, hole=9.0):
    """Beyond `hole`, in iris radii, the picture stays as it was with a wide pupil."""
    rows, columns = np.indices((300, 400))
    through = np.hypot(columns - 200, rows - 150) < 80 * hole
    light = np.where(through, DRAWING.light(dilation=dilation), DRAWING.light(dilation=WIDE))
    return find_eyes(develop(light, Optics(), np.random.default_rng(round(1000 * dilation))))[0]


def verdict(begins, narrow=0.34, hole=9.0, per_second=14):
    test = ReflexTest()
    for seconds in np.arange(0, 4, 1 / per_second):
        if seconds >= LIT_AT:
            test.lit_at = LIT_AT
        dilation = np.interp(seconds - LIT_AT, [begins, begins + 0.5], [WIDE, narrow])
        test.add(seconds, eye(round(float(dilation), 2), hole))
        if (liveness := test.liveness(seconds)) is not Liveness.UNDECIDED:
            return liveness
    return Liveness.UNDECIDED


@pytest.mark.parametrize("per_second", [14, 4])
@pytest.mark.parametrize(("begins", "narrow"), [(0.2, 0.3), (0.35, 0.39)], ids=["brisk", "weak"])
def test_a_reflex_on_time_is_live(begins, narrow, per_second):
    assert verdict(begins, narrow, per_second=per_second) is Liveness.LIVE


@pytest.mark.parametrize("begins", [-0.7, -0.3, 0.9, 5], ids=["over", "early", "late", "never"])
def test_a_pupil_that_narrows_at_another_time_is_not(begins):
    assert verdict(begins) is Liveness.NOT_LIVE


@pytest.mark.parametrize("hole", [0.46, 0.6, 0.72])
def test_nor_is_one_that_the_whole_iris_does_not_follow(hole):
    assert verdict(0.25, hole=hole) is Liveness.NOT_LIVE


def test_an_even_stretch_measures_one_and_a_still_rim_nothing():
    even, holed = (measure_stretch(eye(WIDE), eye(0.36, hole)) for hole in (9.0, 0.6))
    assert even.shares == pytest.approx(1, abs=0.25)
    assert holed.rings[1] == pytest.approx(0, abs=0.15)
