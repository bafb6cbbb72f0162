from datetime import date

from edge_iris.bundle.card import Card
from edge_iris.site import closures
from edge_iris.site.doors import pair
from tests.site.samples import enrol


def test_lockdown_and_holidays_are_set_and_taken_back(site, clerk):
    enrol(site, ann=1)
    pair(site, "front", everyone=True)
    clerk.open("/closures")
    assert 'ann loses "front"' in clerk.send("/closures/lockdown", door="front")
    assert closures.doors_in_lockdown(site) == ["front"]
    assert 'ann gains "front"' in clerk.send(clerk.action("/closures/lift"))
    days = {"from": "2099-12-24", "until": "2099-12-26"}
    assert "Added 3 holidays" in clerk.send("/closures/holidays", **days)
    assert closures.holiday_ranges(site) == [(date(2099, 12, 24), date(2099, 12, 26))]
    assert "No holidays" in clerk.send(clerk.action("/closures/holidays/remove"), **days)


def test_a_card_number_is_set_refused_and_cleared(site, clerk):
    enrol(site, ann=1, bob=2)
    ann, bob = (f"/people/{site.person(name).id}" for name in ("ann", "bob"))
    clerk.open(ann)
    clerk.send(clerk.action(f"{ann}/card"), card="12:3456")
    assert site.person("ann").card == Card(12, 3456)
    assert "ann already has" in clerk.refused(f"{bob}/card", card="12:3456")
    clerk.send(clerk.action(f"{ann}/card"), card="")
    assert site.person("ann").card is None
