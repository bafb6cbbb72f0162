from datetime import UTC, date, datetime

import pytest

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.hours import parse_hours
from edge_iris.protocol.rules import Rules, Schedule
from edge_iris.site.access import groups, own_rules
from edge_iris.site.doors.pairing import pair, remove_door, set_door
from edge_iris.site.people.editing import revoke
from tests.site.samples import enrol, rules_at

DAYS = Schedule(hours=parse_hours("Mon-Fri 08:00-18:00"))
NIGHTS = Schedule(hours=parse_hours("22:00-06:00"))


@pytest.fixture(autouse=True)
def two_people_and_a_door(site):
    enrol(site, alice=1, bob=2)
    pair(site, "front", time_zone="Asia/Tokyo")


def schedules(site, door="front"):
    return {name: rules.schedules for name, rules in rules_at(site, door).items()}


def in_group(site, name, group, schedule):
    groups.join_group(site, name, groups.add_group(site, group).name)
    groups.allow_group(site, group, "front", schedule)


def test_a_door_admits_only_those_allowed_through_it_with_their_rules(site):
    pair(site, "back")
    assert rules_at(site, "front") == {}
    own_rules.allow(site, "alice", "FRONT", DAYS)
    assert rules_at(site, "front") == {"alice": Rules("Asia/Tokyo", (DAYS,))}
    assert rules_at(site, "back") == {}


def test_everyone_includes_later_people_but_never_the_revoked(site):
    set_door(site, "front", everyone=True)
    enrol(site, carol=3)
    revoke(site, "bob")
    own_rules.allow(site, "bob", "front")
    assert list(schedules(site)) == ["alice", "carol"]


def test_the_narrowest_rule_decides_and_groups_add_up(site):
    set_door(site, "front", everyone=True)
    in_group(site, "alice", "day", DAYS)
    in_group(site, "alice", "night", NIGHTS)
    assert schedules(site) == {"alice": (DAYS, NIGHTS), "bob": (Schedule(),)}
    ending = Schedule(last_day=date(2030, 1, 1))
    own_rules.allow(site, "alice", "front", ending)
    assert schedules(site)["alice"] == (ending,)
    own_rules.lift_limits(site, "alice", "front")
    assert schedules(site)["alice"] == (DAYS, NIGHTS)


def test_disallow_holds_against_groups_and_everyone(site):
    set_door(site, "front", everyone=True)
    in_group(site, "alice", "day", DAYS)
    own_rules.allow(site, "alice", "front")
    for name in ("alice", "bob"):
        own_rules.disallow(site, name, "front")
    assert schedules(site) == {}
    own_rules.allow(site, "bob", "front")
    assert list(schedules(site)) == ["bob"]


@pytest.mark.parametrize(
    "take_away",
    [
        lambda site: groups.leave_group(site, "alice", "DAY"),
        lambda site: groups.remove_group(site, "day"),
        lambda site: groups.disallow_group(site, "day", "front"),
    ],
)
def test_access_through_a_group_ends_with_it(site, take_away):
    in_group(site, "alice", "day", DAYS)
    take_away(site)
    assert schedules(site) == {}


def test_a_persons_dates_bound_every_rule(site):
    in_group(site, "alice", "summer", Schedule(date(2030, 6, 1), date(2030, 8, 31)))
    own_rules.set_validity(site, "alice", date(2030, 1, 1), date(2030, 7, 15))
    assert schedules(site)["alice"] == (Schedule(date(2030, 6, 1), date(2030, 7, 15)),)
    own_rules.set_validity(site, "alice", None, date(2030, 3, 1))
    rules = rules_at(site, "front")["alice"]
    assert all(
        rules.denial(datetime(2030, month, 1, tzinfo=UTC).timestamp()) for month in range(1, 13)
    )


def test_dates_in_the_wrong_order_are_refused(site):
    with pytest.raises(EdgeIrisError, match="before it begins"):
        own_rules.allow(site, "alice", "front", Schedule(date(2030, 2, 1), date(2030, 1, 1)))


def test_a_new_door_inherits_nothing_from_a_removed_one_of_its_name(site):
    in_group(site, "alice", "day", DAYS)
    own_rules.allow(site, "bob", "front")
    old = site.door_key("front")
    remove_door(site, "front")
    assert pair(site, "front").key != old
    assert schedules(site) == {}
