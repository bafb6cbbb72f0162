"""Whole attempts in the closed-loop doorway, on its simulated clock."""

import dataclasses
from contextlib import closing
from functools import partial
from itertools import islice

import numpy as np
import pytest
from msgspec.structs import replace

from edge_iris.door.config import LightsConfig, LivenessConfig
from edge_iris.door.cues import Cue
from edge_iris.door.hardware.camera import CameraError
from edge_iris.door.scanner.capture import take_eye
from edge_iris.door.scanner.controls import Controls, Lamps
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.proof import Outcome
from edge_iris.door.scanner.visit import NOT_LIVE, NOT_RECOGNISED, Lookup, VisitResult
from edge_iris.door.scanner.watch import Watch, views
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
from edge_iris.simulation.head import Head
from edge_iris.simulation.outlooks import Outlook
from edge_iris.simulation.reader_head import LONG_PASS_LUX
from edge_iris.simulation.scene import FAINT
from edge_iris.simulation.visitors import OTHER_EYE, Traits, at_distance, one_eye, person
from edge_iris.vision.encoding.fusion import fuse
from edge_iris.vision.liveness.glint_sequence import Lamp
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.search import Gallery
from edge_iris.vision.threshold import PROBES_PER_ATTEMPT
from edge_iris.vision.tracking.attempt import recogniser
from edge_iris.vision.tracking.both_eyes import pair_recogniser
from edge_iris.vision.tracking.guided_capture import GuidedCapture
from edge_iris.vision.tracking.picture import Region
from tests.door.paired import IDENTITIES, enrolled_eye
from tests.door.scanner.visiting import ON_THE_LEFT, ada_and_bob, changing, side_by_side, visit_at

BOB, STRANGER = IDENTITIES["bob"], IDENTITIES["stranger"]
NO_LIVENESS = replace(CONFIG, liveness=LivenessConfig(enabled=False))
NO_REFLEX = replace(CONFIG, liveness=LivenessConfig(reflex=False))
NO_SHADING = replace(CONFIG, liveness=LivenessConfig(shading=False))
GLINTS_ALONE = replace(CONFIG, liveness=LivenessConfig(reflex=False, shading=False))


def visit_of(sight, config=CONFIG, surroundings=None, **lookup):
    """The verdict, the seconds that it took, and the cues given."""
    camera, cues = SimulatedCamera(sight, 0, surroundings), []
    doorway, lookup = (
        simulated_doorway(camera, 1, config),
        dataclasses.replace(ada_and_bob(), **lookup),
    )
    verdict = visit_at(doorway, lookup, config, Feedback(guide=cues.append))
    assert camera.lamp is None
    assert not camera.white_is_on
    return verdict, camera.now(), cues


def refused_as(verdict):
    """Why the door stays locked, and whose iris it was shown."""
    assert verdict.admitted is None
    return verdict.reason, verdict.match and verdict.match.index


def facing(kind, strength=1.0, seed=0):
    return Surroundings(200, Outlook(kind, seed, strength), LONG_PASS_LUX)


@pytest.mark.parametrize("how", [{}, {"glasses": True}, {"blinky": True}, {"age": 80}], ids=str)
def test_a_live_owner_is_in_within_three_seconds(how):
    verdict, seconds, cues = visit_of(person(BOB, 0, Traits(**how)))
    assert verdict.admitted.index == 1
    assert seconds < 3
    assert cues[-1] is Cue.HOLD_STILL


@pytest.mark.parametrize("place", [(3, 3.5, 12), (-6, -4, 14), (3, -4, 22), (-6, 0, 22)], ids=str)
def test_an_owner_is_let_in_wherever_they_stop(place):
    verdict, seconds, _ = visit_of(person(BOB, 1, head=Head(1, place)))
    assert verdict.admitted.index == 1
    assert seconds < 4


@pytest.mark.parametrize(("cm", "seed"), [(10, 12), (10, 14), (12, 10), (12, 14), (22, 0), (22, 6)])
def test_the_exposure_and_focus_catch_up_with_someone_who_is_recognised_while_they_settle(cm, seed):
    assert visit_of(person(BOB, seed, head=at_distance(cm, seed)))[0].admitted.index == 1


@pytest.mark.parametrize(
    ("age", "surroundings"),
    [(80, Surroundings(300)), (35, Surroundings(500)), (35, Surroundings(white_leds=1))],
    ids=["old in 300 lux", "a lobby", "one LED"],
)
@pytest.mark.parametrize("seed", [2, 3])
def test_the_white_light_draws_a_reflex_up_to_its_limit(age, surroundings, seed):
    assert visit_of(person(BOB, seed, Traits(age=age)), CONFIG, surroundings)[0].admitted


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
    ],
    ids=["print", "glossy", "shaded", "rolled", "screen", "recording", "swap"],
)
def test_a_fake_that_recognition_accepts_does_not_follow_the_lamps(fake):
    assert refused_as(visit_of(fake(BOB, 0), GLINTS_ALONE)[0]) == (NOT_LIVE, 1)


def test_a_print_that_is_half_the_forgers_own_iris_does_not_vouch_for_their_eye():
    assert not visit_of(fakes.swap(BOB, 0, STRANGER, spliced=True), NO_REFLEX)[0].admitted


@pytest.mark.parametrize("display", ["flat", "rolled", "shaded"])
def test_a_film_under_a_lens_is_stopped_by_its_shading_alone(display):
    film = fakes.recorded_reflex(BOB, 1, display)
    assert visit_of(film, NO_SHADING)[0].admitted.index == 1
    verdict, *_ = visit_of(film)
    assert (*refused_as(verdict), verdict.liveness) == (NOT_LIVE, 1, Outcome.FLAT)


def test_a_cut_out_print_of_someone_whose_reflex_is_waived_is_stopped_by_its_shading():
    cut_out = fakes.print_over_an_eye(BOB, 3)
    assert visit_of(cut_out, GLINTS_ALONE)[0].admitted.index == 1
    assert visit_of(cut_out, waived=lambda match: True)[0].liveness is Outcome.FLAT


def test_a_printed_contact_lens_is_stopped_by_the_reflex():
    lens = fakes.print_over_an_eye(BOB, 3, on_the_eye=True)
    assert visit_of(lens, NO_REFLEX)[0].admitted.index == 1
    assert visit_of(lens)[0].liveness is Outcome.COVERED


@pytest.mark.parametrize("seed", [1, 2, 4])
@pytest.mark.parametrize("hole", ["wide", "half"])
def test_so_is_one_that_shows_much_of_the_wearers_own_iris(hole, seed):
    assert not visit_of(fakes.print_over_an_eye(BOB, seed, hole, on_the_eye=True))[0].admitted


@pytest.mark.parametrize("seed", [0, 1, 3])
def test_and_one_whose_ink_lets_two_fifths_of_the_wearers_iris_show_through(seed):
    lens = fakes.print_over_an_eye(BOB, seed, on_the_eye=True, clear=0.4)
    assert not visit_of(lens)[0].admitted


def captured(sight, surroundings=None):
    doorway = simulated_doorway(SimulatedCamera(sight, 0, surroundings), 0)
    eye = take_eye(doorway, GuidedCapture(), Feedback())
    return recogniser(Gallery.of([fuse([each.reading.template for each in eye.kept])]))


def test_a_stranger_in_the_same_patterned_lenses_as_a_waived_owner_stays_out():
    wearing = partial(one_eye, traits=Traits(lenses=1))
    lookup = {"recognise": captured(wearing(BOB, 1)), "waived": lambda match: True}
    verdicts = [visit_of(wearing(identity, 2), **lookup)[0] for identity in (BOB, 70, 71)]
    assert [bool(verdict.admitted) for verdict in verdicts] == [True, False, False]


def test_a_glowing_film_of_a_reflex_is_never_searched_for():
    verdict, seconds, _ = visit_of(fakes.recorded_reflex(BOB, 0))
    assert seconds < 2
    assert refused_as(verdict) == (Refusal.OUTSHONE, None)


@pytest.mark.parametrize(("waived", "admitted"), [(1, True), (0, False)])
def test_a_waiver_is_for_that_person_alone(waived, admitted):
    sight = person(BOB, 1, Traits(has_reflex=False))
    verdict, *_ = visit_of(sight, waived=lambda match: match.index == waived)
    assert bool(verdict.admitted) is admitted


@pytest.mark.parametrize(("identity", "times"), [(BOB, 1), (STRANGER, 0)])
def test_the_white_light_comes_once_and_only_for_a_known_eye(identity, times):
    camera = SimulatedCamera(one_eye(identity, 0))
    visit_at(simulated_doorway(camera, 1), ada_and_bob())
    assert len(camera.white) == times


@pytest.mark.parametrize(
    "surroundings", [Surroundings(300), facing("window"), facing("blinds")], ids=str
)
def test_an_owner_gets_in_by_daylight(surroundings):
    assert visit_of(person(BOB, 1), CONFIG, surroundings)[0].admitted.index == 1


@pytest.mark.parametrize("at", [0.17, 0.2, 0.23])
def test_a_blink_in_open_shade_does_not_spoil_the_frames_after_it(at):
    bob = one_eye(BOB, 1)

    def shut(seconds, now, region):
        return np.full(region.shape, 0.6 * (bool(now.lamp) + now.surroundings.daylight), np.float32)

    blinking = changing(at, bob, changing(at + 0.2, shut, bob))
    assert visit_of(blinking, NO_REFLEX, Surroundings(6000))[0].admitted


def test_open_shade_outshines_the_lamps_only_behind_a_long_pass_filter():
    band_pass, long_pass = (
        visit_of(one_eye(BOB, 1), NO_REFLEX, Surroundings(6000, **how))[0]
        for how in ({}, {"filter_lux": LONG_PASS_LUX})
    )
    assert band_pass.admitted.index == 1
    assert long_pass.reason == Refusal.OUTSHONE


def test_at_a_site_of_one_enrolled_with_the_scene_in_their_eye_no_stranger_gets_in():
    blinds, faint, rng = facing("blinds"), Traits(look=FAINT), np.random.default_rng(0)
    owner, middle = one_eye(BOB, 1, faint, at_distance(15, 1)), Region(952, 498, 400, 300)
    lit = [owner(at, Conditions(Lamp.LEFT, surroundings=blinds), middle) for at in (0.4, 0.5)]
    enrolled = fuse([read_eye(photographed(light, rng)).template for light in lit])
    recognise = recogniser(Gallery.of([enrolled]))
    verdicts = [
        visit_of(one_eye(identity, 1, faint), NO_REFLEX, blinds, recognise=recognise)[0]
        for identity in (BOB, 70, 71)
    ]
    assert [bool(verdict.match) for verdict in verdicts] == [True, False, False]


def test_the_trace_that_bright_blinds_leave_in_two_faint_irises_does_not_make_them_one():
    blinds, faint = facing("blinds", 2, seed=4), partial(one_eye, traits=Traits(look=FAINT))
    recognise = captured(faint(1, 10_001), blinds)
    own, *strangers = (
        visit_of(faint(identity, seed), CONFIG, blinds, recognise=recognise)[0]
        for identity, seed in ((1, 1), (1161, 161), (1191, 191))
    )
    assert own.admitted
    assert [verdict.match for verdict in strangers] == [None, None]


class Slow(SimulatedCamera):
    def wait(self):
        super().wait()
        self.pass_time(0.3)


def test_the_lamps_keep_the_cameras_pace_while_a_slow_computer_falls_behind():
    camera = Slow(person(BOB, 1))
    assert visit_at(simulated_doorway(camera, 1), ada_and_bob()).admitted.index == 1


def test_a_door_without_lamps_sees_by_whatever_light_there_is():
    config, bob = replace(NO_LIVENESS, lights=LightsConfig()), person(BOB, 0)

    def unlit(seconds, now, region):
        return bob(seconds, dataclasses.replace(now, lamp=None), region)

    assert visit_of(unlit, config, Surroundings(700, filter_lux=700))[0].admitted


def test_a_print_beside_a_live_eye_is_not_live():
    both = side_by_side(one_eye(STRANGER, 0, head=ON_THE_LEFT), fakes.paper_print(BOB, 0))
    assert refused_as(visit_of(both)[0]) == (NOT_LIVE, 1)


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_eyes_in_the_frame_either_may_be_the_enrolled_one(order):
    left, right = (BOB, STRANGER)[::order]
    both = side_by_side(one_eye(left, 0, head=ON_THE_LEFT), one_eye(right, 0))
    assert visit_of(both)[0].admitted.index == 1


def test_two_eyes_that_are_not_enough_alone_open_the_door_together():
    other = fuse([read_eye(photograph(BOB + OTHER_EYE, shot)).template for shot in range(3)])
    both = pair_recogniser(Gallery.of([enrolled_eye("bob"), other]), ["bob", "bob"])
    owner, stranger = (
        visit_of(person(identity, 1), recognise=lambda probe: None, recognise_both=both)[0]
        for identity in (BOB, STRANGER)
    )
    assert owner.liveness is Outcome.LIVE
    assert stranger == VisitResult(None, NOT_RECOGNISED)


def test_without_liveness_the_first_clear_frames_decide():
    assert visit_of(person(BOB, 0), NO_LIVENESS)[1] < 1


@pytest.mark.parametrize("who", [one_eye, person])
def test_a_stranger_gets_no_more_searches_than_the_threshold_allows_for(who):
    searches = []
    lookup = Lookup(searches.append, lambda *eyes: searches.append(eyes))
    verdict = visit_at(simulated_doorway(SimulatedCamera(who(STRANGER, 0)), 1), lookup)
    assert verdict == VisitResult(None, NOT_RECOGNISED)
    assert len(searches) == PROBES_PER_ATTEMPT


def test_someone_who_takes_three_seconds_to_show_the_enrolled_eye_still_gets_in():
    assert visit_of(changing(3, one_eye(STRANGER, 0), one_eye(BOB, 0)))[0].admitted.index == 1


def test_walking_away_after_a_search_still_counts_as_an_attempt():
    verdict, *_ = visit_of(changing(0.8, person(STRANGER, 0), nobody))
    assert verdict == VisitResult(None, NOT_RECOGNISED)


@pytest.mark.parametrize(
    ("cm", "cue", "reason"),
    [(7, Cue.FURTHER, Refusal.TOO_CLOSE), (28, Cue.CLOSER, Refusal.TOO_FAR)],
)
def test_someone_out_of_range_is_guided_and_is_no_stranger(cm, cue, reason):
    verdict, seconds, cues = visit_of(one_eye(STRANGER, 0, head=at_distance(cm)))
    assert verdict == VisitResult(None, reason)
    assert seconds < CONFIG.camera.visit_seconds + 1
    assert cues.count(cue) > 0.9 * len(cues)


def test_an_owner_who_follows_the_guidance_gets_in_at_the_first_attempt():
    far, near = (one_eye(BOB, 0, head=at_distance(cm)) for cm in (27, 16))
    assert visit_of(changing(2, far, near))[0].admitted.index == 1


@pytest.mark.parametrize("iris_pixels", [150, 500])
def test_a_wrong_iris_size_in_the_config_only_slows_an_owner(iris_pixels):
    config = replace(CONFIG, camera=replace(CONFIG.camera, iris_pixels=iris_pixels))
    assert visit_of(person(BOB, 1), config)[0].admitted


def first_frames(doorway, lamps, count):
    with closing(doorway.frames(lambda: Controls(lamps), Feedback())) as frames:
        return list(islice(frames, count))


def test_an_empty_doorway_is_lit_for_one_frame_in_three_and_handed_back_each_second():
    verdict, seconds, cues = visit_of(nobody)
    assert (verdict, cues) == (None, [])
    assert seconds <= 1
    frames = first_frames(simulated_doorway(SimulatedCamera(nobody)), Lamps.GLANCES, 30)
    assert sum(frame.lamp is not None for frame in frames) == 10


def test_the_exposure_follows_a_dim_eye():
    bob = one_eye(BOB, 0)
    doorway = simulated_doorway(SimulatedCamera(lambda at, *rest: bob(at + 1, *rest) / 4), 1)
    seen = views(doorway, Watch(doorway.optics), Feedback(), 1)
    greys = [np.median(shot.image) for view in seen for shot in view.shots]
    assert greys[0] < 80
    assert 110 < greys[-1] < 210


def test_frames_from_before_an_attempt_are_not_used():
    bob = person(BOB, 0)
    camera = SimulatedCamera(bob)
    doorway = simulated_doorway(camera, 1)
    assert visit_at(doorway, ada_and_bob()).admitted
    camera.sight = changing(camera.now(), bob, nobody)
    assert visit_at(doorway, ada_and_bob(), NO_LIVENESS) is None


def test_each_attempt_draws_new_lamps_unless_seeded():
    def lamps():
        frames = first_frames(simulated_doorway(SimulatedCamera(nobody)), Lamps.CHALLENGE, 40)
        return [frame.lamp for frame in frames]

    assert lamps() != lamps()


def test_a_camera_fault_puts_the_lights_out():
    def unplugged(*moment):
        raise CameraError("unplugged")

    camera = SimulatedCamera(changing(0.7, person(BOB, 1), unplugged))
    with pytest.raises(CameraError):
        visit_at(simulated_doorway(camera), ada_and_bob())
    assert (camera.lamp, len(camera.white), camera.white_is_on) == (None, 1, False)


def test_timestamps_from_another_clock_are_a_fault():
    class Adrift(SimulatedCamera):
        def start(self, deliver):
            super().start(lambda frame: deliver(dataclasses.replace(frame, began=-5, ended=-4.9)))

    with pytest.raises(CameraError, match="timestamps"):
        visit_at(simulated_doorway(Adrift(nobody)), ada_and_bob())
