import io
import json
import zipfile

import pytest
from msgspec.structs import replace

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.card_number import Card
from edge_iris.site.doors.card_numbers import missing_cards, set_card
from edge_iris.site.doors.pairing import pair
from edge_iris.site.history import history
from edge_iris.site.people.editing import add_person, rename, revoke
from edge_iris.site.upkeep.privacy import erase, export_person
from tests.site.samples import enrol

CARD = Card(12, 3456)


def test_a_number_is_one_persons_even_if_they_are_revoked(site, other_program):
    ann, bob = add_person(site, "Ann"), add_person(site, "Bob")
    set_card(site, ann.id, CARD)
    revoke(site, rename(site, ann.id, "Anna").id)
    with pytest.raises(EdgeIrisError, match="Anna already has the card number 12:3456"):
        set_card(other_program, bob.id, CARD)
    set_card(site, ann.id, None)
    assert set_card(other_program, bob.id, CARD).card == set_card(site, bob.id, CARD).card == CARD


def test_it_is_handed_over_with_their_data_and_erased_with_them(site):
    ann = set_card(site, add_person(site, "Ann").id, CARD)
    with zipfile.ZipFile(io.BytesIO(export_person(site, ann.id))) as held:
        assert json.loads(held.read("person.json"))["card"] == "12:3456"
    erase(site, [ann.id])
    assert site.card_holder(CARD) is None
    assert not any("3456" in change.text for change in history(site)[0])


def test_those_without_one_are_named_where_the_door_may_be_a_reader(site):
    def door_reports(driver):
        site.save_door(replace(site.door("front"), config=f'[lock]\ndriver = "{driver}"'))

    enrol(site, ann=1, bob=2)
    pair(site, "front", everyone=True)
    assert missing_cards(site, "front") is None
    set_card(site, "ann", CARD)
    assert missing_cards(site, "front").endswith("no card number: bob.")
    door_reports("gpio")
    assert missing_cards(site, "front") is None
    door_reports("panel")
    set_card(site, "ann", None)
    assert missing_cards(site, "front").endswith("no card number: ann, bob.")
