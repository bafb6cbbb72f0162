from dataclasses import replace

import cv2
import numpy as np
import pytest

from edge_iris.simulation.drawing import Drawing
from edge_iris.simulation.outlooks import OUTLOOK_KINDS, Outlook
from edge_iris.simulation.scene import Anatomy, Scene

OPEN = Anatomy(upper_lid=1.4, lower_lid=1.4, lashes=0, lash_line=0)
SCENE = Scene(1, size=(200, 160), centre=(100, 80), iris_radius=59, dilation=0.4, anatomy=OPEN)
EYE = Drawing(SCENE)
GLINT = [(0.1, 0.0, 0.03)]


def centre_of(light):
    moments = cv2.moments(light)
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"]


@pytest.mark.parametrize("kind", OUTLOOK_KINDS)
def test_a_lit_frame_less_an_unlit_one_holds_no_outlook(kind):
    day = {"daylight": 0.4, "outlook": Outlook(kind), "glints": GLINT}
    unlit = EYE.light(lamps=0, **day)
    assert (unlit - 0.4 * EYE.matt).max() > 0.02
    assert np.allclose(EYE.light(**day) - unlit, EYE.light(glints=GLINT), atol=1e-5)


def test_every_visitor_mirrors_the_same_outlook_however_the_head_tilts():
    other = Drawing(replace(SCENE, identity=2, seed=5, tilt=20))
    one, two = (eye.light(lamps=0, outlook=Outlook("window")) for eye in (EYE, other))
    assert np.corrcoef(one.ravel(), two.ravel())[0, 1] > 0.98


def test_the_outlook_lags_behind_a_turning_eye():
    eyes = EYE, Drawing(replace(SCENE, gaze=(0.1, 0)))
    ahead, turned = (centre_of(eye.light(lamps=0, outlook=Outlook("window"))) for eye in eyes)
    # The centre of curvature is 4.1 mm behind the iris, and this picture has 10 px a mm.
    assert turned - ahead == pytest.approx([-4.1, 0], abs=0.5)


@pytest.mark.parametrize("size", [0.01, 0.08])
def test_a_glint_of_any_size_carries_the_light_of_four_square_millimetres(size):
    shine = EYE.light(glints=[(0.2, -0.1, size)]) - EYE.matt
    assert shine.sum() == pytest.approx(400 * 0.25, rel=0.02)
    assert centre_of(shine) == pytest.approx([111.8, 74.1], abs=0.2)


def test_a_shut_eye_mirrors_nothing():
    shut = Drawing(replace(SCENE, openness=0))
    assert np.allclose(shut.light(glints=GLINT, outlook=Outlook("window")), shut.matt, atol=0.01)
