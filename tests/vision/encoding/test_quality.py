from dataclasses import replace

import cv2
import numpy as np
import pytest

from edge_iris.simulation.camera import defocus_at
from edge_iris.simulation.fields import to_bytes
from edge_iris.simulation.pose import Pose
from edge_iris.simulation.rooms import render_no_eye
from edge_iris.simulation.scene import VISIBLE_LIGHT, Scene, good_scene
from edge_iris.simulation.things import draw_thing
from edge_iris.vision.pipeline import read_eye, refusal_of
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.tracking.attempt import identify_frames
from tests.vision.rendered import gallery, picture


@pytest.mark.parametrize(
    ("changes", "refusal"),
    [
        ({}, None),
        ({"iris_radius": 40}, None),
        ({"exposure": 0.2, "noise": 0.5}, None),
        ({"blur": 7}, Refusal.BLURRED),
        ({"blur": 7, "noise": 6}, Refusal.BLURRED),
        ({"defocus": defocus_at(25, 15)}, Refusal.BLURRED),
        ({"defocus": defocus_at(20.5, 15)}, Refusal.BLURRED),
        ({"defocus": defocus_at(14, 15), "haze": 0.6}, None),
        ({"iris_radius": 29}, Refusal.TOO_FAR),
        ({"openness": 0.28}, Refusal.HALF_CLOSED),
        ({"exposure": 0.04, "noise": 0}, Refusal.TOO_DARK),
        ({"exposure": 3}, Refusal.WASHED_OUT),
        ({"openness": 0}, Refusal.NO_EYE),
    ],
)
def test_the_reason_names_what_was_wrong(changes, refusal):
    assert refusal_of(read_eye(picture(1, **changes))) == refusal


@pytest.mark.parametrize("noise", [1, 2, 6])
def test_noise_does_not_pass_for_texture(noise):
    smooth = replace(good_scene(1).look, texture=0, reflections=0)
    assert read_eye(picture(1, look=smooth, noise=noise)).refusal == Refusal.NO_TEXTURE
    assert read_eye(picture(1, noise=noise)).refusal is None


def sharpened(image):
    return cv2.addWeighted(image, 4, cv2.GaussianBlur(image, (0, 0), 1.5), -3, 0)


def test_fine_fibres_are_not_taken_for_noise():
    image = picture(1, look=replace(good_scene(1).look, texture=0.06), noise=1)
    iris = read_eye(image).eye.iris
    y, x = np.indices(image.shape) - np.array([iris.y, iris.x])[:, None, None]
    in_iris = abs(np.hypot(x, y) / iris.radius - 0.72) < 0.28
    fibres = 8 * np.sin(56 * np.arctan2(y, x)) * in_iris
    assert read_eye(to_bytes((image + fibres) / 255)).refusal is None


def test_sharpening_neither_hides_texture_nor_makes_it():
    faint, smooth = (replace(good_scene(1).look, texture=t, reflections=0) for t in (0.08, 0))
    assert read_eye(sharpened(picture(1, look=faint))).refusal is None
    assert read_eye(sharpened(picture(1, look=smooth))).refusal == Refusal.NO_TEXTURE


def brown_eye(*, colour):
    look = replace(VISIBLE_LIGHT, iris=0.17, pupil=0.04, texture=0.08)
    return picture(1, colour=colour, look=look, noise=3)


def test_a_dark_iris_in_colour_is_told_that_it_needs_infrared():
    reading = read_eye(brown_eye(colour=True))
    assert reading.quality.needs_infrared
    assert "A dark iris needs infrared" in reading.refusal.advice


def test_so_is_a_video_of_it():
    frames = [(n / 10, brown_eye(colour=True)) for n in range(2)]
    assert identify_frames(frames, gallery()).refusal == Refusal.NO_TEXTURE


def test_a_light_iris_in_colour_passes_even_when_underexposed():
    for exposure in 1, 0.4:
        light = picture(1, colour=True, look=VISIBLE_LIGHT, exposure=exposure)
        assert read_eye(light).refusal is None


def test_an_equally_dark_iris_passes_under_the_even_tint_of_infrared():
    tinted = brown_eye(colour=False)[..., None] * np.array([1, 0.8, 0.9])
    assert read_eye(tinted.astype(np.uint8)).refusal is None


def test_an_iris_much_larger_than_the_frame_is_too_close():
    slit = picture(1, iris_radius=200, centre=(320, 110), size=(640, 220))
    assert read_eye(slit).refusal == Refusal.TOO_CLOSE


def test_no_empty_room_passes():
    assert all(refusal_of(read_eye(render_no_eye(seed))) for seed in range(30))


def test_wheels_knobs_and_mouths_are_no_eye():
    pose = Pose(Scene(0, size=(320, 240), centre=(160, 120), iris_radius=55))
    things = (to_bytes(draw_thing(pose, np.random.default_rng(seed))) for seed in range(30))
    assert {refusal_of(read_eye(thing)) for thing in things} == {Refusal.NO_EYE}


def test_the_score_prefers_the_sharper_and_the_more_open_frame():
    best = read_eye(picture(1)).quality.score
    assert read_eye(picture(1, blur=3)).quality.score < best
    assert read_eye(picture(1, openness=0.6)).quality.score < best


def test_an_iris_so_bright_that_only_its_pupil_shows_is_washed_out():
    quality = replace(read_eye(picture(1)).quality, certainty=0.05)
    assert replace(quality, clipped=0.99).refusal == Refusal.WASHED_OUT
    assert replace(quality, clipped=0.5).refusal == Refusal.NO_EYE
