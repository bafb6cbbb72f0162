from types import SimpleNamespace

import numpy as np
import pytest

from edge_iris.research.azizi import strip
from edge_iris.vision.eye import Boundary

Y, X = np.indices((280, 320)) - np.array([140, 160])[:, None, None]
EYE = SimpleNamespace(pupil=Boundary(168, 140, 35), iris=Boundary(160, 140, 100))
FROM_PUPIL = np.hypot(X - 8, Y)


def plain_eye():
    return np.select([FROM_PUPIL < 35, np.hypot(X, Y) < 100], [20, 120], 200).astype(np.uint8)


def found(detector, image):
    """A detector's mask, read at offsets (down, across) from the iris's centre."""
    mask = detector(strip.centre(image, EYE))
    return lambda down, across: mask[len(mask) // 2 + down, len(mask) // 2 + across]


def test_an_open_eye_has_no_noise_in_its_ring():
    eye = strip.centre(plain_eye(), EYE)
    assert not (strip.noise(eye) & eye.ring(margin=4)).any()


@pytest.mark.parametrize("side", [-1, 1])
def test_a_slanted_lid_is_cut_off_level_with_its_nearer_end(side):
    image = plain_eye()
    # This line meets the limbus 54 and 81 pixels from the level of the centre.
    image[side * Y > 70 + 0.2 * X] = 190
    lid = found(strip.eyelids, image)
    assert lid(side * 60, 60)
    assert not lid(side * 48, -60)
    assert not lid(-side * 90, 0)


def test_a_single_lash_and_a_clump_are_found_but_smooth_iris_is_not():
    image = plain_eye()
    image[60:100, 130:132] = 50
    image[70:90, 180:200] = 50
    lash = found(strip.eyelashes, image)
    assert lash(-60, -30)
    assert lash(-60, 30)
    assert not lash(-60, 0)


@pytest.mark.parametrize("band", [0.5, 1])
def test_rays_run_from_the_pupil_towards_a_limbus_with_another_centre(band):
    eye = strip.centre(np.rint(2 * FROM_PUPIL).clip(0, 255).astype(np.uint8), EYE)
    reach = strip.rubber_sheet(eye, np.zeros_like(eye.ring()), band) / 2
    shares = band * np.arange(1, 21) / 21
    assert reach.shape == (20, 240)
    np.testing.assert_allclose(reach[:, 0], 35 + shares * (92 - 35), atol=0.5)
    np.testing.assert_allclose(reach[:, 120], 35 + shares * (108 - 35), atol=0.5)


def test_a_lid_leaves_no_trace_in_the_strip():
    image = plain_eye()
    image[Y < -55] = 190
    eye = strip.centre(image, EYE)
    assert strip.rubber_sheet(eye, np.zeros_like(eye.ring())).max() == pytest.approx(190)
    assert np.mean(strip.rubber_sheet(eye, strip.noise(eye)) > 125) < 0.02
