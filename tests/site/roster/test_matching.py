import pytest

from edge_iris.site.doors.pairing import pair
from edge_iris.site.people import editing
from edge_iris.site.roster.export import export_roster
from edge_iris.site.roster.questions import RosterError
from tests.site.roster.importing import take
from tests.site.samples import enrol, rules_at

NAMESAKES = "Employee ID,Name,Doors\n007,Ann Lee,front\n8,Ann Lee,lab"


@pytest.fixture(autouse=True)
def ann(site):
    pair(site, "front")
    pair(site, "lab")
    enrol(site, **{"Ann Lee": 1})


def test_namesakes_keep_their_own_doors(site):
    editing.set_staff_number(site, "Ann Lee", "7")
    take(site, NAMESAKES)
    assert (list(rules_at(site, "front")), list(rules_at(site, "lab"))) == (["Ann Lee"], [])
    assert [list(person.own_rules) for person in site.people()] == [["front"], ["lab"]]
    assert take(site, NAMESAKES).changes == take(site, export_roster(site)).changes == []
    with pytest.raises(RosterError, match=r"could be Ann Lee \(7\) or Ann Lee \(8\)"):
        take(site, "Name,Status\nAnn Lee,revoked")


def test_which_namesake_has_the_enrolled_eyes_is_not_guessed(site):
    with pytest.raises(RosterError, match="could both be Ann Lee"):
        take(site, NAMESAKES)


def test_a_staff_number_carries_a_new_name_but_not_a_strangers(site):
    take(site, "Name,Staff no.\nAnn Lee,7")
    take(site, "Name,Staff no.\nAnn Berg,7")
    assert take(site, "Name,Staff no.\nAnn Lee,7").changes == []
    assert [person.name for person in site.people()] == ["Ann Berg"]
    with pytest.raises(RosterError, match='7 belongs to "Ann Berg", not to "Bo Ek"'):
        take(site, "Name,Staff no.,Doors\nBo Ek,7,lab")


def test_a_former_name_adds_nobody(site):
    editing.rename(site, "Ann Lee", "Ann Berg")
    with pytest.raises(RosterError, match='"Ann Lee" is now called "Ann Berg"'):
        take(site, "Name,Status\nAnn Lee,Terminated")


@pytest.mark.parametrize("number", ["01001", "1,001", "1.001", "1 001", "1001.0", "1,001.00"])
def test_a_staff_number_that_a_spreadsheet_has_formatted_still_finds_its_person(site, number):
    take(site, "Name,Staff number\nAda Ng,1001")
    take(site, f"Name;Staff number;Status\nAda Ng;{number};Terminated")
    assert [(p.staff_number, p.status) for p in site.named("Ada Ng")] == [("1001", "revoked")]


def test_a_rounded_staff_number_is_refused(site):
    with pytest.raises(RosterError, match="rounded"):
        take(site, "Name,Staff number\nAda Ng,1.23457E+11")
