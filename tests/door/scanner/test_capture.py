import numpy as np
import pytest
from msgspec.structs import replace

from edge_iris.door.cues import Cue
from edge_iris.door.scanner import capture
from edge_iris.door.scanner.capture import run_capture
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.errors import EdgeIrisError
from edge_iris.images.pictures import decode_image
from edge_iris.protocol.sealing import unseal
from edge_iris.protocol.stick import find_captures
from edge_iris.simulation import fakes
from edge_iris.simulation.doorway import (
    CONFIG,
    Conditions,
    SimulatedCamera,
    Surroundings,
    nobody,
    photographed,
    simulated_doorway,
)
from edge_iris.simulation.eyes import photograph
from edge_iris.simulation.outlooks import Outlook
from edge_iris.simulation.reader_head import LONG_PASS_LUX
from edge_iris.simulation.visitors import Traits, at_distance, one_eye, person
from edge_iris.vision.liveness.glint_sequence import Lamp
from edge_iris.vision.pipeline import read_eye, read_eyes
from edge_iris.vision.tracking.attempt import readings_match
from edge_iris.vision.tracking.picture import Region
from edge_iris.vision.tracking.unlit import window_around
from tests.door.scanner.visiting import changing
from tests.door.willing import LEFT_EYE, RIGHT_EYE


@pytest.fixture(autouse=True)
def _less_patience(monkeypatch):
    monkeypatch.setattr(capture, "EYE_SECONDS", 5.0)


def take(door, sight, cues=None, surroundings=None):
    doorway = simulated_doorway(SimulatedCamera(sight, 0, surroundings), 1)
    config = replace(CONFIG, door=door.config.door)
    return run_capture(
        doorway, config, "Zoë", Feedback(guide=([] if cues is None else cues).append)
    )


def sealed(door):
    [path] = find_captures(door.config.captures_dir)
    assert b"\x89PNG\r\n\x1a\n" not in path.read_bytes()
    _, opened = unseal(path.read_bytes(), path.name, door.site, [door.key])
    assert opened.name == "Zoë"
    return opened


def sealed_eyes(door):
    """Each image's side, with the identities of the eyes in it."""
    known = {identity: read_eye(photograph(identity)) for identity in (LEFT_EYE, RIGHT_EYE)}
    return [
        (image.side, identity)
        for image in sealed(door).images
        for reading in read_eyes(decode_image(image.png, "capture"))
        for identity in known
        if readings_match(known[identity], reading)
    ]


BOTH = [("left", LEFT_EYE)] * 5 + [("right", RIGHT_EYE)] * 5


def test_both_eyes_are_taken_in_turn_with_guidance(door):
    cues, left, right = [], one_eye(LEFT_EYE, 0), one_eye(RIGHT_EYE, 0)
    take(door, lambda *moment: (right if Cue.OTHER_EYE in cues else left)(*moment), cues)
    assert sealed_eyes(door) == BOTH
    assert {Cue.HOLD_STILL, Cue.OTHER_EYE} <= set(cues)
    assert not sealed(door).no_reflex


def test_someone_without_a_reflex_is_taken_and_the_site_is_told(door):
    report = take(door, one_eye(LEFT_EYE, 1, Traits(has_reflex=False)))
    assert sealed_eyes(door) == BOTH[:5]
    assert report.no_reflex
    assert sealed(door).no_reflex


def stripes(picture):
    """How the light varies from row to row in the pupil, where there is only the mirrored scene."""
    pupil = read_eye(picture).eye.pupil
    middle = picture[window_around(pupil, 0.65, 0.65)]
    return np.std((np.median(middle, axis=1) / np.median(picture)) ** 2.2)


def test_a_capture_is_cleared_of_the_scene_that_strangers_share(door, monkeypatch):
    monkeypatch.setattr(capture, "EYE_SECONDS", 10.0)
    blinds = Surroundings(100, Outlook("blinds", strength=2), LONG_PASS_LUX)
    take(door, one_eye(LEFT_EYE, 0), surroundings=blinds)
    assert sealed_eyes(door) == BOTH[:5]
    owner = one_eye(LEFT_EYE, 0, head=at_distance(15))
    lit = owner(0.4, Conditions(Lamp.LEFT, surroundings=blinds), Region(952, 498, 400, 300))
    as_seen = stripes(photographed(lit, np.random.default_rng(0)))
    assert all(stripes(decode_image(each.png, "")) < as_seen / 2 for each in sealed(door).images)


def test_from_a_face_each_eye_is_cut_out_under_its_own_side_with_a_range_of_pupils(door):
    take(door, person(LEFT_EYE, 0))
    assert sealed_eyes(door) == BOTH
    left = [
        read_eye(decode_image(each.png, "")).quality.dilation for each in sealed(door).images[:5]
    ]
    assert min(left) < 0.9 * max(left)


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_someone_in_patterned_lenses_is_told_to_take_them_out_and_is_offered_no_waiver(door, seed):
    with pytest.raises(EdgeIrisError, match="Take out any such lenses") as refusal:
        take(door, person(LEFT_EYE, seed, Traits(lenses=1)))
    assert "waive" not in str(refusal.value)
    assert not find_captures(door.config.captures_dir)


def test_nor_is_someone_in_them_whose_pupil_does_not_answer(door):
    sight, said = person(LEFT_EYE, 1, Traits(lenses=1, has_reflex=False)), []
    doorway, config = (
        simulated_doorway(SimulatedCamera(sight), 1),
        replace(CONFIG, door=door.config.door),
    )
    report = run_capture(doorway, config, "Zoë", Feedback(say=said.append))
    assert not report.no_reflex
    assert not sealed(door).no_reflex
    assert any("take out any such lenses" in text for text in said)


def test_one_eye_shown_twice_is_kept_once(door):
    report = take(door, one_eye(LEFT_EYE, 0))
    assert sealed_eyes(door) == BOTH[:5]
    assert report.missing == {"right": "only the eye already taken was shown."}


def test_images_that_a_fresh_try_does_not_match_are_not_kept(door):
    first, then = one_eye(RIGHT_EYE, 0), one_eye(LEFT_EYE, 0)
    report = take(door, changing(4, first, then))
    assert "a fresh try did not match" in report.missing["left"]
    assert RIGHT_EYE not in dict(sealed_eyes(door)).values()


@pytest.mark.parametrize(
    ("sight", "why"),
    [(nobody, "no eye"), (fakes.paper_print(LEFT_EYE, 0), "did not follow the lights")],
    ids=["nobody", "print"],
)
def test_without_a_live_eye_nothing_is_saved(door, sight, why):
    with pytest.raises(EdgeIrisError, match=f"Nothing was saved.*{why}"):
        take(door, sight)
    assert not find_captures(door.config.captures_dir)
