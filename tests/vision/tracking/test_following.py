"""Unlit frames, on a rendered eye whose picture without the mirrored scene is known."""

from dataclasses import replace

import numpy as np
import pytest

from edge_iris.simulation.camera import Optics, develop
from edge_iris.simulation.drawing import Drawing
from edge_iris.simulation.outlooks import Outlook
from edge_iris.simulation.scene import Scene
from edge_iris.vision.eye import Boundary
from edge_iris.vision.tracking import following
from edge_iris.vision.tracking.following import Follower
from edge_iris.vision.tracking.unlit import window_around

BLINDS = Outlook("blinds", strength=2)
EYE, OTHER = (
    Drawing(Scene(identity, size=(400, 300), centre=(200, 150), iris_radius=80))
    for identity in (7, 8)
)


def frame(lamps, outlook=BLINDS, moved=(0, 0), gain=1.0, drawing=EYE):
    light = np.roll(drawing.light(lamps=lamps, daylight=0.1, outlook=outlook), moved, (0, 1))
    return develop(light * np.float32(gain), Optics(noise=0.5), np.random.default_rng(0))


def shots_between(before, after, gain=1.0):
    follower = Follower(subtracting=True)
    follower.see(frame(1))
    follower.see_unlit(before, gain)
    follower.see(frame(1))
    assert follower.take_shots() == []
    follower.see_unlit(after, gain)
    return follower.take_shots()


@pytest.mark.parametrize(("moved", "gain"), [((0, 0), 1), ((5, -9), 1), ((-3, 4), 2)])
def test_the_scene_goes_though_the_eye_moves_and_the_gain_changes(moved, gain):
    unlit = frame(0, moved=moved, gain=gain)
    [shot] = shots_between(unlit, unlit, gain)
    window = window_around(shot.reading.eye.iris, 0.7, 0.7)
    truth = frame(1, None)[window]

    def unexplained(picture):
        return (
            1 - np.corrcoef((picture.ravel() / 255) ** 2.2, (truth.ravel() / 255) ** 2.2)[0, 1] ** 2
        )

    assert unexplained(shot.picture(0.7, 0.7)) < unexplained(shot.image[window]) / 4


@pytest.mark.parametrize("order", [1, -1])
def test_nothing_is_given_out_if_either_unlit_frame_missed_the_scene(order):
    assert shots_between(*[frame(0), frame(0, None)][::order]) == []


def test_a_found_eye_is_followed_without_searching_the_frame(monkeypatch):
    follower = Follower(subtracting=False)
    follower.see(frame(1, None))
    monkeypatch.setattr(following, "find_eyes", pytest.fail)
    [seen] = follower.see(frame(1, None, moved=(10, 20)))
    assert (seen.reading.eye.iris.x, seen.reading.eye.iris.y) == pytest.approx((220, 160), abs=2)


def test_outlines_are_carried_on_only_to_the_same_iris(monkeypatch):
    follower = Follower(subtracting=False)
    [first] = follower.see(frame(1, None))
    follower.keep_to(first.reading.eye.iris)
    follower.see(frame(1, None))
    follower.hurried = True
    monkeypatch.setattr(following, "follow_eye", lambda *_: None)
    [seen] = follower.see(frame(1, None, moved=(4, -7)))
    assert seen.reading.eye.pupil.x == pytest.approx(first.reading.eye.pupil.x - 7, abs=0.7)
    assert follower.see(frame(1, None, drawing=OTHER)) == []


def test_a_small_outline_during_a_blink_does_not_lead_the_follower_astray(monkeypatch):
    follower = Follower(subtracting=False)
    [first] = follower.see(frame(1, None))
    lashes = replace(first.reading.eye, iris=Boundary(90, 40, 28))
    with monkeypatch.context() as blink:
        blink.setattr(following, "follow_eye", lambda *_: lashes)
        assert follower.see(frame(1, None)) == []
    [after] = follower.see(frame(1, None))
    assert after.reading.eye.iris.radius == pytest.approx(80, abs=3)
