"""Unlit frames, on a rendered eye whose picture without the mirrored scene is known."""

from types import SimpleNamespace

import numpy as np
import pytest

from edge_iris.simulation.doorway import photographed
from edge_iris.simulation.drawing import Drawing
from edge_iris.simulation.outlooks import Outlook
from edge_iris.simulation.scene import Scene
from edge_iris.vision.eye import Boundary
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.tracking.picture import WholePicture
from edge_iris.vision.tracking.shots import take_shot
from edge_iris.vision.tracking.unlit import window_around

BLINDS = Outlook("blinds", strength=2)
EYE = Drawing(Scene(7, size=(400, 300), centre=(200, 150), iris_radius=80))
IRIS = Boundary(200, 150, 80)


def frame(lamps, outlook=BLINDS, moved=(0, 0), gain=1.0, daylight=0.1):
    light = np.roll(EYE.light(lamps=lamps, daylight=daylight, outlook=outlook), moved, (0, 1))
    pixels = photographed(4 * light, np.random.default_rng(0), gain)
    return SimpleNamespace(picture=WholePicture(pixels), gain=gain)


@pytest.mark.parametrize(("moved", "gain"), [((0, 0), 1), ((5, -9), 1), ((-3, 4), 2)])
def test_the_scene_goes_though_the_eye_moves_and_the_gain_changes(moved, gain):
    shot = take_shot(frame(1), IRIS, [frame(0, moved=moved, gain=gain)] * 2)
    assert shot.is_usable
    window = window_around(shot.iris, 0.7, 0.7)
    truth = frame(1, None).picture.read(shot.region)[window]

    def unexplained(picture):
        return (
            1 - np.corrcoef((picture.ravel() / 255) ** 2.2, (truth.ravel() / 255) ** 2.2)[0, 1] ** 2
        )

    assert unexplained(shot.picture(0.7, 0.7)) < unexplained(shot.image[window]) / 4


@pytest.mark.parametrize("daylight", [0, 0.1])
@pytest.mark.parametrize("order", [1, -1])
def test_a_shot_is_unusable_if_either_unlit_frame_missed_the_scene(order, daylight):
    unlit = [frame(0, daylight=daylight), frame(0, None, daylight=daylight)][::order]
    assert not take_shot(frame(1, daylight=daylight), IRIS, unlit).is_usable


def test_dark_unlit_frames_are_not_subtracted():
    shot = take_shot(frame(1, None, daylight=0.01), IRIS, [frame(0, None, daylight=0.01)] * 2)
    assert (shot.is_usable, shot.subtraction) == (True, None)


def test_an_eye_that_the_lamps_hardly_brighten_is_refused():
    shot = take_shot(frame(0.1, None, daylight=1), IRIS, [frame(0, None, daylight=1)] * 2)
    assert shot.reading.refusal is Refusal.OUTSHONE


def test_an_eye_that_has_moved_to_the_edge_of_its_region_is_read_whole():
    shot = take_shot(frame(1, None), Boundary(100, 150, 80), [])
    assert (shot.reading.eye.iris.x, shot.reading.quality.in_frame) == pytest.approx((200, 1), 0.01)
