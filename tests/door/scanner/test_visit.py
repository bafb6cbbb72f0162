"""Whole attempts in the closed-loop doorway, on its simulated clock."""

import dataclasses
from functools import partial

import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from edge_iris.door.config import LivenessConfig
from edge_iris.door.hardware.camera import CameraError
from edge_iris.door.policy.cues import Cue
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.visit import NOT_LIVE, NOT_RECOGNISED, Visit, attempt, attend
from edge_iris.simulation import visitors
from edge_iris.simulation.doorway import CONFIG, SimulatedCamera, nobody, simulated_doorway
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.search import Gallery
from edge_iris.vision.threshold import PROBES_PER_ATTEMPT
from tests.door.paired import IDENTITIES, enrolled_eye

BOB, STRANGER = IDENTITIES["bob"], IDENTITIES["stranger"]
NO_LIVENESS = replace(CONFIG, liveness=LivenessConfig(enabled=False))


def visit_of(sight, config=CONFIG):
    """The visit, the seconds that it took, and the cues given."""
    camera, cues = SimulatedCamera(sight), []
    gallery = Gallery.of([enrolled_eye("ada"), enrolled_eye("bob")])
    visit = attend(simulated_doorway(camera, 1), gallery, config, Feedback(guide=cues.append))
    assert camera.lamp is None
    return visit, camera.now(), cues


def side_by_side(left, right):
    def sight(seconds, lamp):
        return np.hstack([left(seconds, lamp), right(seconds, lamp)])

    return sight


@pytest.mark.parametrize("how", [{}, {"glasses": True}, {"blinky": True}], ids=str)
def test_a_live_owner_is_in_within_three_seconds(how):
    visit, seconds, cues = visit_of(visitors.person(BOB, 0, **how))
    assert visit.match.index == 1
    assert seconds < 3
    assert cues[-1] is Cue.HOLD_STILL


@pytest.mark.parametrize(
    "fake",
    [
        visitors.paper_print,
        visitors.glossy_print,
        visitors.shaded_print,
        visitors.rolled_print,
        visitors.screen,
        visitors.recording,
        partial(visitors.swap, stranger=STRANGER),
    ],
    ids=["print", "glossy", "shaded", "rolled", "screen", "recording", "swap"],
)
def test_a_fake_that_recognition_accepts_is_not_live(fake):
    assert visit_of(fake(BOB, 0), NO_LIVENESS)[0].match.index == 1
    assert visit_of(fake(BOB, 0))[0] == Visit(None, NOT_LIVE)


def test_a_print_beside_a_live_eye_is_not_live():
    both = side_by_side(visitors.paper_print(BOB, 0), visitors.person(STRANGER, 0))
    assert visit_of(both)[0] == Visit(None, NOT_LIVE)


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_eyes_in_the_frame_either_may_be_the_enrolled_one(order):
    eyes = [visitors.person(BOB, 0), visitors.person(STRANGER, 0)][::order]
    assert visit_of(side_by_side(*eyes))[0].match.index == 1


def test_without_liveness_the_first_good_frame_decides():
    assert visit_of(visitors.person(BOB, 0), NO_LIVENESS)[1] < 0.7


@pytest.mark.parametrize("eyes", [1, 2])
def test_a_stranger_gets_no_more_searches_than_the_threshold_allows_for(eyes):
    sight, probes = visitors.person(STRANGER, 0), []
    if eyes == 2:
        sight = side_by_side(sight, visitors.person(STRANGER + 1, 0))
    doorway = simulated_doorway(SimulatedCamera(sight), 1)
    assert attempt(doorway, probes.append, CONFIG, Feedback()) == Visit(None, NOT_RECOGNISED)
    assert len(probes) == PROBES_PER_ATTEMPT


def test_later_searches_take_the_sharpest_of_their_frames():
    face, probes = visitors.Face(STRANGER, 0), []
    sharp = face.picture(1.0, [])
    soft = cv2.GaussianBlur(sharp, (0, 0), 1.2)
    assert read_eye(soft).refusal is None
    camera = SimulatedCamera(lambda seconds, _: soft if int(seconds * 14) % 3 else sharp)
    attempt(simulated_doorway(camera, 1), probes.append, CONFIG, Feedback())
    sharp_vectors, soft_vectors = (read_eye(each).template.vectors for each in (sharp, soft))
    for probe in probes[2:]:
        assert np.vdot(probe.vectors, sharp_vectors) > np.vdot(probe.vectors, soft_vectors)


def test_someone_who_takes_three_seconds_to_show_the_enrolled_eye_still_gets_in():
    other_eye, enrolled = visitors.person(STRANGER, 0), visitors.person(BOB, 0)
    visit, *_ = visit_of(
        lambda seconds, lamp: (other_eye if seconds < 3 else enrolled)(seconds, lamp)
    )
    assert visit.match.index == 1


def test_walking_away_after_a_search_still_counts_as_an_attempt():
    stranger = visitors.person(STRANGER, 0)
    visit, *_ = visit_of(
        lambda seconds, lamp: (stranger if seconds < 0.8 else nobody)(seconds, lamp)
    )
    assert visit == Visit(None, NOT_RECOGNISED)


def test_someone_too_far_is_asked_closer_and_is_no_stranger():
    bob = visitors.person(BOB, 0)

    def far_off(seconds, lamp):
        small = cv2.resize(bob(seconds + 1, lamp), (160, 120), interpolation=cv2.INTER_AREA)
        return cv2.copyMakeBorder(small, 120, 120, 160, 160, cv2.BORDER_REPLICATE)

    visit, seconds, cues = visit_of(far_off)
    assert visit == Visit(None, Refusal.TOO_FAR)
    assert seconds < CONFIG.camera.visit_seconds + 1
    assert max(cues, key=cues.count) is Cue.CLOSER


@pytest.mark.parametrize(
    ("refusal", "size", "cue"),
    [
        (Refusal.BLURRED, 0.7, Cue.CLOSER),
        (Refusal.BLURRED, 1.0, Cue.HOLD_STILL),
        (Refusal.BLURRED, 1.4, Cue.FURTHER),
        (Refusal.TOO_CLOSE, 1.0, Cue.FURTHER),
    ],
)
def test_the_size_of_a_blurred_iris_tells_which_way_to_move(refusal, size, cue):
    reading = read_eye(visitors.Face(BOB, 0).picture(1.0, []))
    iris = dataclasses.replace(reading.eye.iris, radius=size * CONFIG.camera.iris_pixels / 2)
    eye = dataclasses.replace(reading.eye, iris=iris)
    blurred = dataclasses.replace(reading, refusal=refusal, eye=eye)
    assert simulated_doorway(SimulatedCamera(nobody)).advice(blurred) is cue


def test_an_empty_doorway_is_lit_for_one_frame_in_three_and_handed_back_each_second():
    lamps = []
    visit, seconds, cues = visit_of(lambda at, lamp: (lamps.append(lamp), nobody(at, lamp))[1])
    assert (visit, cues) == (None, [])
    assert seconds <= 1
    assert sum(lamp is not None for lamp in lamps) == len(lamps) / 3


def test_the_exposure_follows_a_dim_eye():
    bob = visitors.person(BOB, 0)
    camera = SimulatedCamera(lambda seconds, lamp: bob(seconds + 1, lamp) // 3)
    views = simulated_doorway(camera, 1).watch(Feedback(), 1)
    greys = [np.median(next(views).frame.image) for _ in range(6)]
    assert greys[0] < 70
    assert 110 < greys[-1] < 210


def test_frames_from_before_an_attempt_are_not_used():
    bob = visitors.person(BOB, 0)
    camera = SimulatedCamera(bob)
    doorway, gallery = simulated_doorway(camera, 1), Gallery.of([enrolled_eye("bob")])
    assert attend(doorway, gallery, CONFIG, Feedback()).match
    left = camera.now()
    camera.sight = lambda seconds, lamp: (bob if seconds < left else nobody)(seconds, lamp)
    assert attend(doorway, gallery, NO_LIVENESS, Feedback()) is None


def test_each_attempt_draws_new_lamps_unless_seeded():
    def lamps():
        views = simulated_doorway(SimulatedCamera(visitors.paper_print(BOB, 0))).watch(
            Feedback(), 1
        )
        return [next(views).lamp for _ in range(30)]

    assert lamps() != lamps()


def test_a_camera_fault_puts_the_lamps_out():
    bob = visitors.person(BOB, 0)

    def failing(seconds, lamp):
        if seconds > 1:
            raise CameraError("unplugged")
        return bob(seconds, lamp)

    camera = SimulatedCamera(failing)
    with pytest.raises(CameraError):
        attend(simulated_doorway(camera), Gallery.of([]), CONFIG, Feedback())
    assert camera.lamp is None


def test_timestamps_from_another_clock_are_a_fault():
    class Adrift(SimulatedCamera):
        def read(self):
            return dataclasses.replace(super().read(), began=-5.0, ended=-4.9)

    with pytest.raises(CameraError, match="timestamps"):
        next(simulated_doorway(Adrift(nobody)).watch(Feedback(), 10))
