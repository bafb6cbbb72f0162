"""Lockdowns and holidays from the site, judged by a door that has taken the bundle."""

from datetime import UTC, date, datetime

import pytest

from edge_iris.door.exchange.installed import open_installed, signed_header
from edge_iris.door.lockdown import read_lockdown
from edge_iris.door.policy.vocabulary import CalendarChanged
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.card_number import Card
from edge_iris.protocol.hours import parse_hours
from edge_iris.protocol.rules import Schedule
from edge_iris.site.access import closures
from edge_iris.site.access.own_rules import allow, disallow
from edge_iris.site.changes.saving import changing
from edge_iris.site.changes.wording import sentences
from edge_iris.site.doors.card_numbers import set_card
from edge_iris.site.doors.pairing import pair, remove_door
from edge_iris.site.records import Holiday
from tests.door.policy.played import Played
from tests.site.doors.doorside import Doorside, standing
from tests.site.samples import at_the_door, enrol

DAY = date(2099, 12, 25)


@pytest.fixture
def front(site, tmp_path):
    """Ann has weekly hours there, and Bob has none."""
    enrol(site, ann=1, bob=2)
    front = Doorside(tmp_path / "front", pair(site, "front", time_zone="Asia/Tokyo").key)
    allow(site, "ann", "front", Schedule(hours=parse_hours("Mon-Sun 00:00-23:00")))
    allow(site, "bob", "front")
    front.update(site)
    return front


def let_in(front, at):
    bundle, passed = open_installed(front.config), set()
    lockdown = read_lockdown(front.config, signed_header(front.config))
    for person in bundle.owners:
        door = Played(lockdown=lockdown, unix=at.timestamp())
        door.then(CalendarChanged(bundle.terms.calendar))
        door.sees(person)
        passed |= {person.name} if door.unlocked else set()
    return passed


def names(shifts):
    return {shift.name for shift in shifts}


def test_a_lockdown_is_everybodys_loss_and_a_warning_until_the_door_has_it(site, front):
    noon = datetime(2099, 12, 25, 3, tzinfo=UTC)
    with changing(site) as effect:
        closures.set_lockdown(site, [], True)
    assert (names(effect.losses), effect.may_still_admit) == ({"ann", "bob"}, ["front"])
    assert standing(site)[1] == let_in(front, noon) == {"ann", "bob"}
    front.update(site)
    assert standing(site)[1] == let_in(front, noon) == set()
    with changing(site) as effect:
        closures.set_lockdown(site, ["FRONT"], False)
    front.update(site)
    assert names(effect.gains) == let_in(front, noon) == {"ann", "bob"}


def test_the_whole_sites_lockdown_covers_later_doors_and_is_lifted_door_by_door(site):
    pair(site, "front")
    closures.set_lockdown(site, [], True)
    pair(site, "back")
    assert closures.doors_in_lockdown(site) == ["back", "front"]
    assert closures.set_lockdown(site, ["front"], False) == ["front"]
    assert closures.set_lockdown(site, ["front"], False) == []
    with pytest.raises(EdgeIrisError, match="no door"):
        closures.set_lockdown(site, ["back", "cellar"], False)
    assert closures.doors_in_lockdown(site) == ["back"]
    closures.set_lockdown(site, [], False)
    assert closures.doors_in_lockdown(site) == []


def test_a_holiday_shuts_out_weekly_hours_from_midnight_at_the_door(site, front):
    with changing(site) as effect:
        closures.add_holiday(site, DAY)
    assert names(effect.losses) == standing(site)[1] == {"ann"}
    front.update(site)
    tokyo_midnight = {day: datetime(2099, 12, day - 1, 15, tzinfo=UTC) for day in (24, 25, 26)}
    assert let_in(front, tokyo_midnight[25]) == {"bob"}
    assert let_in(front, tokyo_midnight[24]) == let_in(front, tokyo_midnight[26]) == {"ann", "bob"}
    with changing(site) as effect:
        closures.remove_days(site, DAY)
    assert names(effect.gains) == {"ann"}


def day(number):
    return DAY.replace(day=number)


def test_holidays_keep_their_own_names_and_ranges(site):
    assert closures.add_holiday(site, day(24), day(26), "Christmas") == 3
    assert closures.add_holiday(site, day(26), day(30), "Stocktaking") == 4
    assert closures.add_holiday(site, day(24), day(26)) == 0
    assert closures.remove_holiday(site, closures.find_holiday(site, "stocktaking")) == 4
    assert site.settings.holidays == (day(24), day(25), day(26))
    assert closures.remove_days(site, day(25)) == 1
    assert site.settings.holiday_list == tuple(
        Holiday(day(number), day(number), "Christmas") for number in (24, 26)
    )
    with pytest.raises(EdgeIrisError, match="could be"):
        closures.find_holiday(site, "Christmas")
    assert closures.find_holiday(site, "Christmas", day(26)).first == day(26)


def test_a_second_name_for_the_same_days_is_a_second_holiday(site):
    for name in "", "christmas", "Christmas", "Stocktaking":
        closures.add_holiday(site, day(24), name=name)
    assert [each.name for each in site.settings.holiday_list] == ["Christmas", "Stocktaking"]
    assert closures.remove_holiday(site, closures.find_holiday(site, "Stocktaking")) == 0
    assert site.settings.holidays == (day(24),)


def test_a_slip_in_a_holidays_dates_is_refused(site):
    with pytest.raises(EdgeIrisError, match="before the first"):
        closures.add_holiday(site, day(2), day(1))
    with pytest.raises(EdgeIrisError, match="Check the years"):
        closures.add_holiday(site, DAY, DAY.replace(year=2199))


def test_a_card_number_reaches_the_door_and_one_taken_away_is_a_warning(site, front):
    set_card(site, "ann", Card(12, 3456))
    front.update(site)
    assert [person.card for person in open_installed(front.config).owners] == [Card(12, 3456), None]
    set_card(site, "ann", None)
    set_card(site, "bob", Card(12, 3456))
    assert standing(site)[1] == {"ann"}


def test_a_door_that_was_excepted_and_removed_is_locked_down_when_paired_again(site):
    pair(site, "side")
    closures.set_lockdown(site, [], True)
    closures.set_lockdown(site, ["side"], False)
    remove_door(site, "side")
    pair(site, "side")
    assert at_the_door(site, "side").terms.lockdown


def test_holidays_do_not_cut_what_is_said_of_a_change_into_pieces(site):
    def said(change, *schedule):
        with changing(site) as effect:
            change(site, "cy", "side", *schedule)
        return sentences(site, effect.gains, "gain") + sentences(site, effect.losses, "lose")

    enrol(site, cy=3)
    pair(site, "side")
    for month in range(1, 13):
        closures.add_holiday(site, date(2071, month, 10))
    weekdays = Schedule(hours=parse_hours("Mon-Fri"))
    assert said(allow, weekdays) == ['cy gains "side" Mon-Fri 00:00-24:00.']
    assert said(disallow) == ['cy loses "side" Mon-Fri 00:00-24:00.']
    assert said(allow) == ['cy gains "side" at any time.']
    assert said(allow, weekdays) == ['cy loses "side" Sat-Sun 00:00-24:00 and on holidays.']
