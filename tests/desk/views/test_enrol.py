import numpy as np
import pytest

from edge_iris.images.pictures import decode_image, encode_png
from edge_iris.protocol.messages import Capture, CapturedImage
from edge_iris.protocol.sealing import seal
from edge_iris.site.doors.pairing import pair, set_door
from edge_iris.site.gallery.derive import remove_image
from edge_iris.site.people.editing import add_person
from edge_iris.vision.refusal import Refusal
from tests.recordings import film
from tests.site.samples import capture, png, png_in_lens, shots, who_is

BLANK = encode_png(np.full((480, 640), 128, np.uint8))


def here(clerk):
    return clerk.url.partition("?")[0]


def test_each_image_gets_a_verdict_and_each_eye_a_count(clerk, site):
    files = [
        *shots("Zoë Ng/Left", 1, range(3)),
        *shots("Zoë Ng/R", 2, [0]),
        ("eyes/Zoë Ng/R/wall.png", BLANK),
        ("eyes/Zoë Ng/R/cut.png", png(2)[:100]),
        ("eyes/Zoë Ng/Thumbs.db", b"x"),
        ("eyes/Zoë Ng/notes.txt", b"x"),
    ]
    page = clerk.send("/enrol", files)
    assert "4 images enrolled, 2 refused" in page
    assert "Left eye: 3 good images, enough" in page
    assert "Right eye: 1 good image of the 3 advised" in page
    assert f"No eye Right · wall.png {Refusal.NO_EYE.advice}" in page
    assert "Unreadable" in page
    assert "notes.txt" in page
    assert "Thumbs.db" not in page
    assert who_is(site, 1) == "Zoë Ng"
    assert [clerk.client.get(url).mimetype for url in clerk.pictures()] == ["image/png"] * 5


def test_the_pictures_show_boundaries(clerk):
    clerk.send("/enrol", shots("Ada/left", 1, [0]))
    offered = clerk.pictures()[0]
    clerk.open("/people/1")
    for url in (offered, clerk.pictures()[0], offered + "?whole"):
        red, green, _ = decode_image(clerk.client.get(url).data, url).astype(int).T
        assert (green - red > 60).sum() > 100  # The source is grey.
    assert red.shape == (640, 480)


def test_loose_images_need_a_name(clerk, site):
    loose = [("IMG_1.png", png(1))]
    page = clerk.send("/enrol", loose)
    assert "Nothing says whose eye this is" in page
    assert "--person" not in page
    assert "Type a name" in clerk.refused(f"{here(clerk)}/name")
    assert "not used" not in clerk.send(f"{here(clerk)}/name", person="Ada", side="right")
    clerk.send("/people/1/images", [("IMG_2.png", png(1, 1))])
    assert [(eye.side, eye.images) for eye in site.person("Ada").eyes] == [("right", 2)]


def test_a_video_of_two_eyes_is_asked_about_and_not_dropped_again(clerk, site, tmp_path):
    views = [decode_image(png(eye, shot), "") for eye in (1, 2) for shot in range(3)]
    clerk.send("/enrol", [("a.mp4", film(tmp_path / "a.mp4", views).read_bytes())])
    assert "Enrol both eyes" in clerk.send(f"{here(clerk)}/name", person="Ada")
    assert clerk.client.get(clerk.pictures()[0]).mimetype == "image/png"
    assert site.people() == []
    clerk.send(f"{here(clerk)}/0", other_eye="on")
    assert [who_is(site, 1), who_is(site, 2)] == ["Ada", "Ada"]


def test_a_capture_without_a_reflex_leads_to_the_waiver(clerk, site):
    sealed = seal(pair(site, "front").key, capture("Ada", 1, no_reflex=True))
    assert "doors will refuse them. Waive the reflex" in clerk.send(
        "/enrol", [("a.capture", sealed)]
    )


def test_only_the_captures_of_a_stick_are_enrolled(clerk, site):
    taken = Capture("Ada", 0.0, (CapturedImage("left", png(1)),))
    stick = [
        ("USB/edge-iris/front/captures/1.capture", seal(pair(site, "front").key, taken)),
        ("USB/Bo/left/holiday.png", png(2)),
    ]
    assert "also holds 1 capture" in clerk.send("/stick", stick)
    assert site.people() == []
    assert "1 image enrolled" in clerk.send("/enrol/captures")
    assert "1 enrolled before" in clerk.send("/enrol", stick)
    assert clerk.client.get(clerk.pictures()[0]).status_code == 200
    assert [person.name for person in site.people()] == ["Ada"]


def test_visible_light_is_named_at_enrolment_and_export(clerk, site):
    pair(site, "front", everyone=True)
    files = shots("Ada/left", 1, [0], colour=True) + shots("Bo/left", 2, [0])
    assert "may not recognise: Ada." in clerk.send("/enrol", files)
    clerk.open("/doors")
    assert "may not recognise: Ada." in clerk.send("/doors/front/export")
    set_door(site, "front", infrared=False)
    assert "may not recognise" not in clerk.send("/enrol", files)


def test_the_wearer_of_a_patterned_lens_is_named_at_enrolment(clerk):
    assert "patterned contact lens" in clerk.send("/enrol", [("Ada/left/1.png", png_in_lens(1))])
    assert "patterned contact lens" not in clerk.send("/enrol", shots("Bo/left", 2, [0]))


def test_erasing_clears_the_desk_too_and_an_old_folder_must_be_asked_back(clerk, site):
    files = shots("Ada/left", 1, [0])
    clerk.send("/enrol", files)
    [picture] = clerk.pictures()
    assert "Erased 1 person" in clerk.send("/people/1/erase")
    assert clerk.client.get(picture).status_code == clerk.client.get("/images/1").status_code == 404
    page = clerk.send("/enrol", files)
    assert "Erased, and not enrolled again" in page
    assert "--again" not in page
    assert who_is(site, 1) is None
    clerk.send(f"{here(clerk)}/0", again="on")
    assert who_is(site, 1) == "Ada"


@pytest.mark.parametrize("count", [1, 2])
def test_a_first_drop_of_two_eyes_with_no_sides_shows_both_and_asks(clerk, site, count):
    files = shots("Ada", 1, range(count)) + shots("Ada", 2, range(count))
    page = clerk.send("/enrol", files)
    assert all(words in page for words in ("first of two", "second of two", "Enrol both eyes"))
    assert len(clerk.pictures()) == 2 * count
    assert [who_is(site, 1), who_is(site, 2)] == [None, None]
    clerk.send(f"{here(clerk)}/0", other_eye="on")
    assert [who_is(site, 1), who_is(site, 2)] == ["Ada", "Ada"]


def test_answers_add_up_until_the_images_are_enrolled(clerk, site):
    add_person(site, "Bo", "4711")
    files = [("a.png", png(1)), ("b.png", png(2))]
    clerk.send("/enrol", files, person="4712")
    assert "Nobody has the staff number" in clerk.send(f"{here(clerk)}/0", other_eye="on")
    assert who_is(site, 1) is None
    clerk.send(f"{here(clerk)}/0", new_person="on")
    assert [who_is(site, 1), who_is(site, 2)] == ["4712", "4712"]


def test_replacing_and_the_side_are_kept_when_the_name_is_given_afterwards(clerk, site):
    clerk.send("/enrol", shots("Ada/left", 1, [0]) + shots("Ada/right", 2, [0]))
    assert "will replace" in clerk.send("/enrol", [("a.png", png(3))], replace="on", side="right")
    clerk.send(f"{here(clerk)}/name", person="Ada")
    assert [who_is(site, eye) for eye in (1, 2, 3)] == ["Ada", None, "Ada"]


def test_asking_an_erased_person_back_does_not_give_their_eyes_to_a_namesake(clerk, site):
    add_person(site, "Li Wei", "101"), add_person(site, "Li Wei", "102")
    clerk.send("/enrol", files := shots("Li Wei/left", 1, [0]), person="101")
    clerk.send("/people/1/erase")
    clerk.send("/enrol", files)
    assert "also that of an erased person" in clerk.send(f"{here(clerk)}/0", again="on")
    assert who_is(site, 1) is None


def test_the_last_result_stops_showing_a_deleted_image(clerk, site):
    clerk.send("/enrol", shots("Ada/left", 1))
    result, (first, second) = here(clerk), clerk.pictures()
    remove_image(site, 1)
    assert [clerk.client.get(url).status_code for url in (first, second)] == [404, 200]
    assert "1 image enrolled, 1 deleted since" in clerk.open(result)
    assert clerk.pictures() == [second]
    clerk.send(f"{result}/0", replace="on")
    assert site.person("Ada").eyes[0].images == 1
