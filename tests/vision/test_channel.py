import numpy as np
import pytest

from edge_iris.simulation.eyes import photograph
from edge_iris.vision.channel import is_visible_light, to_grey


def test_colour_is_reduced_to_red():
    assert to_grey(np.array([[[200, 100, 50]]], np.uint8)).tolist() == [[200]]


@pytest.mark.parametrize("identity", range(4))
def test_every_eye_colour_is_visible_light(identity):
    assert is_visible_light(photograph(identity, colour=True))


def test_infrared_is_not_even_with_a_colour_sensors_tint():
    grey = photograph(0)
    assert not is_visible_light(grey)
    assert not is_visible_light((grey[..., None] * [1, 0.7, 0.85]).astype(np.uint8))
