"""New pictures under a name like a leaver's are asked about, and other newcomers are not."""

import pytest

from edge_iris.enrollment.enrol import enrol_files
from edge_iris.errors import Step
from edge_iris.site.people.editing import add_person, rename, revoke, suspend
from edge_iris.site.upkeep.privacy import erase
from tests.site.samples import enrol, opened_for, png, shots

pytestmark = pytest.mark.usefixtures("key")

ALIKE = ["Lee, Anna", "anna_lee", "AnnaLee", "Ánna Lée", "Ana Lee", "Anna Lea", "Anna M. Lee"]
ALIKE += ["A. Lee", "Anna", "Anna Lee (2)", "Anna Lee - Copy"]


def erased(site, name):
    erase(site, [name])


@pytest.mark.parametrize("leave", [revoke, suspend, erased])
def test_a_leavers_other_eye_makes_no_new_person_under_an_old_or_similar_name(site, leave):
    enrol(site, **{"Anna Lee": 1})
    rename(site, "Anna Lee", "Anna Berg")
    leave(site, "Anna Berg")
    for name in ["Anna Lee", "Berg Anna", *ALIKE]:
        [outcome] = enrol_files(site, shots(f"{name}/right", 2, [0])).people
        assert outcome.steps & {Step.NEW_PERSON, Step.ENROL_AGAIN}, name
    assert opened_for(site, 1, 2) == [None, None]
    enrol_files(site, shots("Ana Lee/right", 2, [0]), new_person=True)
    enrol_files(site, shots("Ana Lee/right", 2, [1]))
    assert opened_for(site, 1, 2) == [None, "Ana Lee"]


@pytest.mark.parametrize(
    ("leaver", "newcomer"),
    [
        ("Anna Lee", "Adam Lee"),
        ("Anna Lee", "Anna Berg"),
        ("Person 12", "Person 13"),
        ("Al", "Ali"),
    ],
)
def test_another_name_is_enrolled_without_a_question(site, leaver, newcomer):
    revoke(site, add_person(site, leaver).id)
    enrol(site, **{newcomer: 2})
    assert opened_for(site, 2) == [newcomer]


def test_again_brings_back_nobody_from_a_folder_of_several_similar_names(site):
    erase(site, [add_person(site, name).id for name in ("Anna Lee", "Carl Berg")])
    enrol_files(site, shots("Lee Anna/left", 1) + shots("Berg Carl/left", 2), again=True)
    assert opened_for(site, 1, 2) == [None, None]


@pytest.mark.parametrize("options", [{}, {"again": True}, {"person": "Li Wei"}, {"replace": True}])
def test_an_erased_persons_eyes_do_not_go_onto_a_namesake(site, options):
    add_person(site, "Li Wei", "101"), add_person(site, "Li Wei", "102")
    enrol_files(site, shots("Li Wei/left", 1, [0]), person="101")
    erase(site, ["101"])
    for files in (shots("Li Wei/left", 1), shots("Li Wei/right", 2)):
        assert not enrol_files(site, files, **options).any_enrolled
    enrol_files(site, shots("Li Wei/left", 3, [0]), person="102")
    assert enrol_files(site, shots("Li Wei/left", 3, [1])).any_enrolled
    assert not enrol_files(site, shots("Li Wei/left", 2), **options).any_enrolled
    assert opened_for(site, 1, 2, 3) == [None, None, "Li Wei"]


def test_someone_who_was_asked_back_is_not_their_own_namesake(site):
    erase(site, [add_person(site, "Anna Lee").id])
    add_person(site, "Anna Lee", again=True)
    enrol(site, **{"Anna Lee": 1})
    assert opened_for(site, 1) == ["Anna Lee"]


@pytest.mark.parametrize("typed", ["4712", "E04712", "#4711", "Ada (4712)"])
def test_an_unknown_staff_number_becomes_no_person_unasked(site, typed):
    add_person(site, "Ada", "4711")
    files = [("a.png", png(1))]
    assert enrol_files(site, files, person=typed).people[0].steps == {Step.NEW_PERSON}
    assert enrol(site, **{typed: 1}).people[0].steps == {Step.NEW_PERSON}
    assert opened_for(site, 1) == [None]
    enrol_files(site, files, person=typed, new_person=True)
    assert opened_for(site, 1) == [typed]


def test_a_site_may_name_its_people_by_numbers(site):
    enrol_files(site, [("a.png", png(1))], person="001")
    enrol_files(site, [("a.png", png(2))], person="002")
    enrol(site, **{"003": 3})
    assert opened_for(site, 1, 2, 3) == ["001", "002", "003"]
