from edge_iris.protocol.hours import parse_hours
from edge_iris.protocol.rules import Schedule
from edge_iris.site.access import own_rules
from edge_iris.site.doors.pairing import pair
from edge_iris.site.people import editing
from tests.site.samples import enrol

SATURDAY = "at=2091-06-09T12:00"


def test_the_persons_and_the_doors_page_say_who_is_admitted_at_a_time(clerk, site):
    enrol(site, alice=1, bob=2)
    pair(site, "front", everyone=True)
    own_rules.allow(site, "alice", "front", Schedule(hours=parse_hours("Mon-Fri")))
    page = clerk.open(f"/people/1?door=front&{SATURDAY}")
    assert '"front" does not admit alice on Sat 2091-06-09' in page
    assert "Outside allowed hours" in page
    page = clerk.open(f"/doors/front?{SATURDAY}")
    assert ("alice" in page, "bob" in page) == (False, True)


def test_no_door_is_listed_for_someone_who_is_revoked_or_has_no_eye(clerk, site):
    enrol(site, ann=1)
    editing.add_person(site, "bob")
    pair(site, "gate", everyone=True)
    editing.revoke(site, "ann")
    assert "Not admitted Is revoked" in clerk.open("/people/1")
    assert "Not admitted Has no usable eye" in clerk.open("/people/2")
    assert "gate" not in clerk.open("/people").partition("Consent")[2]
