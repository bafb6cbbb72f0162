import pytest

from edge_iris.protocol.card_number import Card
from edge_iris.site.doors.card_numbers import set_card
from edge_iris.site.roster.export import export_roster
from edge_iris.site.roster.questions import RosterError
from tests.site.roster.importing import take


def cards(site):
    return {person.name: person.card for person in site.people()}


@pytest.mark.parametrize(
    "text",
    [
        "Name,Card\nAda,12:3456\nBo,0:7\nCy,",
        "Name;Facility code;Card No.\nAda;12;03456\nBo;0;7\nCy;12;",
    ],
)
def test_a_card_is_read_from_one_column_or_two_and_survives_an_export(site, text):
    take(site, text)
    expected = {"Ada": Card(12, 3456), "Bo": Card(0, 7), "Cy": None}
    assert cards(site) == expected
    assert take(site, export_roster(site).decode()).changes == []
    assert cards(site) == expected


def test_two_people_swap_cards_in_one_import(site):
    take(site, "Name,Card\nAda,1:1\nBo,1:2")
    take(site, "Name,Card\nAda,1:2\nBo,1:1")
    assert cards(site) == {"Ada": Card(1, 2), "Bo": Card(1, 1)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Name,Card\nBo,1:1", "Row 2: Ada already has the card number 1:1"),
        ("Name,Card\nBo,1:2\nCy,1:2", "Row 3: Bo already has"),
        ("Name,Card\nBo,256:2", "does not fit"),
        ("Name,Card\nBo,69:36:00", "has made a time"),
        ("Name,Facility,Card\nBo,2,1:2", "not of the facility code 2"),
    ],
)
def test_a_card_that_cannot_be_given_refuses_the_roster(site, text, cause):
    take(site, "Name,Card\nAda,1:1")
    with pytest.raises(RosterError, match=cause):
        take(site, text)
    assert cards(site) == {"Ada": Card(1, 1)}


def test_an_old_export_does_not_bring_back_a_card_that_was_taken_away(site):
    take(site, "Name,Card\nAda,1:1")
    old = export_roster(site).decode()
    set_card(site, "Ada", None)
    take(site, old)
    assert cards(site) == {"Ada": None}


def test_card_numbers_of_another_system_are_named_as_unused(site):
    take(site, "Name,Card\nAda,1:1")
    assert take(site, "Name,Card number\nAda,A-88112233").notes == [
        "Columns that are not used: Card number."
    ]
    assert cards(site) == {"Ada": Card(1, 1)}
