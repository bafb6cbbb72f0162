"""Whole attempts in the closed-loop doorway, on its simulated clock."""

import dataclasses
from functools import partial

import numpy as np
import pytest
from msgspec.structs import replace

from edge_iris.door.config import LightsConfig, LivenessConfig
from edge_iris.door.cues import Cue
from edge_iris.door.hardware.camera import CameraError
from edge_iris.door.scanner.capture import take_eye
from edge_iris.door.scanner.doorway import Doorway
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.proof import Outcome
from edge_iris.door.scanner.visit import NOT_LIVE, NOT_RECOGNISED, Visit, attend
from edge_iris.simulation import fakes, visitors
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
from edge_iris.simulation.scene import FAINT
from edge_iris.vision.encoding.fusion import fuse
from edge_iris.vision.liveness.glint_sequence import Lamp
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.search import Gallery
from edge_iris.vision.threshold import PROBES_PER_ATTEMPT
from edge_iris.vision.tracking.attempt import recogniser
from edge_iris.vision.tracking.guided_capture import GuidedCapture
from tests.door.paired import IDENTITIES, enrolled_eye

BOB, STRANGER = IDENTITIES["bob"], IDENTITIES["stranger"]
NO_LIVENESS = replace(CONFIG, liveness=LivenessConfig(enabled=False))
GLINTS_ALONE = replace(CONFIG, liveness=LivenessConfig(reflex=False))


def ada_and_bob():
    return recogniser(Gallery.of([enrolled_eye("ada"), enrolled_eye("bob")]))


def visit_of(sight, config=CONFIG, surroundings=None, **options):
    """The visit, the seconds that it took, and the cues given."""
    camera, cues = SimulatedCamera(sight, 0, surroundings), []
    feedback = Feedback(guide=cues.append)
    visit = attend(simulated_doorway(camera, 1), ada_and_bob(), config, feedback, **options)
    assert camera.lamp is None
    assert not camera.white_is_on
    return visit, camera.now(), cues


def refused_as(visit):
    """Why the door stays locked, and whose iris it was shown."""
    assert visit.admitted is None
    return visit.reason, visit.match and visit.match.index


def side_by_side(left, right):
    def sight(seconds, now):
        return np.hstack([left(seconds, now), right(seconds, now)])

    return sight


@pytest.mark.parametrize("how", [{}, {"glasses": True}, {"blinky": True}, {"age": 80}], ids=str)
def test_a_live_owner_is_in_within_three_seconds(how):
    visit, seconds, cues = visit_of(visitors.person(BOB, 0, **how))
    assert visit.admitted.index == 1
    assert seconds < 3
    assert cues[-1] is Cue.HOLD_STILL


@pytest.mark.parametrize(
    "fake",
    [
        fakes.paper_print,
        fakes.glossy_print,
        fakes.shaded_print,
        fakes.rolled_print,
        fakes.screen,
        fakes.recording,
        partial(fakes.swap, stranger=STRANGER),
        partial(fakes.swap, stranger=STRANGER, spliced=True),
    ],
    ids=["print", "glossy", "shaded", "rolled", "screen", "recording", "swap", "spliced"],
)
def test_a_fake_that_recognition_accepts_is_not_live(fake):
    assert visit_of(fake(BOB, 0), NO_LIVENESS)[0].admitted.index == 1
    assert refused_as(visit_of(fake(BOB, 0))[0]) == (NOT_LIVE, 1)


@pytest.mark.parametrize(
    "fake",
    [
        fakes.print_under_a_lens,
        *(partial(fakes.print_over_an_eye, hole=hole) for hole in ("narrow", "wide", "half")),
    ],
    ids=["lens", "narrow hole", "wide hole", "half"],
)
def test_a_fake_with_real_glints_fails_the_reflex(fake):
    assert visit_of(fake(BOB, 1), GLINTS_ALONE)[0].admitted.index == 1
    visit, *_ = visit_of(fake(BOB, 1))
    assert (*refused_as(visit), visit.liveness) == (NOT_LIVE, 1, Outcome.NO_REFLEX)


def test_a_hole_so_wide_that_the_wearers_iris_moves_the_outer_ring_too_fails():
    enrolled = fuse([read_eye(photograph(46, shot)).template for shot in range(3)])
    camera = SimulatedCamera(fakes.print_over_an_eye(46, 196, hole="wide"))
    recognise = recogniser(Gallery.of([enrolled]))
    visit = attend(simulated_doorway(camera, 1), recognise, CONFIG, Feedback())
    assert (*refused_as(visit), visit.liveness) == (NOT_LIVE, 0, Outcome.NO_REFLEX)


def test_a_glowing_film_of_a_reflex_is_never_searched_for():
    visit, *_ = visit_of(fakes.recorded_reflex(BOB, 0))
    assert refused_as(visit) == (Refusal.OUTSHONE, None)


@pytest.mark.parametrize(("waived", "admitted"), [(1, True), (0, False)])
def test_a_waiver_is_for_that_person_alone(waived, admitted):
    sight = visitors.person(BOB, 0, has_reflex=False)
    visit, *_ = visit_of(sight, waived=lambda match: match.index == waived)
    assert bool(visit.admitted) is admitted


def test_a_waiver_does_not_excuse_the_glints():
    visit, *_ = visit_of(fakes.paper_print(BOB, 0), waived=lambda match: True)
    assert refused_as(visit) == (NOT_LIVE, 1)


def test_the_white_light_comes_once_at_a_random_moment_and_only_for_a_known_eye():
    def lit(identity, seed):
        camera = SimulatedCamera(visitors.person(identity, 0))
        attend(simulated_doorway(camera, seed), ada_and_bob(), CONFIG, Feedback())
        return camera.white

    moments = [on for seed in range(5) for [(on, _)] in [lit(BOB, seed)]]
    assert max(moments) - min(moments) > 0.25
    assert lit(STRANGER, 0) == []


@pytest.mark.parametrize(
    "surroundings",
    [Surroundings(1.5), *(Surroundings(0.3, Outlook(kind)) for kind in ("window", "blinds"))],
    ids=["bright", "window", "blinds"],
)
def test_an_owner_gets_in_by_daylight(surroundings):
    assert visit_of(visitors.person(BOB, 0), CONFIG, surroundings)[0].admitted.index == 1


def test_at_a_site_of_one_enrolled_with_the_scene_in_their_eye_no_stranger_gets_in():
    blinds = Surroundings(0.3, Outlook("blinds"))
    owner, rng = visitors.person(BOB, 1, look=FAINT), np.random.default_rng(0)
    lit = [owner(seconds, Conditions(Lamp.LEFT, surroundings=blinds)) for seconds in (0.4, 0.5)]
    enrolled = fuse([read_eye(photographed(light, rng)).template for light in lit])
    recognise = recogniser(Gallery.of([enrolled]))

    def admitted(identity):
        camera = SimulatedCamera(visitors.person(identity, 0, look=FAINT), 0, blinds)
        return bool(attend(simulated_doorway(camera, 1), recognise, CONFIG, Feedback()).admitted)

    assert [admitted(identity) for identity in (BOB, 70, 71, 72)] == [True, False, False, False]


def faint_under_bright_blinds(identity, seed):
    blinds = Surroundings(0.3, Outlook("blinds", seed=4, strength=2))
    camera = SimulatedCamera(visitors.person(identity, seed, look=FAINT), seed, blinds)
    return simulated_doorway(camera, seed)


def test_the_trace_that_bright_blinds_leave_in_two_faint_irises_does_not_make_them_one():
    eye = take_eye(faint_under_bright_blinds(1, 10_001), GuidedCapture(), Feedback())
    recognise = recogniser(Gallery.of([fuse([each.reading.template for each in eye.kept])]))
    visits = [
        attend(faint_under_bright_blinds(identity, seed), recognise, CONFIG, Feedback())
        for identity, seed in ((1, 1), (1161, 161), (1191, 191))
    ]
    assert [bool(visit.match) for visit in visits] == [True, False, False]


def test_blinds_as_bright_as_a_faint_iris_are_still_taken_out_while_its_pupil_is_tested():
    eye = take_eye(faint_under_bright_blinds(9, 10_009), GuidedCapture(), Feedback())
    assert attend(faint_under_bright_blinds(9, 179), eye.recognise, CONFIG, Feedback()).admitted


def test_a_slow_computer_is_given_its_steps():
    class Slow(SimulatedCamera):
        def read(self):
            self.wait(0.25)
            return super().read()

    camera = Slow(visitors.person(BOB, 0))
    visit = attend(simulated_doorway(camera, 1), ada_and_bob(), CONFIG, Feedback())
    assert visit.admitted.index == 1
    assert camera.now() > CONFIG.camera.visit_seconds


def test_a_door_without_lamps_sees_by_whatever_light_there_is():
    config = replace(NO_LIVENESS, lights=LightsConfig())
    bob = visitors.person(BOB, 0)
    camera = SimulatedCamera(
        lambda seconds, now: bob(seconds, dataclasses.replace(now, lamp=None)), 0, Surroundings(1)
    )
    assert attend(Doorway(camera, camera, config), ada_and_bob(), config, Feedback()).admitted


def test_a_print_beside_a_live_eye_is_not_live():
    both = side_by_side(fakes.paper_print(BOB, 0), visitors.person(STRANGER, 0))
    assert refused_as(visit_of(both)[0]) == (NOT_LIVE, 1)


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_eyes_in_the_frame_either_may_be_the_enrolled_one(order):
    eyes = [visitors.person(BOB, 0), visitors.person(STRANGER, 0)][::order]
    assert visit_of(side_by_side(*eyes))[0].admitted.index == 1


def test_without_liveness_the_first_clear_frames_decide():
    assert visit_of(visitors.person(BOB, 0), NO_LIVENESS)[1] < 1


@pytest.mark.parametrize("eyes", [1, 2])
def test_a_stranger_gets_no_more_searches_than_the_threshold_allows_for(eyes):
    sight, probes = visitors.person(STRANGER, 0), []
    if eyes == 2:
        sight = side_by_side(sight, visitors.person(STRANGER + 1, 0))
    doorway = simulated_doorway(SimulatedCamera(sight), 1)
    assert attend(doorway, probes.append, CONFIG, Feedback()) == Visit(None, NOT_RECOGNISED)
    assert len(probes) == PROBES_PER_ATTEMPT


def test_someone_who_takes_three_seconds_to_show_the_enrolled_eye_still_gets_in():
    other_eye, enrolled = visitors.person(STRANGER, 0), visitors.person(BOB, 0)
    visit, *_ = visit_of(
        lambda seconds, now: (other_eye if seconds < 3 else enrolled)(seconds, now)
    )
    assert visit.admitted.index == 1


def test_walking_away_after_a_search_still_counts_as_an_attempt():
    stranger = visitors.person(STRANGER, 0)
    visit, *_ = visit_of(lambda seconds, now: (stranger if seconds < 0.8 else nobody)(seconds, now))
    assert visit == Visit(None, NOT_RECOGNISED)


@pytest.mark.parametrize(
    ("cm", "cue", "reason"),
    [
        (8, Cue.FURTHER, Refusal.TOO_CLOSE),
        (10, Cue.FURTHER, Refusal.TOO_CLOSE),
        (25, Cue.CLOSER, Refusal.TOO_FAR),
        (32, Cue.CLOSER, Refusal.TOO_FAR),
    ],
)
def test_someone_out_of_focus_is_guided_and_is_no_stranger(cm, cue, reason):
    visit, seconds, cues = visit_of(visitors.person(STRANGER, 0, distance_cm=cm))
    assert visit == Visit(None, reason)
    assert seconds < CONFIG.camera.visit_seconds + 1
    assert cues.count(cue) > 0.9 * len(cues)


def test_an_owner_who_follows_the_guidance_gets_in_at_the_first_attempt():
    far, near = visitors.person(BOB, 0, distance_cm=23), visitors.person(BOB, 0)
    visit, *_ = visit_of(lambda seconds, now: (far if seconds < 2 else near)(seconds, now))
    assert visit.admitted.index == 1


def test_a_wrong_iris_size_in_the_config_only_slows_an_owner():
    config = replace(CONFIG, camera=replace(CONFIG.camera, iris_pixels=275))
    camera = SimulatedCamera(visitors.person(BOB, 0))
    assert attend(Doorway(camera, camera, config), ada_and_bob(), config, Feedback()).admitted


def test_an_empty_doorway_is_lit_for_one_frame_in_three_and_handed_back_each_second():
    lamps = []
    visit, seconds, cues = visit_of(lambda at, now: (lamps.append(now.lamp), nobody(at, now))[1])
    assert (visit, cues) == (None, [])
    assert seconds <= 1
    assert sum(lamp is not None for lamp in lamps) == len(lamps) / 3


def test_the_exposure_follows_a_dim_eye():
    bob = visitors.person(BOB, 0)
    camera = SimulatedCamera(lambda seconds, now: bob(seconds + 1, now) / 11)
    views = simulated_doorway(camera, 1).watch(Feedback(), 1)
    greys = [np.median(next(views).frame.image) for _ in range(6)]
    assert greys[0] < 70
    assert 110 < greys[-1] < 210


def test_frames_from_before_an_attempt_are_not_used():
    bob = visitors.person(BOB, 0)
    camera = SimulatedCamera(bob)
    doorway = simulated_doorway(camera, 1)
    assert attend(doorway, ada_and_bob(), CONFIG, Feedback()).admitted
    left = camera.now()
    camera.sight = lambda seconds, now: (bob if seconds < left else nobody)(seconds, now)
    assert attend(doorway, ada_and_bob(), NO_LIVENESS, Feedback()) is None


def test_each_attempt_draws_new_lamps_unless_seeded():
    def lamps():
        views = simulated_doorway(SimulatedCamera(fakes.paper_print(BOB, 0))).watch(Feedback(), 1)
        return [next(views).lamp for _ in range(30)]

    assert lamps() != lamps()


def test_a_camera_fault_puts_the_lamps_out():
    bob = visitors.person(BOB, 0)

    def failing(seconds, now):
        if seconds > 1:
            raise CameraError("unplugged")
        return bob(seconds, now)

    camera = SimulatedCamera(failing)
    with pytest.raises(CameraError):
        attend(simulated_doorway(camera), ada_and_bob(), CONFIG, Feedback())
    assert camera.lamp is None


def test_timestamps_from_another_clock_are_a_fault():
    class Adrift(SimulatedCamera):
        def read(self):
            return dataclasses.replace(super().read(), began=-5.0, ended=-4.9)

    with pytest.raises(CameraError, match="timestamps"):
        next(simulated_doorway(Adrift(nobody)).watch(Feedback(), 10))
