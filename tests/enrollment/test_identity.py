"""An eye opens the door for its owner alone, however its pictures come in."""

import numpy as np
import pytest

from edge_iris.enrollment.enrol import enrol_files
from edge_iris.errors import EdgeIrisError, Step
from edge_iris.images.pictures import decode_image, encode_png
from edge_iris.protocol.sealing import seal
from edge_iris.site.people.editing import add_person, revoke
from tests.site.samples import capture, enrol, opened_for, png, refusals, shots

pytestmark = pytest.mark.usefixtures("key")


def altered(files, change):
    return [(path, encode_png(change(decode_image(data, path)).copy())) for path, data in files]


@pytest.mark.parametrize("folder", ["alice/right", "alice"])
def test_a_later_eye_that_matches_nothing_is_enrolled_only_when_vouched_for(site, folder):
    enrol(site, alice=1)
    for files in (shots(folder, 2), shots(folder, 2) + shots("alice/left", 1)):
        assert enrol_files(site, files).people[0].steps == {Step.OTHER_EYE}
        assert opened_for(site, 1, 2) == ["alice", None]
    enrol_files(site, shots(folder, 2), other_eye=True)
    enrol_files(site, shots(folder, 3), other_eye=True)
    assert opened_for(site, 1, 2, 3) == ["alice", "alice", None]


@pytest.mark.parametrize("other_eye", [False, True])
def test_one_name_is_refused_for_several_peoples_folders_or_captures(site, key, other_eye):
    folders = shots("alice/left", 1) + shots("bob/right", 2)
    assert not enrol_files(site, folders, person="carol", other_eye=other_eye).any_enrolled
    taken = [capture("alice", left=1), capture("bob", right=2)]
    sealed = [(f"{each.name}.capture", seal(key, each)) for each in taken]
    with pytest.raises(EdgeIrisError, match="several people"):
        enrol_files(site, sealed, person="carol", other_eye=other_eye)
    enrol_files(site, [*shots("alice/left", 1), sealed[1]], person="carol")
    assert opened_for(site, 2) == [None]


def test_a_folder_with_someones_enrolled_eye_and_their_other_is_refused_whole(site):
    enrol(site, alice=1)
    files = shots("A. Smith/left", 1, [2]) + shots("A. Smith/right", 2)
    [outcome] = enrol_files(site, files).people
    assert (outcome.person, outcome.suggested_name) == (None, "alice")
    revoke(site, "alice")
    assert opened_for(site, 1, 2) == [None, None]


def test_a_name_with_an_invisible_character_is_the_same_person(site):
    enrol(site, alice=1)
    enrol_files(site, shots("ali\u200bce/left", 2))
    assert [person.name for person in site.people()] == ["alice"]
    assert opened_for(site, 1, 2) == ["alice", None]


def test_namesakes_eyes_go_by_staff_number_and_never_by_a_guess(site):
    add_person(site, "Li Wei", "101"), add_person(site, "Li Wei", "102")
    assert "could mean" in refusals(enrol(site, **{"Li Wei": 1}))["Li Wei/left/1-0.png"]
    enrol(site, **{"101": 1, "Li Wei (102)": 2})
    revoke(site, "101")
    assert opened_for(site, 1, 2) == [None, "Li Wei"]


@pytest.mark.parametrize("change", [np.fliplr, np.flipud, np.rot90, np.flip])
def test_mirrored_or_turned_copies_do_not_bring_a_revoked_person_back(site, change):
    enrol_files(site, shots("alice/left", 1))
    revoke(site, "alice")
    copies = altered(shots("mallory/left", 1, [2]), change)
    [reason] = refusals(enrol_files(site, copies)).values()
    # A picture on its side may fail the quality gate first.
    assert "mirrored or turned" in reason or change is np.rot90
    assert opened_for(site, decode_image(copies[0][1], "")) == [None]


def test_a_mirrored_copy_is_not_its_owners_other_eye(site):
    enrol_files(site, shots("alice/left", 1))
    copies = altered(shots("alice/right", 1, [2]), np.fliplr)
    [reason] = refusals(enrol_files(site, copies, other_eye=True)).values()
    assert "only when mirrored or turned" in reason


def test_an_eyes_images_can_always_be_replaced(site):
    enrol_files(site, shots("alice/left", 3, [0]) + shots("alice/right", 2))
    real = shots("alice/left", 1)
    assert enrol_files(site, real).people[0].steps == {Step.REPLACE_IMAGES}
    for _ in range(2):
        assert enrol_files(site, real, replace=True).any_enrolled
        assert opened_for(site, 1, 2, 3) == ["alice", "alice", None]
    enrol(site, carol=3)
    assert opened_for(site, 3) == ["carol"]


def test_replacing_never_takes_another_persons_eye(site):
    enrol(site, alice=1, bob=2)
    assert not enrol_files(site, shots("alice/left", 2, [1]), replace=True).any_enrolled
    assert opened_for(site, 1, 2) == ["alice", "bob"]


def test_a_wrong_side_is_called_that(site):
    enrol(site, alice=1)
    [outcome] = enrol_files(site, [("eyes/alice/right/a.png", png(1, 1))]).people
    assert "the same eye as the left images" in outcome.pictures[0].reason
    assert "wrong side" in outcome.objections[0].advice
