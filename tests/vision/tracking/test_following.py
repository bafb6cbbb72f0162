from dataclasses import replace

import numpy as np
import pytest

from edge_iris.simulation.eyes import render
from edge_iris.simulation.scene import Scene
from edge_iris.vision.eye import Boundary
from edge_iris.vision.tracking import following
from edge_iris.vision.tracking.following import Follower

FRAME = render(Scene(7, size=(400, 300), centre=(200, 150), iris_radius=80)).image


def test_a_found_eye_is_followed_without_searching_the_frame(monkeypatch):
    follower = Follower()
    follower.see(FRAME)
    monkeypatch.setattr(following, "find_eyes", pytest.fail)
    [seen] = follower.see(np.roll(FRAME, (10, 20), (0, 1)))
    assert (seen.eye.iris.x, seen.eye.iris.y) == pytest.approx((220, 160), abs=2)


def test_a_small_outline_during_a_blink_does_not_lead_the_follower_astray(monkeypatch):
    follower = Follower()
    [first] = follower.see(FRAME)
    lashes = replace(first.eye, iris=Boundary(90, 40, 28))
    with monkeypatch.context() as blink:
        blink.setattr(following, "follow_eye", lambda *_: lashes)
        assert follower.see(FRAME) == []
    [after] = follower.see(FRAME)
    assert after.eye.iris.radius == pytest.approx(80, abs=3)
