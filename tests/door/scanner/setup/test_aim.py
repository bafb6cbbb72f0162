import numpy as np
import pytest

from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.setup.aim import glimpses
from edge_iris.door.scanner.setup.focusing import sweep_lens
from edge_iris.simulation import visitors
from edge_iris.simulation.doorway import (
    SimulatedCamera,
    Surroundings,
    held_up,
    nobody,
    simulated_doorway,
)
from edge_iris.simulation.face import Face
from edge_iris.simulation.fields import to_bytes
from edge_iris.simulation.head import Head
from edge_iris.simulation.outlooks import Outlook
from edge_iris.simulation.pose import Pose
from edge_iris.simulation.reader_head import LONG_PASS_LUX
from edge_iris.simulation.scene import Scene
from edge_iris.simulation.things import draw_thing
from edge_iris.vision.liveness.glint_sequence import Lamp
from edge_iris.vision.pipeline import read_eye
from tests.door.scanner.visiting import blurred


def installer(distance_cm=15):
    return visitors.one_eye(2, 0, head=visitors.at_distance(distance_cm))


def daylight(share, outlook=None):
    return Surroundings(share * LONG_PASS_LUX, outlook, LONG_PASS_LUX)


def advised(camera):
    """The usual advice, since a blink spoils a glimpse, and the last glimpse that gave it."""
    seen = list(glimpses(simulated_doorway(camera), Feedback(), 2))
    assert camera.lamp is None
    advice = [glimpse.advice for glimpse in seen]
    return max(reversed(seen), key=lambda glimpse: advice.count(glimpse.advice))


def test_a_well_aimed_camera_is_good_and_measured():
    glimpse = advised(SimulatedCamera(installer()))
    assert glimpse.advice.startswith("Good")
    assert glimpse.eye.iris_pixels == pytest.approx(2 * Face(2, 0, (0, 0, 15)).radius, rel=0.05)
    assert glimpse.eye.glints == {"left": True, "right": True}
    assert len(glimpse.pictures) == 3


@pytest.mark.parametrize(
    ("sight", "options", "advice"),
    [
        (nobody, {}, "No eye"),
        (installer(11), {}, "Move back"),
        (installer(21), {}, "Move closer"),
        (blurred(installer()), {}, "check sets the focus"),
        (installer(), {"surroundings": daylight(0.3, Outlook("window"))}, "mirrored"),
        (installer(), {"surroundings": daylight(0.3, Outlook("blinds"))}, "mirrored"),
        (installer(), {"surroundings": daylight(0.6)}, "Good"),
    ],
)
def test_the_advice_names_what_is_wrong(sight, options, advice):
    assert advice in advised(SimulatedCamera(sight, **options)).advice


def test_a_round_thing_is_neither_aimed_at_nor_focused_on():
    pose = Pose(Scene(0, size=(480, 360), centre=(240, 180), iris_radius=55))
    things = (to_bytes(draw_thing(pose, np.random.default_rng(seed))) for seed in range(60))
    sight = held_up(next(thing for thing in things if outlined_as_no_eye(thing)))
    glimpse = advised(SimulatedCamera(sight))
    assert (glimpse.eye, glimpse.advice[:6]) == (None, "No eye")
    assert sweep_lens(simulated_doorway(SimulatedCamera(sight)), Feedback()) is None


def outlined_as_no_eye(picture):
    reading = read_eye(picture)
    return reading and 0.1 < reading.quality.certainty < 0.7 and not reading.quality.is_eye


def test_an_eye_at_the_top_right_of_the_picture_is_above_and_to_its_owners_left():
    camera = SimulatedCamera(visitors.one_eye(2, 0, head=Head(0, (2.5, -3.3, 14))))
    assert advised(camera).advice == "Turn the camera up and to your left."


def test_a_light_that_leaves_no_glint_is_named():
    class OneLamp(SimulatedCamera):
        def set(self, lamp):
            super().set(lamp if lamp is Lamp.LEFT else None)

    glimpse = advised(OneLamp(installer(), surroundings=daylight(0.6)))
    assert glimpse.advice == "Aim the right light at your eye."
