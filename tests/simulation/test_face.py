import math

import numpy as np
import pytest

from edge_iris.simulation import reader_head
from edge_iris.simulation.doorway import SimulatedCamera, nobody, photographed
from edge_iris.simulation.face import Face

IMAGE = Face(7, 0, (0, 0, 15)).image()


def test_an_iris_at_15_cm_is_half_of_the_sensors_275_pixels():
    assert 2 * IMAGE.radius == pytest.approx(275 / 2, rel=0.06)


@pytest.mark.parametrize("dilation", [0.22, 0.5])
def test_the_pupil_takes_the_size_that_it_is_given(dilation):
    light = IMAGE.around_pupil(dilation, np.float32(0.5))
    pupil = (light < 0.02) & (np.hypot(*IMAGE.places)[IMAGE.box] < 0.7)
    assert math.sqrt(pupil.sum() / math.pi) == pytest.approx(IMAGE.radius * dilation, abs=1.5)


def test_a_lamps_beam_has_half_its_strength_at_its_half_angle():
    reach, bearing = math.hypot(6, 15), math.atan2(-6, 15) + math.radians(20)
    at = 6 + reach * math.sin(bearing), 0, reach * math.cos(bearing)
    assert reader_head.lamp_light(1, at) == pytest.approx(0.5)


def test_the_darkest_tones_are_linear_in_light_up_to_grey_38():
    def grey(light):
        return photographed(np.full((64, 64), light, np.float32), np.random.default_rng(0)).mean()

    assert [grey(1 / 256), grey(1 / 128), grey(0.218)] == pytest.approx([9.6, 19.3, 127.5], abs=0.7)


def test_a_change_of_gain_shows_five_frames_late_and_is_delivered_later_still():
    camera, frames = SimulatedCamera(nobody), []
    camera.start(frames.append)
    camera.set_gain(8)
    camera.pass_time(0.3)
    assert [frame.gain for frame in frames] == [2] * 6 + [8] * 3
