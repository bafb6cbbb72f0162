"""Enrolment at the desk's own camera, without a browser."""

import pytest

from edge_iris.site.doors.pairing import pair
from tests.desk.sitter import NOBODY, Sitter, eye, face
from tests.site.samples import enrol, opened_for


@pytest.fixture
def sitter(clerk):
    return Sitter(clerk.client, "/enrol/camera")


def at(stage, side="left"):
    return lambda answer: answer["eyes"][side]["stage"] == stage


def take(sitter, picture, side="left"):
    sitter.show(picture, at("passed", side), ms=500)


def test_both_eyes_of_a_face_are_enrolled_and_open_the_door(clerk, sitter, site):
    pair(site, "front", everyone=True)
    take(sitter, face(left=1, right=2))
    assert sitter.show(eye(1))["view"]["advice"]["title"] == "That eye is taken already"
    take(sitter, face(left=1, right=2), "right")
    assert site.people() == []
    assert clerk.refused(sitter.url) == "Type a name or a staff number."

    page = clerk.send(sitter.url, person="Ada")
    assert "10 images enrolled" in page
    assert 'Ada gains "front"' in page
    assert "isible" not in page
    assert opened_for(site, 1, 2, 3) == ["Ada", "Ada", None]
    assert "no longer holds" in clerk.refused(sitter.url, person="Bo")


def test_an_eye_whose_fresh_tries_fail_is_dropped(clerk, sitter, site):
    sitter.show(eye(1), at("leaning back"))
    assert at("leaning back")(sitter.show(eye(1)))
    assert sitter.show(eye(2, 0), at("failed"), ms=2000)["side"] is None
    assert "No eye has passed" in clerk.refused(sitter.url, person="Ada")
    assert site.people() == []


def test_one_eye_meets_the_checks_that_dropped_files_do(clerk, sitter, site):
    enrol(site, Ada=2)
    assert sitter.put("left", skip="").json["side"] is None
    sitter.put("right")
    take(sitter, eye(1, colour=True), "right")
    assert "It may be a stranger's" in clerk.send(sitter.url, person="Ada")
    assert len(site.person("Ada").eyes) == 1
    page = clerk.send(clerk.action(r"/enrol/\w+/0"), other_eye="on")
    assert "Visible-light pictures for an infrared door" in page
    assert len(site.person("Ada").eyes) == 2


def test_frames_do_not_keep_the_desk_from_locking(sitter, clock):
    for _ in range(2):
        clock.now += 299
        assert sitter.send(NOBODY).status_code == 200
    clock.now += 2
    assert sitter.send(NOBODY).location == "/unlock"


def test_frames_leave_no_notice_and_no_stale_form(clerk, site):
    enrol(site, Ada=1)
    before = clerk.open("/people/1")
    form = clerk.action("/people/1/name")
    Sitter(clerk.client, "/people/1/camera").show(eye(1))
    assert clerk.open("/people/1") == before
    clerk.send(form, name="Ada Ng")
    assert site.person("Ada Ng")


def test_the_pictures_go_when_the_page_is_left_or_opened_again(clerk, sitter):
    again = Sitter(clerk.client, "/enrol/camera")
    clerk.client.delete(sitter.url)
    assert (sitter.send(NOBODY).status_code, again.send(NOBODY).status_code) == (404, 200)
    clerk.client.delete(again.url)
    assert again.send(NOBODY).status_code == 404
