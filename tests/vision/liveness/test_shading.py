"""Matt shapes under a light 22 degrees to each side, worked out by Lambert's law."""

import numpy as np
import pytest

from edge_iris.vision.eye import Boundary
from edge_iris.vision.liveness.shading import light_turned, read_shading, relief
from edge_iris.vision.tracking.tones import gamma_encoded

IRIS = Boundary(150, 100, 70)
X = (np.arange(300) - IRIS.x) / IRIS.radius
PRINTED = np.random.default_rng(0).uniform(0.15, 0.35, (200, 300))


def curved(radius):
    return X / np.sqrt(np.maximum(radius**2 - X**2, 0.3))


def turned(slope, before=-1, after=1, falloff=0.04):
    def under(side):
        light = PRINTED * np.maximum(1 + side * 0.4 * slope, 0.02) * np.exp(side * falloff * X)
        return read_shading(gamma_encoded(light.astype(np.float32)), IRIS)

    return light_turned(relief(under(before), under(after)), lamp_share=1)


@pytest.mark.parametrize(("before", "after", "side"), [(-1, 1, 1), (1, -1, -1), (1, 1, 0)])
def test_a_flat_iris_on_a_ball_shows_where_the_light_went(before, after, side):
    assert turned(0.3 * curved(2.03) * (abs(X) > 1), before, after) == side


@pytest.mark.parametrize("radius", [1.8, 2.03, 3, 8, 1000])
def test_a_sheet_does_not_however_it_is_rolled(radius):
    assert turned(curved(radius)) != 1


def test_nor_does_a_flat_sheet_in_a_steeply_uneven_beam():
    assert turned(0 * X, falloff=0.3) != 1


def test_nor_an_eye_with_one_side_under_paper():
    assert turned(curved(2.03) * (X > 1)) == 0
