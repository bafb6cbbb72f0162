from datetime import date, timedelta

import pytest

from edge_iris.errors import EdgeIrisError
from edge_iris.site.doors.pairing import pair
from edge_iris.site.history import history
from edge_iris.site.people import editing
from edge_iris.site.records import PersonStatus
from edge_iris.site.site import AmbiguousNameError, NotFoundError
from edge_iris.site.upkeep.privacy import erase
from tests.site.samples import enrol, rules_at, who_is


def test_people_without_staff_numbers_never_share_a_name(site):
    editing.add_person(site, "Alice")
    editing.add_person(site, "Bob")
    with pytest.raises(EdgeIrisError, match="already has"):
        editing.add_person(site, "ALICE ")
    with pytest.raises(EdgeIrisError, match="already has"):
        editing.rename(site, "Bob", "alice")
    assert editing.rename(site, "bob", "BOB").name == "BOB"


def test_namesakes_are_told_apart_by_staff_number_label_or_id(site):
    first = editing.add_person(site, "Ann Lee", "007")
    assert site.label(first) == "Ann Lee"
    second = editing.add_person(site, "ann lee", "B-8")
    assert [site.label(first), site.label(second)] == ["Ann Lee (007)", "ann lee (B-8)"]
    with pytest.raises(AmbiguousNameError, match=r'"Ann Lee \(007\)" or "ann lee \(B-8\)"'):
        editing.revoke(site, "Ann Lee")
    assert site.person("7") == site.person("Ann Lee (007)") == first
    assert site.person("b-8") == site.person(f"id:{second.id}") == second
    assert site.find_person("Bob (007)") is None


def test_a_name_that_is_another_persons_staff_number_is_ambiguous(site):
    folder, bob = editing.add_person(site, "12"), editing.add_person(site, "Bob", "12")
    with pytest.raises(AmbiguousNameError):
        site.person("12")
    assert [site.person(site.label(each)) for each in (folder, bob)] == [folder, bob]


def test_no_step_leaves_namesakes_without_staff_numbers_of_their_own(site):
    for name, number in (("Ann", "1"), ("Ann", "2"), ("Bob", None)):
        editing.add_person(site, name, number)
    for step in (
        lambda: editing.add_person(site, "Ann"),
        lambda: editing.add_person(site, "Bob", "3"),
        lambda: editing.add_person(site, "Cy", "01"),
        lambda: editing.rename(site, "Bob", "Ann"),
        lambda: editing.set_staff_number(site, "1", None),
        lambda: editing.set_staff_number(site, "Bob", "2"),
    ):
        with pytest.raises(EdgeIrisError, match="already has"):
            step()
    editing.set_staff_number(site, "Bob", "3")
    assert site.label(editing.rename(site, "Bob", "Ann")) == "Ann (3)"


def test_an_erased_person_is_known_by_staff_number_and_their_namesake_is_not(site):
    erase(site, [editing.add_person(site, "Ann", "1").id])
    editing.add_person(site, "Ann", "2")
    with pytest.raises(EdgeIrisError, match="was erased"):
        editing.add_person(site, "Ann", "1")


def test_a_mistyped_name_gets_a_suggestion(site):
    editing.add_person(site, "Alice")
    with pytest.raises(NotFoundError, match='Did you mean "Alice"'):
        editing.revoke(site, "Alise")


def test_suspension_ends_with_resume_and_revocation_only_with_reinstate(site):
    enrol(site, alice=1)
    editing.suspend(site, "alice")
    assert who_is(site, 1) is None
    editing.resume(site, "alice")
    assert who_is(site, 1) == "alice"
    editing.revoke(site, "alice")
    for softer in (editing.suspend, editing.resume):
        with pytest.raises(EdgeIrisError, match="is revoked"):
            softer(site, "alice")
    assert who_is(site, 1) is None
    editing.reinstate(site, "alice")
    assert who_is(site, 1) == "alice"


def test_withdrawn_consent_keeps_someone_out_until_they_consent_anew(site):
    editing.add_person(site, "alice")
    today = date.today()
    with pytest.raises(EdgeIrisError, match="future"):
        editing.record_consent(site, "alice", today + timedelta(2))
    assert editing.record_consent(site, "alice", date(2020, 1, 2)).consent_on == date(2020, 1, 2)
    assert editing.withdraw_consent(site, "alice").status == PersonStatus.REVOKED
    with pytest.raises(EdgeIrisError, match="withdrew"):
        editing.record_consent(site, "alice", date(2020, 1, 2))
    with pytest.raises(EdgeIrisError, match="withdrew"):
        editing.reinstate(site, "alice")
    assert editing.record_consent(site, "alice", date.today()).status == PersonStatus.REVOKED
    assert editing.reinstate(site, "alice").status == PersonStatus.ACTIVE


def test_the_history_has_each_change_once_under_todays_name(site):
    editing.add_person(site, "alice")
    editing.revoke(site, "alice")
    editing.revoke(site, "alice")
    editing.rename(site, "alice", "Alice Smith")
    changes, total = history(site, person="Alice Smith", limit=2, offset=1)
    assert [(c.person, c.text) for c in changes] == [
        ("Alice Smith", "revoked"),
        ("Alice Smith", "added"),
    ]
    assert (total, history(site)[1]) == (3, 4)


@pytest.mark.parametrize("reinstated", [False, True])
def test_recording_and_then_clearing_a_consent_leaves_the_withdrawal(site, reinstated):
    enrol(site, alice=1)
    pair(site, "front", everyone=True)
    editing.withdraw_consent(site, "alice")
    editing.record_consent(site, "alice", date.today())
    with pytest.raises(EdgeIrisError, match="withdrew consent"):
        editing.record_consent(site, "alice", date.today() - timedelta(1))
    if reinstated:
        editing.reinstate(site, "alice")
    assert editing.record_consent(site, "alice", None).consent_withdrawn_on == date.today()
    with pytest.raises(EdgeIrisError, match="withdrew consent"):
        editing.reinstate(site, "alice")
    assert rules_at(site, "front") == {}
