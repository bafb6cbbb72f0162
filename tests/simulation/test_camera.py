import math

import numpy as np
import pytest

from edge_iris.simulation.camera import Optics, defocus_at, develop


def take(light, **optics):
    return develop(light.astype(np.float32), Optics(**optics), np.random.default_rng(0))


def test_middle_grey_and_twice_its_light():
    grey = np.full((8, 8), 0.218)
    assert (take(grey, noise=0) == 128).all()
    assert (take(grey, noise=0, gain=2) == 175).all()


def test_four_times_the_gain_doubles_the_noise():
    picture = take(np.full((200, 200), 0.05), gain=4, noise=2)
    assert picture.std() == pytest.approx(4, rel=0.03)


def test_a_bright_point_out_of_focus_is_an_even_disc():
    light = np.zeros((61, 61))
    light[30, 30] = 0.218 * math.pi * 12**2
    row = take(light, defocus=12, blur=0, noise=0)[30]
    assert row[19:42] == pytest.approx(128, abs=1)
    assert row[:17].max() <= 1


def test_depth_of_field_by_similar_triangles():
    # Twice as far as the plane of focus, a point spreads as wide as the 2.63 mm aperture.
    assert 2 * 5.9 * defocus_at(30, 15) == pytest.approx(2.63)
    assert defocus_at(15, 15) == 0


def test_haze_greys_a_pupil_and_leaves_its_edge_sharp():
    light = np.full((240, 240), 0.3)
    light[110:130, 110:130] = 0
    picture = take(light, haze=0.5, blur=0, noise=0).astype(int)
    assert 90 < picture[120, 120] < 110
    assert picture[120, 109] - picture[120, 110] > 35
