import pytest

from edge_iris.enrollment import identity
from edge_iris.enrollment.enrol import enrol_files, enrol_paths
from edge_iris.enrollment.pictures import Verdict
from edge_iris.images import formats
from edge_iris.images.pictures import encode_png
from edge_iris.protocol.messages import Log, Receipt, SavedConfig
from edge_iris.protocol.sealing import seal
from edge_iris.protocol.stick import save_capture
from edge_iris.simulation.rooms import render_face, render_no_eye
from edge_iris.site.doors.pairing import pair, replace_key
from edge_iris.site.gallery.eyes import image_file, images_of
from edge_iris.site.people.editing import rename, revoke
from tests.site.samples import capture, enrol, png, refusals, shots, site_bytes, who_is, write_back


def eyes_of(site, name):
    return [(eye.side, eye.images) for eye in site.person(name).eyes]


def test_enrolled_eyes_are_recognised_and_their_files_kept(site):
    enrol_files(site, shots("alice/left", 1) + shots("alice/right", 2) + shots("bob/L", 3, [0]))
    assert [who_is(site, eye) for eye in (1, 2, 3, 4)] == ["alice", "alice", "bob", None]
    assert [image_file(site, image.record.id) for image in images_of(site, "bob")] == [png(3)]


def test_bad_images_cost_only_themselves_and_a_second_run_changes_no_byte(site):
    files = [
        ("eyes/alice/left/broken.png", png(1)[:100]),
        ("eyes/alice/left/room.png", encode_png(render_no_eye(1))),
        *shots("alice/left", 2, [0]),
        *shots("alice/left", 1),
    ]
    first = enrol_files(site, files)
    assert refusals(first) == {
        "alice/left/broken.png": "unreadable",
        "alice/left/room.png": "no eye",
        "alice/left/2-0.png": "does not match the other images of the left eye",
    }
    assert [who_is(site, 1), who_is(site, 2)] == ["alice", None]
    before = site_bytes(site)
    second = enrol_files(site, files)
    assert (second.count(Verdict.ALREADY), second.any_enrolled) == (2, True)
    assert refusals(second) == refusals(first)
    assert site_bytes(site) == before


def test_copies_of_a_file_are_stored_once_and_have_one_vote(site):
    copies = [(f"eyes/alice/left/copy{n}.png", png(2)) for n in range(3)]
    enrol_files(site, [*copies, *shots("alice/left", 1), ("eyes/alice/left/again.png", png(1))])
    assert eyes_of(site, "alice") == [("left", 2)]
    assert who_is(site, 1) == "alice"


def test_later_images_join_their_eye(site):
    enrol(site, alice=1)
    later = enrol_files(site, [("a.png", png(1, 1)), ("b.png", png(1, 2))], person="ALICE")
    assert eyes_of(site, "alice") == [("left", 3)]
    assert later.people[0].person.eyes[0].enough


@pytest.mark.parametrize("same_run", [True, False])
def test_an_eye_has_one_name(site, same_run):
    first, second = shots("alice/left", 1, [0]), shots("mallory/right", 1, [1])
    if not same_run:
        enrol_files(site, first)
    enrolment = enrol_files(site, first + second)
    assert refusals(enrolment) == {
        "mallory/right/1-1.png": 'already enrolled under another name: "alice"'
    }
    assert site.find_person("mallory") is None


def test_duplicates_are_found_among_the_people_of_one_run(site):
    files = [file for eye in range(1, 6) for file in shots(f"p{eye}/left", eye, [0])]
    files += [file for eye in range(1, 6) for file in shots(f"q{eye}/left", eye, [1])]
    reasons = refusals(enrol_files(site, files)).values()
    assert [reason.split('"')[1] for reason in reasons] == ["p1", "p2", "p3", "p4", "p5"]


def test_a_duplicate_stored_meanwhile_by_another_program_is_found(site, other_program):
    files = shots("alice/left", 1, [0]) + shots("mallory/left", 2, [1])
    enrolment = enrol_files(site, files, progress=lambda *_: enrol(other_program, bob=2))
    assert '"bob"' in refusals(enrolment)["mallory/left/2-1.png"]


def test_enrolling_never_undoes_a_revocation_even_under_another_name(site):
    enrol(site, alice=1)
    revoke(site, "alice")
    enrol_files(site, shots("alice/left", 1))
    enrolment = enrol_files(site, shots("alicia/left", 1, [2]) + shots("alicia/right", 2, [0]))
    assert ["who is revoked" in reason for reason in refusals(enrolment).values()] == [True, True]
    assert [who_is(site, 1), who_is(site, 2)] == [None, None]


def test_an_old_folder_follows_a_renamed_person_but_their_old_name_is_free(site):
    enrol(site, alice=1)
    rename(site, "alice", "Alice Smith")
    assert enrol(site, alice=1).people[0].name == "Alice Smith"
    enrol(site, alice=2)
    assert [who_is(site, 1), who_is(site, 2)] == ["Alice Smith", "alice"]


def test_an_interrupted_run_keeps_those_who_were_done(site):
    def interrupt(done, total):
        raise KeyboardInterrupt

    files = shots("alice/left", 1) + shots("bob/left", 2)
    with pytest.raises(KeyboardInterrupt):
        enrol_files(site, files, progress=interrupt)
    assert [person.name for person in site.people()] == ["alice"]
    assert enrol_files(site, files).count(Verdict.ENROLLED) == 2


def test_of_a_face_the_eye_that_the_folder_names_is_taken(site):
    face = encode_png(render_face(1, 2))
    enrol_files(site, [("eyes/alice/right/face.png", face), ("eyes/bob/left/face.png", face)])
    assert [who_is(site, 1), who_is(site, 2)] == ["bob", "alice"]


def test_visible_light_is_noticed(site):
    enrol_files(site, shots("alice/left", 1, [0], colour=True) + shots("bob/left", 2, [0]))
    assert [person.eyes[0].visible_light for person in site.people()] == [True, False]


@pytest.mark.parametrize("few_people", [30, 0], ids=["in this process", "in workers"])
def test_a_sticks_captures_are_enrolled_at_once_and_its_other_files_left_alone(
    site, tmp_path, monkeypatch, few_people
):
    monkeypatch.setattr("edge_iris.enrollment.enrol._FEW_PEOPLE", few_people)
    key, usb = pair(site, "front").key, tmp_path / "usb"
    taken = [capture("Zoë", 1, 2), capture("bob", 3, at=1), capture("bob", 4, 5, at=2)]
    sealed = [save_capture(tmp_path / "door", key, each) for each in taken]
    write_back(
        usb, key, receipt=Receipt(None, 0), log=Log(()), config=SavedConfig(""), captures=sealed
    )
    (usb / "holiday").mkdir()
    (usb / "holiday" / "eye.png").write_bytes(png(6))
    enrolment = enrol_paths(site, [usb])
    assert [who_is(site, eye) for eye in range(1, 7)] == ["Zoë", "Zoë", "bob", None, None, None]
    assert set(refusals(enrolment).values()) == {"does not match the eyes enrolled under this name"}
    assert enrolment.people[0].pictures[2].read() == png(2)


def test_a_capture_from_a_stolen_door_is_not_enrolled(site):
    stolen = pair(site, "front").key
    replace_key(site, "front")
    enrolment = enrol_files(site, [("x.capture", seal(stolen, capture("mallory", 1)))])
    assert "no longer has" in enrolment.skipped[0].reason
    assert not enrolment.any_enrolled


def test_input_past_the_limits_is_refused(site, tmp_path, monkeypatch):
    monkeypatch.setattr(identity, "MAX_PICTURES_A_PERSON", 1)
    assert set(refusals(enrol_files(site, shots("a/left", 1))).values()) == {
        "more than 1 images for one person"
    }
    monkeypatch.setattr(formats, "MAX_FILE_BYTES", 1000)
    (tmp_path / "big.png").write_bytes(png(1))
    [outcome] = enrol_paths(site, [tmp_path / "big.png"], person="a").people
    assert "larger than the limit" in outcome.pictures[0].objection.advice
