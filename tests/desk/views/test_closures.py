import time
from datetime import date

from edge_iris.door import audit
from edge_iris.door.events import Event
from edge_iris.protocol.card_number import Card
from edge_iris.site.access import closures
from edge_iris.site.doors.pairing import pair
from edge_iris.site.doors.stick import read_folder
from tests.site.doors.doorside import Doorside
from tests.site.samples import enrol


def test_lockdown_and_holidays_are_set_and_taken_back(site, clerk):
    enrol(site, ann=1)
    pair(site, "front", everyone=True)
    clerk.open("/closures")
    assert 'ann loses "front"' in clerk.send("/closures/lockdown", door="front")
    assert closures.doors_in_lockdown(site) == ["front"]
    assert "Lockdown not confirmed: front" in clerk.open("/")
    clerk.open("/closures")
    assert 'ann gains "front"' in clerk.send(clerk.action("/closures/lift"))
    days = {"from": "2099-12-24", "until": "2099-12-26", "name": "Christmas"}
    assert "It adds 3 days" in clerk.send("/closures/holidays", **days)
    assert site.settings.holidays == tuple(date(2099, 12, day) for day in (24, 25, 26))
    assert "Christmas" in clerk.open("/closures")
    assert "No holidays" in clerk.send(clerk.action("/closures/holidays/remove"), **days)


def test_what_is_set_at_a_door_shows_once_it_is_collected(site, clerk, tmp_path):
    front = Doorside(tmp_path / "front", pair(site, "front").key)
    config = 'lock = {driver = "gpio", bolt = true}\nopen_hours.weekly = "Mon 08:00-18:00"'
    for kind, shown in (("lockdown", "Lockdown "), ("lockdown lifted", "")):
        event = Event(kind, 0, None, "at the door, by sam", None, time.time(), True)
        audit.append(front.config.log_file, [event], 100)
        read_folder(site, front.plug(config=config))
        assert f"Normal {shown}Open Mon 08:00-18:00, bolt" in clerk.open("/closures")


def test_a_card_number_is_set_refused_and_cleared(site, clerk):
    enrol(site, ann=1, bob=2)
    ann, bob = (f"/people/{site.person(name).id}" for name in ("ann", "bob"))
    clerk.open(ann)
    clerk.send(clerk.action(f"{ann}/card"), card="12:3456")
    assert site.person("ann").card == Card(12, 3456)
    assert "ann already has" in clerk.refused(f"{bob}/card", card="12:3456")
    clerk.send(clerk.action(f"{ann}/card"), card="")
    assert site.person("ann").card is None
