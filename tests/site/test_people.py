from datetime import date, timedelta

import pytest

from edge_iris.errors import EdgeIrisError
from edge_iris.site import people
from edge_iris.site.groups import join_group
from edge_iris.site.history import history
from edge_iris.site.records import PersonStatus
from edge_iris.site.site import NotFoundError
from tests.site.samples import enrol, who_is


def test_search_ignores_case_accents_and_word_order(site):
    for name in ("Zoë Adams", "José García", "李明", "adam"):
        people.add_person(site, name)
    join_group(site, "李明", "Cleaners")
    people.revoke(site, "adam")

    def found(*text, **filters):
        return [person.name for person in people.search_people(site, *text, **filters)]

    assert found() == ["adam", "José García", "Zoë Adams", "李明"]
    assert found("GARCIA jose") == ["José García"]
    assert found("明") == found("clean") == found(group="cleaners") == ["李明"]
    assert found("adam", status=PersonStatus.ACTIVE) == ["Zoë Adams"]
    assert found("%") == []


def test_two_people_never_share_a_name(site):
    people.add_person(site, "Alice")
    people.add_person(site, "Bob")
    with pytest.raises(EdgeIrisError, match="already has"):
        people.add_person(site, "ALICE ")
    with pytest.raises(EdgeIrisError, match="already has"):
        people.rename(site, "Bob", "alice")
    assert people.rename(site, "bob", "BOB").name == "BOB"


def test_a_mistyped_name_gets_a_suggestion(site):
    people.add_person(site, "Alice")
    with pytest.raises(NotFoundError, match='Did you mean "Alice"'):
        people.revoke(site, "Alise")


def test_suspension_ends_with_resume_and_revocation_only_with_reinstate(site):
    enrol(site, alice=1)
    people.suspend(site, "alice")
    assert who_is(site, 1) is None
    people.resume(site, "alice")
    assert who_is(site, 1) == "alice"
    people.revoke(site, "alice")
    for softer in (people.suspend, people.resume):
        with pytest.raises(EdgeIrisError, match="is revoked"):
            softer(site, "alice")
    assert who_is(site, 1) is None
    people.reinstate(site, "alice")
    assert who_is(site, 1) == "alice"


def test_withdrawn_consent_keeps_someone_out_until_they_consent_anew(site):
    people.add_person(site, "alice")
    today = date.today()
    with pytest.raises(EdgeIrisError, match="future"):
        people.record_consent(site, "alice", today + timedelta(2))
    assert people.record_consent(site, "alice", date(2020, 1, 2)).consent_on == date(2020, 1, 2)
    assert people.withdraw_consent(site, "alice").status == PersonStatus.REVOKED
    with pytest.raises(EdgeIrisError, match="withdrew"):
        people.record_consent(site, "alice", date(2020, 1, 2))
    with pytest.raises(EdgeIrisError, match="withdrew"):
        people.reinstate(site, "alice")
    assert people.record_consent(site, "alice", date.today()).status == PersonStatus.REVOKED
    assert people.reinstate(site, "alice").status == PersonStatus.ACTIVE


def test_the_history_has_each_change_once_under_todays_name(site):
    people.add_person(site, "alice")
    people.revoke(site, "alice")
    people.revoke(site, "alice")
    people.rename(site, "alice", "Alice Smith")
    changes, total = history(site, person="Alice Smith", limit=2, offset=1)
    assert [(c.person, c.text) for c in changes] == [
        ("Alice Smith", "revoked"),
        ("Alice Smith", "added"),
    ]
    assert (total, history(site)[1]) == (3, 4)
