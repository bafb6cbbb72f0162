import random
import sys
from contextlib import closing
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from msgspec.structs import replace

from edge_iris.door.calibration import Focus, store_focus
from edge_iris.door.config import CameraConfig, DoorConfig
from edge_iris.door.hardware.camera import CameraError
from edge_iris.door.hardware.lights import Lights
from edge_iris.door.hardware.pi_camera import PiCamera
from edge_iris.door.scanner.setup.focusing import open_in_focus
from edge_iris.simulation.doorway import CONFIG
from edge_iris.vision.channel import to_grey
from edge_iris.vision.liveness.glint_sequence import Lamp
from edge_iris.vision.tracking.tones import light_of
from tests.door.fake_picamera2 import SENSOR

SMALL = CameraConfig(width=640, height=480)


def pixels(frame):
    return frame.picture.pixels


@pytest.mark.parametrize(
    ("settings", "mode", "size", "crop"),
    [
        ({}, (2304, 1296), (2304, 1296), (0, 0, 4608, 2592)),
        ({"width": 1920, "height": 1080}, (2304, 1296), (960, 540), (1344, 756, 1920, 1080)),
        ({"iris_pixels": 160}, (4608, 2592), (2304, 1536), (1152, 528, 2304, 1536)),
    ],
    ids=["whole field", "the middle", "an iris too small to bin"],
)
def test_it_bins_the_sensor_unless_that_leaves_too_small_an_iris(
    picamera, settings, mode, size, crop
):
    camera = PiCamera(CameraConfig(**settings))
    [configuration] = picamera.configurations
    assert (configuration["sensor"]["output_size"], configuration["main"]["size"]) == (mode, size)
    assert (picamera.controls["ScalerCrop"], picamera.controls["ScalerCrops"]) == (crop, [crop])
    assert camera.binning == SENSOR[0] / mode[0]


@pytest.mark.parametrize(("measured", "in_a_frame"), [(160, 160), (230, 115), (290, 145)])
def test_the_iris_that_check_measured_decides_the_binning(
    chip, picamera, tmp_path, measured, in_a_frame
):
    config = replace(CONFIG, door=DoorConfig(state_dir=tmp_path))
    store_focus(config, Focus(9.0, measured))
    with closing(open_in_focus(config)) as doorway:
        assert doorway.optics.iris_pixels == in_a_frame


def test_the_whole_field_comes_30_times_a_second(picamera):
    PiCamera(CameraConfig())
    assert picamera.period == pytest.approx(1 / 30, abs=1e-5)


def test_its_thread_delivers_frames_and_hands_on_a_fault(picamera):
    camera, frames = PiCamera(SMALL), []
    camera.start(frames.append)
    camera.wait()
    assert frames
    picamera.hung = True
    with pytest.raises(CameraError, match="no frame"):
        [camera.wait() for _ in range(5)]
    camera.close()


def test_a_sensor_without_a_tuning_file_is_known_to_keep_its_stock_tone_curve(picamera):
    assert PiCamera(SMALL).has_plain_tones
    picamera.load_tuning_file = Mock(side_effect=RuntimeError)
    assert not PiCamera(SMALL).has_plain_tones


def test_focus_is_manual_in_dioptres_and_exposure_is_fixed(picamera):
    PiCamera(CameraConfig(focus_cm=20, exposure_ms=5, gain=3))
    wanted = {"AfMode": 0, "LensPosition": 5.0, "AeEnable": False, "ExposureTime": 5000}
    assert picamera.controls.items() >= (wanted | {"AnalogueGain": 3.0}).items()


def test_frames_are_neither_denoised_nor_sharpened(picamera):
    PiCamera(CameraConfig())
    assert (picamera.controls["NoiseReductionMode"], picamera.controls["Sharpness"]) == (0, 0)


def test_the_tone_curve_is_a_plain_gamma_that_no_frame_changes(picamera):
    PiCamera(CameraConfig())
    contrast = picamera.find_tuning_algo(picamera.tuning, "rpi.contrast")
    light, tone = np.reshape(contrast["gamma_curve"], (-1, 2)).T / 65535
    assert contrast["ce_enable"] == 0
    assert np.interp([0, 0.218, 1], light, tone) == pytest.approx([0, 0.5, 1], abs=0.001)
    greys = np.arange(256, dtype=np.uint8)
    assert 255 * np.interp(light_of(greys[None])[0], light, tone) == pytest.approx(greys, abs=1)


def test_the_lens_moves_if_there_is_one(picamera):
    camera = PiCamera(CameraConfig())
    camera.set_lens(10.5)
    assert (camera.can_focus, picamera.controls["LensPosition"]) == (True, 10.5)
    del picamera.camera_controls["LensPosition"]
    assert not PiCamera(CameraConfig()).can_focus


def test_a_small_camera_with_no_controls_works(picamera):
    picamera.camera_controls, picamera.sensor_resolution = {}, (1280, 800)
    assert pixels(PiCamera(CameraConfig()).read()).shape == (800, 1280)


def test_an_upside_down_camera_is_turned_and_not_mirrored(picamera):
    PiCamera(CameraConfig(upside_down=True))
    assert picamera.configurations[0]["transform"] == {"hflip": True, "vflip": True}


@pytest.mark.parametrize("form", ["YUV420", "NV12"])
def test_padding_and_colour_planes_are_cut_off(picamera, form):
    picamera.format = form
    np.testing.assert_array_equal(pixels(PiCamera(SMALL).read()), np.full((240, 320), 100))


@pytest.mark.parametrize(("form", "pixel"), [("RGB888", (20, 90, 200)), ("BGR888", (200, 90, 20))])
def test_rgb888_arrives_blue_first(picamera, form, pixel):
    picamera.format = form
    picamera.scene = lambda _, width, height: np.full((height, width, 3), pixel, np.uint8)
    red_first = np.full((240, 320, 3), (200, 90, 20), np.uint8)
    np.testing.assert_array_equal(pixels(PiCamera(SMALL).read()), to_grey(red_first))


def test_an_unknown_format_is_named_and_its_buffer_returned(picamera):
    picamera.format = "SRGGB10"
    with pytest.raises(CameraError, match="only SRGGB10"):
        PiCamera(SMALL).read()
    assert picamera.held == 0


def test_a_hung_camera_times_out_and_is_neither_reopened_nor_reconfigured(picamera):
    camera = PiCamera(SMALL)
    camera.read()
    picamera.hung = True
    with pytest.raises(CameraError, match=r"no frame for 3 seconds.*ribbon cable"):
        camera.read()
    assert (picamera.opened, len(picamera.configurations), picamera.held) == (1, 1, 0)


@pytest.mark.parametrize(
    ("fault", "words"),
    [({"plugged_in": False}, "No camera was found"), ({"busy": True}, "busy. Stop any other")],
)
def test_a_camera_that_cannot_be_had_says_why(picamera, fault, words):
    vars(picamera).update(fault)
    with pytest.raises(CameraError, match=words):
        PiCamera(SMALL)


def test_missing_picamera2_names_the_apt_package(picamera, monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(CameraError, match="apt install python3-picamera2"):
        PiCamera(SMALL)


def test_less_than_unit_gain_shortens_the_exposure(picamera):
    camera = PiCamera(SMALL)
    camera.set_gain(0.25)
    assert (picamera.controls["AnalogueGain"], picamera.controls["ExposureTime"]) == (1, 2000)
    assert camera.read().gain == pytest.approx(0.25)


def test_a_camera_whose_every_other_frame_is_dark_settles_on_the_bright_ones(picamera):
    picamera.scene = lambda number, *size: np.full(size[::-1], 120 * (number % 2), np.uint8)
    camera = PiCamera(SMALL)
    greys = [pixels(camera.read())[0, 0] for _ in range(20)]
    assert greys[7:] == [120] * 13


def test_a_frame_is_never_dropped_for_its_own_darkness(picamera):
    picamera.scene = lambda number, *size: np.full(size[::-1], 120 * (number != 9), np.uint8)
    camera = PiCamera(SMALL)
    assert [pixels(camera.read())[0, 0] for _ in range(12)].count(0) == 1


@pytest.mark.parametrize("height", [240, 1080, 2592])
@pytest.mark.parametrize("work_seconds", [0.002, 0.015, 0.1])
def test_queued_frames_are_tied_to_the_lamp_that_really_lit_them(picamera, height, work_seconds):
    switched = []
    camera = PiCamera(CameraConfig(width=320, height=height))
    switch = SimpleNamespace(set=lambda lamp: switched.append((picamera.time, lamp)))
    lights, randomness = Lights(switch, camera.now), random.Random(1)
    for turn in range(30):
        frame = camera.read()
        lights.shine(randomness.choice(list(Lamp)))
        picamera.sleep(work_seconds)
        if turn < 3:
            continue
        top_row = (SENSOR[1] - height) / 2 / SENSOR[1]
        opened = picamera.readout_of(picamera.numbers[-1]) + top_row * picamera.readout - 0.008
        shut = picamera.readout_of(picamera.numbers[-1]) + (1 - top_row) * picamera.readout
        assert not [at for at, _ in switched if opened < at < shut]
        assert lights.step_of(frame).lamp is [lamp for at, lamp in switched if at <= opened][-1]
    if work_seconds < 0.02:
        assert picamera.numbers[-1] - picamera.numbers[3] == 26  # No frame was lost.


def test_a_part_of_a_frame_that_is_kept_is_not_overwritten_by_later_frames(picamera):
    picamera.scene = lambda number, width, height: np.full((height, width), 50 + number, np.uint8)
    camera = PiCamera(SMALL)
    kept = camera.read().picture.pixels[2:4]
    greys = kept.copy()
    for _ in range(8):
        assert camera.read().picture.pixels[2, 0] != greys[0, 0]
    np.testing.assert_array_equal(kept, greys)
