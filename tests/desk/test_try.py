"""`edge-iris try`, without a browser."""

from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import pytest

from edge_iris.desk.try_app import create_try_app
from edge_iris.door.scanner.file_visit import identify_file
from edge_iris.enrollment.shortfall import ShortfallWatch
from edge_iris.enrollment.templates import enrol_eye
from edge_iris.images.pictures import encode_png
from edge_iris.simulation.scene import good_scene
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.search import Gallery
from edge_iris.vision.threshold import PROBES_PER_ATTEMPT, threshold
from tests.desk.sitter import NOBODY, Sitter, eye, jpeg
from tests.recordings import film, record_2011


@pytest.fixture
def sitter():
    return Sitter(create_try_app().test_client(), "/")


def drop(sitter, name, data):
    return sitter.put("file", data, name=name).json["outcome"]


def outcome(sitter, step, picture):
    sitter.put(step)
    return sitter.show(picture, lambda answer: answer["outcome"])["outcome"]


def from_afar(pixels):
    scale = pixels / (2 * good_scene(1).iris_radius)
    small = cv2.resize(eye(1), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    frame = np.full_like(NOBODY, small.mean())
    frame[300 : 300 + len(small), 600 : 600 + small.shape[1]] = small
    return frame


def test_the_outlines_lie_on_the_eye_as_it_was_sent(sitter):
    view, scene = sitter.show(eye(1))["view"], good_scene(1)
    [iris] = [np.array(each["iris"]) for each in view["eyes"]]
    assert iris.mean(axis=0) == pytest.approx(scene.centre, abs=4)
    assert np.ptp(iris[:, 0]) == pytest.approx(2 * scene.iris_radius, rel=0.05)
    assert view["advice"]["title"] == "Good"


def test_the_owner_matches_and_a_stranger_gets_one_attempt_for_each_press(sitter):
    assert sitter.put("try").json["aim"] == "look"
    assert outcome(sitter, "enrol", eye(1))["enrolled"] == 5
    owner = outcome(sitter, "try", eye(1, 1))["tried"]
    assert owner["same_eye"]
    assert owner["distance"] < owner["threshold"] == threshold(1)

    sitter.run = "second"
    with patch.object(Gallery, "search", autospec=True, side_effect=Gallery.search) as search:
        sitter.put("try")
        stranger = sitter.show(eye(2), lambda answer: answer["outcome"], ms=300)["outcome"]["tried"]
        assert [sitter.show(eye(1))["outcome"] for _ in range(3)] == [None] * 3
    assert not stranger["same_eye"]
    assert stranger["distance"] > stranger["threshold"]
    assert 1 < search.call_count <= PROBES_PER_ATTEMPT


@pytest.mark.parametrize(("identity", "is_owner"), [(1, True), (2, False)])
@pytest.mark.parametrize("name", ["eye.png", "eye.mkv"])
def test_a_file_gets_the_doors_decision(sitter, tmp_path, name, identity, is_owner):
    path = tmp_path / name
    if name.endswith(".png"):
        path.write_bytes(encode_png(eye(identity, 1)))
    else:
        film(path, [NOBODY[:480, :640], *[eye(identity, 1)] * 3])
    assert drop(sitter, "first.png", encode_png(eye(1)))["enrolled"] == 1
    tried = drop(sitter, name, path.read_bytes())["tried"]
    gallery = Gallery.of([enrol_eye([read_eye(eye(1)).template])])
    match = identify_file(path, gallery).decision.match
    assert tried["same_eye"] == bool(match) == is_owner
    assert not match or tried["distance"] == pytest.approx(match.distance)


def test_a_video_enrols_and_a_record_is_tried(sitter, tmp_path):
    video = film(tmp_path / "eye.mkv", [eye(1, shot) for shot in range(3)])
    assert drop(sitter, video.name, video.read_bytes())["enrolled"] == 3
    record = record_2011((1, encode_png(eye(2))), (2, encode_png(eye(1, 4))))
    assert drop(sitter, "both.iir", record)["tried"]["same_eye"]


def test_a_file_that_is_no_good_says_why_and_enrols_nothing(sitter, tmp_path):
    empty = film(tmp_path / "empty.mkv", [NOBODY[:480, :640]] * 2).read_bytes()
    assert drop(sitter, "empty.mkv", empty)["refused"]["title"] == "No iris found"
    wall = drop(sitter, "wall.jpg", jpeg(NOBODY))["refused"]
    assert wall["text"].startswith("If this shows a whole face, the iris is too small")
    for name, why in [("a.png", "a.png is not a PNG"), ("a.mp4", "a.mp4 is not an MP4")]:
        response = sitter.put("file", b"only words here", name=name)
        assert (response.status_code, why in response.text) == (400, True)
    heic = (Path(__file__).parents[1] / "red-over-blue.heic").read_bytes()
    assert sitter.put("file", heic, name="a.heic").json["hasEye"] is False


@pytest.mark.parametrize("pixels", [20, 40])
def test_a_photograph_of_a_whole_face_is_told_the_size_of_its_iris(sitter, pixels):
    said = drop(sitter, "face.jpg", jpeg(from_afar(pixels)))["refused"]
    assert said["title"] == "The iris is too small"
    assert int(said["text"].split()[3]) == pytest.approx(pixels, abs=2)


def test_a_tiny_iris_is_measured_until_the_camera_proves_itself(sitter):
    far = from_afar(30.5)
    assert sitter.show(far)["view"]["shortfall"] is None
    said = sitter.show(far, lambda answer: answer["view"]["shortfall"], ms=1000)["view"][
        "shortfall"
    ]
    assert 28 <= int(said["text"].split()[3]) <= 32
    assert "at least 64 are needed" in said["text"]
    assert "infrared" in said["works"]
    sitter.show(eye(1), lambda answer: not answer["view"]["shortfall"])
    assert sitter.show(NOBODY, ms=60_000)["view"]["shortfall"] is None


def test_an_eye_that_the_gate_calls_blurred_is_not_told_to_come_closer():
    sharp = read_eye(eye(1))
    quality = replace(sharp.quality, sharpness=0.1, certainty=0.5)
    assert quality.refusal is Refusal.BLURRED
    watch, blurred = ShortfallWatch(), replace(sharp, quality=quality, refusal=quality.refusal)
    for seconds in range(6):
        watch.add(seconds, [blurred], NOBODY.shape)
    assert "cannot focus this close" in watch.shortfall.text


def test_with_no_iris_found_its_size_is_worked_out_from_the_frame(sitter):
    view = sitter.show(NOBODY, lambda answer: answer["view"]["shortfall"], ms=3000)["view"]
    # 1280 pixels span 70 cm at 50 cm, and an iris is 1.18 cm.
    assert "about 22 pixels across, and at least 64" in view["shortfall"]["text"]
    assert view["advice"]["title"] == "No eye"
    sitter.run = "another camera"
    assert sitter.show(NOBODY)["view"]["shortfall"] is None


def test_good_frames_that_never_agree_enrol_nothing_and_say_so(sitter):
    sitter.put("enrol")
    for identity in (1, 2, 1, 2):
        sitter.run = f"camera {identity}"
        answers = [sitter.show(eye(identity)) for _ in range(5)]
    assert (answers[-1]["kept"], answers[-1]["hasEye"]) == (1, False)
    assert answers[-1]["view"]["advice"]["title"] == "The frames do not match each other"


def test_every_other_frame_may_be_dark(sitter):
    frames = [eye(1), np.zeros_like(eye(1))] * 4
    assert {sitter.show(frame)["view"]["advice"]["title"] for frame in frames} == {"Good"}


def test_an_eye_is_its_own_pages_and_goes_with_it(sitter):
    drop(sitter, "first.png", encode_png(eye(1)))
    assert Sitter(sitter.client, "/").put("look").json["hasEye"] is False
    assert sitter.put("look").json["hasEye"] is True
    assert sitter.put("forget").json["hasEye"] is False
    sitter.client.delete(sitter.url)
    assert (sitter.put("look").status_code, sitter.send(NOBODY).status_code) == (404, 404)


def test_it_has_the_desks_guards(sitter):
    for headers in ({"Host": "rebound.example"}, {"Origin": "http://other.example"}):
        assert sitter.client.put(f"{sitter.url}/enrol", headers=headers).status_code == 403
    response = sitter.send(NOBODY)
    assert response.headers["Cache-Control"] == "no-store"
    assert response.content_security_policy.default_src == "'none'"
