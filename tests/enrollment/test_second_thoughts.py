"""What was removed, withdrawn or erased stays out, and a door keeps what is still undecided."""

import pytest

from edge_iris.enrollment.enrol import discard, enrol_files
from edge_iris.protocol.sealing import capture_id, seal
from edge_iris.site.access.own_rules import set_reflex_waived
from edge_iris.site.gallery.derive import remove_image
from edge_iris.site.gallery.eyes import images_of
from edge_iris.site.people.editing import withdraw_consent
from edge_iris.site.upkeep.privacy import erase
from tests.site.samples import at_the_door, capture, enrol, opened_for, shots

pytestmark = pytest.mark.usefixtures("key")


def sealed(key, name, eye, **more):
    return f"stick/{name}.capture", seal(key, capture(name, eye, **more))


def test_nothing_is_stored_after_a_withdrawal_under_any_name(site, key):
    enrol(site, alice=1)
    withdraw_consent(site, "alice")
    enrol_files(site, shots("alice/left", 1, [1]))
    enrol_files(site, shots("alice/right", 2), other_eye=True)
    enrol_files(site, shots("alice/left", 3), replace=True)
    enrol_files(site, [sealed(key, "alice", 2)], person="alicia")
    assert [len(images_of(site, person.id)) for person in site.people()] == [1]


def test_again_brings_back_one_person_and_never_a_whole_stick(site, key):
    stick = [sealed(key, "alice", 1), sealed(key, "bob", 2)]
    enrol_files(site, stick)
    erase(site, ["alice", "bob"])
    enrol_files(site, stick, again=True)
    assert opened_for(site, 1, 2) == [None, None]
    enrol_files(site, stick[:1], again=True)
    enrol_files(site, stick)
    assert opened_for(site, 1, 2) == ["alice", None]


def test_an_erased_persons_capture_and_removed_files_enrol_under_no_name(site, key):
    never_read = sealed(key, "alice", 2)
    enrol_files(site, shots("alice/left", 1))
    remove_image(site, images_of(site, "alice")[0].record.id)
    erase(site, ["alice"])
    enrol_files(site, [never_read], person="carol")
    enrol_files(site, [("a.png", shots("", 1)[0][1])], person="carol")
    assert opened_for(site, 1, 2) == [None, None]


def test_reading_a_stick_again_brings_back_no_removed_image(site, key):
    stick = [sealed(key, "alice", 1)]
    enrol_files(site, stick)
    for left in (1, 0):
        remove_image(site, images_of(site, "alice")[0].record.id)
        enrol_files(site, stick)
        assert len(images_of(site, "alice")) == left
    assert opened_for(site, 1) == [None]


def test_a_door_is_told_to_delete_a_capture_only_once_it_is_settled(site, key):
    enrol(site, alice=1)
    stick = [sealed(key, "bob", 2), sealed(key, "alice", 3)]
    ids = [capture_id(data) for _, data in stick]
    assert at_the_door(site, "front").dealt_with == set()
    doubtful = enrol_files(site, stick).people[1]
    assert at_the_door(site, "front").dealt_with == {ids[0]}
    discard(site, [doubtful.submission])
    enrol_files(site, stick, replace=True)
    assert at_the_door(site, "front").dealt_with == set(ids)
    assert opened_for(site, 1, 2, 3) == ["alice", "bob", None]


def test_a_capture_without_a_reflex_asks_for_the_waiver_and_never_grants_it(site, key):
    stick = [sealed(key, "alice", 1, no_reflex=True), sealed(key, "bob", 2)]
    assert [each.needs_waiver for each in enrol_files(site, stick).people] == [True, False]
    assert not any(person.reflex_waived for person in at_the_door(site, "front").owners)
    set_reflex_waived(site, "alice", True)
    assert not enrol_files(site, stick).people[0].needs_waiver
    assert [person.reflex_waived for person in at_the_door(site, "front").owners] == [True, False]
