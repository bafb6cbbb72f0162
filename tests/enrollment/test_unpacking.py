import cv2
import numpy as np
import pytest

from edge_iris.enrollment.enrol import enrol_files
from edge_iris.enrollment.pictures import Verdict
from edge_iris.errors import Step
from edge_iris.images.pictures import decode_image
from edge_iris.simulation.rooms import render_face
from edge_iris.site.gallery.derive import refresh_templates
from edge_iris.site.gallery.eyes import image_file, images_of
from edge_iris.site.upkeep.privacy import erase
from edge_iris.vision import pipeline_version
from edge_iris.vision.channel import to_grey
from tests.recordings import film, record_2011
from tests.site.samples import enrol, opened_for, png, shots
from tests.vision.rendered import picture

pytestmark = pytest.mark.usefixtures("key")
WALL = np.full((480, 640), 90, np.uint8)


def views(eye, count=3):
    return [decode_image(png(eye, n % 3), "") for n in range(count)]


@pytest.fixture
def video(tmp_path):
    def make(pictures, folder="alice"):
        return [(f"eyes/{folder}/a.avi", film(tmp_path / "a.avi", pictures).read_bytes())]

    return make


def reasons(enrolment):
    return {picture.reason for person in enrolment.people for picture in person.pictures}


def test_a_video_leaves_its_best_frames_as_stills_once(site, video, monkeypatch):
    files = video([WALL, *views(1), WALL], "alice/left")
    [outcome] = enrol_files(site, files).people
    assert [each.part for each in outcome.pictures] == [
        f"at {seconds} s" for seconds in ("0.07", "0.14", "0.21")
    ]
    assert enrol_files(site, files).count(Verdict.ALREADY) == 3
    assert {image_file(site, each.record.id)[1:4] for each in images_of(site, "alice")} == {b"PNG"}
    monkeypatch.setattr(pipeline_version, "PIPELINE_VERSION", pipeline_version.PIPELINE_VERSION + 1)
    assert refresh_templates(site) == 1
    assert opened_for(site, 1, 2) == ["alice", None]
    erase(site, ["alice"])
    assert enrol_files(site, [("b.avi", files[0][1])], person="carol").people[0].erased


@pytest.mark.parametrize("folder", ["alice", "alice/left"])
def test_two_eyes_in_turn_are_enrolled_only_when_vouched_for(site, video, folder):
    files = video(views(2, 7) + views(1), folder)
    assert enrol_files(site, files).people[0].steps == {Step.OTHER_EYE}
    assert opened_for(site, 1, 2) == [None, None]
    enrol_files(site, files, other_eye=True)
    assert opened_for(site, 1, 2) == ["alice", "alice"]


def test_a_fade_does_not_make_one_eye_of_two(site, video):
    one, other = (picture(n, size=(320, 240), centre=(160, 120), iris_radius=70) for n in (1, 2))
    shares = np.linspace(-1, 2, 24).clip(0, 1)
    fade = [cv2.addWeighted(one, 1 - share, other, share, 0) for share in shares]
    assert enrol_files(site, video(fade)).people[0].steps == {Step.OTHER_EYE}
    assert opened_for(site, 1, 2) == [None, None]


def test_three_eyes_are_never_enrolled(site, video):
    assert not enrol_files(site, video(views(1) + views(2) + views(3)), other_eye=True).any_enrolled


def test_a_glimpse_of_someone_else_is_shown_and_left_out(site, video):
    enrolment = enrol_files(site, video(views(2) + views(1, 13)), other_eye=True)
    assert reasons(enrolment) == {"", "does not match the rest of the video"}
    assert opened_for(site, 1, 2) == ["alice", None]


def test_of_a_face_one_eye_is_taken(site, video):
    faces = [to_grey(render_face(1, 2))] * 3
    enrol_files(site, video(faces))
    assert opened_for(site, 1, 2).count("alice") == 1
    erase(site, ["alice"])
    enrol_files(site, video(faces, "bob/right"), again=True)
    assert opened_for(site, 1, 2) == [None, "bob"]


def test_a_video_of_someone_enrolled_makes_no_second_record(site, video):
    enrol(site, bob=1)
    assert not enrol_files(site, video(views(1), "alice/left") + shots("alice/R", 2)).any_enrolled


def test_a_useless_video_says_why_and_costs_only_itself(site, video):
    assert reasons(enrol_files(site, video([WALL] * 2))) == {"no eye"}
    small = [
        cv2.resize(view, None, fx=0.24, fy=0.24, interpolation=cv2.INTER_AREA) for view in views(1)
    ]
    assert reasons(enrol_files(site, video(small))) == {"too far"}
    files = [("eyes/alice/left/a.mp4", b"not a video"), *shots("alice/left", 1)]
    assert reasons(enrol_files(site, files)) == {"unreadable", ""}
    assert opened_for(site, 1) == ["alice"]


def test_a_records_own_side_overrules_its_folder_and_each_image_is_enrolled(site):
    files = [
        ("eyes/alice/left/a.iso", record_2011((1, png(1)))),
        ("eyes/bob/b.iir", record_2011((2, png(2)), (1, png(3)), (1, png(3, 1)))),
        ("eyes/bob/cut.iso", record_2011((1, png(4)))[:99]),
    ]
    assert reasons(enrol_files(site, files)) == {"", "unreadable"}
    assert [[(eye.side, eye.images) for eye in person.eyes] for person in site.people()] == [
        [("right", 1)],
        [("left", 1), ("right", 2)],
    ]
    assert opened_for(site, 1, 2, 3) == ["alice", "bob", "bob"]
