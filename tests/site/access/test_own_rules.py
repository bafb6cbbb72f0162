"""Rules are changed as an administrator would, and the door says what came of it."""

import random
from datetime import date

import pytest

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.rules import Schedule
from edge_iris.site.access import closures, groups, own_rules, rule_summary
from edge_iris.site.access.rule_edits import (
    RuleEdit,
    edit_group_rule,
    edit_rule,
    edit_validity,
    save_rule_form,
)
from edge_iris.site.access.schedules import describe_own_rule
from edge_iris.site.changes.saving import changing
from edge_iris.site.doors.pairing import pair, set_door
from edge_iris.site.history import history
from edge_iris.site.people.editing import suspend
from tests.site.judge import admits, installed
from tests.site.samples import enrol

# 2091-06-04 is a Monday.
DAY, NIGHT, SUNDAY = "2091-06-04 12:00", "2091-06-04 23:00", "2091-06-10 12:00"
JULY_DAY, JULY_NIGHT, AUGUST_DAY = "2091-07-02 12:00", "2091-07-02 23:00", "2091-08-06 12:00"
MOMENTS = DAY, NIGHT, SUNDAY, JULY_DAY, JULY_NIGHT, AUGUST_DAY
DAYS, NIGHTS = "Mon-Fri 08:00-18:00", "22:00-06:00"


@pytest.fixture(autouse=True)
def ann_and_a_door(site):
    enrol(site, ann=1)
    pair(site, "front", time_zone="Asia/Tokyo")


def in_group(site, name, **limits):
    groups.join_group(site, "ann", groups.add_group(site, name).name)
    edit_group_rule(site, name, "front", RuleEdit(**limits))


def passes(site):
    return admits(site, "ann", *MOMENTS)


def test_a_bar_holds_against_rules_that_come_later(site):
    own_rules.disallow(site, "ann", "front")
    in_group(site, "staff")
    set_door(site, "front", everyone=True)
    assert passes(site) == []
    with changing(site) as effect:
        own_rules.clear_rule(site, "ann", "front")
    assert passes(site) == list(MOMENTS)
    assert [gain.name for gain in effect.gains] == ["ann"]


@pytest.mark.parametrize(
    "take_away",
    [
        lambda site: groups.leave_group(site, "ann", "days"),
        lambda site: groups.remove_group(site, "days"),
        lambda site: groups.disallow_group(site, "days", "front"),
    ],
)
def test_losing_a_limited_group_is_no_way_into_a_door_for_everyone(site, take_away):
    set_door(site, "front", everyone=True)
    in_group(site, "days", hours=DAYS)
    take_away(site)
    assert passes(site) == []
    [caveat] = rule_summary.after_clearing(site, site.person("ann"), "front")
    assert caveat.remedy.step == "Lift the limits"
    own_rules.lift_limits(site, "ann", "front")
    assert passes(site) == list(MOMENTS)


def test_the_limits_of_a_dropped_rule_bound_a_wider_group(site):
    in_group(site, "staff")
    edit_rule(site, "ann", "front", RuleEdit(last="2091-06-30", hours=DAYS))
    own_rules.clear_rule(site, "ann", "front")
    assert passes(site) == [DAY]


def test_a_period_keeps_its_times_of_day(site):
    edit_rule(site, "ann", "front", RuleEdit("2091-06-30 09:30", "2091-06-30 15:00"))
    moments = [f"2091-06-30 {time}" for time in ("09:29", "09:30", "14:59", "15:00")]
    assert admits(site, "ann", *moments) == moments[1:3]
    edit_validity(site, "ann", RuleEdit(last="2091-06-30 2:59pm"))
    assert admits(site, "ann", *moments) == moments[1:2]


def test_a_bar_lies_over_an_own_rule(site):
    in_group(site, "staff")
    edit_rule(site, "ann", "front", RuleEdit(last="2091-06-30", hours=DAYS))
    ann = own_rules.disallow(site, "ann", "front")
    assert passes(site) == []
    assert "stays under the bar: Mon-Fri 08:00-18:00" in rule_summary.passage(site, ann, "front")
    groups.leave_group(site, "ann", "staff")
    own_rules.lift_bar(site, "ann", "front")
    assert passes(site) == [DAY]
    own_rules.disallow(site, "ann", "front")
    own_rules.drop_rule(site, "ann", "front")
    own_rules.lift_bar(site, "ann", "front")
    assert passes(site) == []


@pytest.mark.parametrize("in_staff", [False, True])
def test_clearing_drops_the_rule_under_a_bar_and_keeps_its_limits(site, in_staff):
    set_door(site, "front", everyone=True)
    if in_staff:
        in_group(site, "staff")
    edit_rule(site, "ann", "front", RuleEdit(last="2091-06-30", hours=DAYS))
    own_rules.disallow(site, "ann", "front")
    assert not own_rules.clear_rule(site, "ann", "front").barred
    assert passes(site) == [DAY] * in_staff


@pytest.mark.parametrize("lost_by", [None, own_rules.clear_rule, own_rules.disallow, "leaving"])
def test_a_later_rule_is_no_way_back_to_everyone(site, lost_by):
    set_door(site, "front", everyone=True)
    edit_rule(site, "ann", "front", RuleEdit(hours=DAYS))
    if lost_by == "leaving":
        in_group(site, "nights", hours=NIGHTS)
        groups.leave_group(site, "ann", "nights")
    elif lost_by:
        lost_by(site, "ann", "front")
    rule = edit_rule(site, "ann", "front", RuleEdit(afresh=True)).own_rules["front"]
    assert passes(site) == list(MOMENTS)
    assert ("without this rule" in describe_own_rule(rule)) == bool(lost_by)
    own_rules.clear_rule(site, "ann", "front")
    assert passes(site) == ([] if lost_by else list(MOMENTS))


def test_moving_between_limited_groups_is_not_blocked_by_what_leaving_left(site):
    set_door(site, "front", everyone=True)
    in_group(site, "days", hours=DAYS)
    groups.leave_group(site, "ann", "days")
    in_group(site, "nights", hours=NIGHTS)
    assert passes(site) == [NIGHT, JULY_NIGHT]


def test_equal_dates_are_two_limits_and_the_one_that_still_holds_is_named(site):
    edit_rule(site, "ann", "front", RuleEdit(last="2091-06-30", hours=DAYS))
    edit_validity(site, "ann", RuleEdit(last="2091-06-30"))
    ann = edit_validity(site, "ann", RuleEdit(last="2091-07-31"))
    assert passes(site) == [DAY]
    [caveat] = rule_summary.after_setting_dates(site, ann)
    assert "still ends with 2091-06-30" in caveat.text
    edit_rule(site, "ann", "front", RuleEdit(last="2091-07-31"))
    assert passes(site) == [DAY, JULY_DAY]


@pytest.mark.parametrize("rule", [RuleEdit(), RuleEdit("2091-06-04", "2091-06-04")])
@pytest.mark.parametrize(
    ("first", "last", "admitted"),
    [
        ("2091-07-02", "2091-07-02", [JULY_DAY, JULY_NIGHT]),
        ("2091-06-04", "2091-06-10", [DAY, NIGHT, SUNDAY]),
    ],
)
def test_a_visit_changed_on_the_doors_row_moves_or_is_refused(site, rule, first, last, admitted):
    edit_rule(site, "ann", "front", rule)
    edit_validity(site, "ann", RuleEdit("2091-06-04", "2091-06-04"))
    with pytest.raises(EdgeIrisError, match="valid only from 2091-06-04 until 2091-06-04"):
        save_rule_form(site, "ann", "front", RuleEdit(first, last, ""))
    assert passes(site) == [DAY, NIGHT]
    save_rule_form(site, "ann", "front", RuleEdit(first, last, ""), at_every_door=True)
    assert passes(site) == admitted


def test_nobody_is_said_to_pass_whom_the_door_refuses(site):
    def said():
        return rule_summary.passage(site, site.person("ann"), "front")

    edit_rule(site, "ann", "front", RuleEdit("2091-06-04", "2091-06-04", DAYS))
    assert said().startswith('ann may pass "front"')
    closures.add_holiday(site, date(2091, 6, 4))
    assert passes(site) == []
    assert said().startswith("ann has hours only on holidays")
    edit_rule(site, "ann", "front", RuleEdit(hours="always"))
    assert passes(site) == [DAY, NIGHT]
    assert said().startswith('ann may pass "front"')
    suspend(site, "ann")
    assert said().startswith('ann is suspended, so may not pass "front"')


def test_extending_one_door_opens_no_other_and_says_what_still_refuses(site):
    pair(site, "back", everyone=True)
    edit_validity(site, "ann", RuleEdit(last="2091-06-30"))
    edit_rule(site, "ann", "front", RuleEdit(last="2091-06-30"))
    ann = edit_rule(site, "ann", "front", RuleEdit(last="2091-07-31"))
    assert admits(site, "ann", JULY_DAY, door="back") == []
    [caveat] = rule_summary.after_allowing(site, ann, "front")
    assert "valid only until 2091-06-30" in caveat.text


@pytest.mark.parametrize(
    "shorten",
    [
        lambda site: edit_rule(site, "ann", "front", RuleEdit(last="2091-06-30")),
        lambda site: save_rule_form(
            site, "ann", "front", RuleEdit("", "2091-06-30", f"{NIGHTS}; {DAYS}")
        ),
    ],
)
def test_a_new_last_day_keeps_each_groups_hours_and_ends_with_the_groups(site, shorten):
    in_group(site, "days", hours=DAYS)
    in_group(site, "nights", hours=NIGHTS)
    shorten(site)
    assert passes(site) == [DAY, NIGHT]
    groups.leave_group(site, "ann", "nights")
    assert passes(site) == [DAY]
    groups.leave_group(site, "ann", "days")
    assert passes(site) == []


def test_a_last_day_beyond_the_groups_ends_with_the_group_too(site):
    in_group(site, "days", hours=DAYS, last="2091-06-30")
    edit_rule(site, "ann", "front", RuleEdit(last="2091-07-31"))
    assert passes(site) == [DAY, JULY_DAY]
    groups.leave_group(site, "ann", "days")
    assert passes(site) == []


def test_a_form_that_is_saved_as_it_came_makes_no_rule(site):
    in_group(site, "days", hours=DAYS)
    assert save_rule_form(site, "ann", "front", RuleEdit("", "", DAYS)).own_rules == {}


def test_a_group_is_not_made_by_joining_it(site):
    groups.add_group(site, "Cleaners")
    with pytest.raises(EdgeIrisError, match='Did you mean "Cleaners"'):
        groups.join_group(site, "ann", "Claeners")


def test_a_waiver_reaches_the_door_for_that_person_alone(site):
    enrol(site, bob=2)
    set_door(site, "front", everyone=True)
    with changing(site) as effect:
        own_rules.set_reflex_waived(site, "ann", True)
    assert [(gain.name, gain.what) for gain in effect.gains] == [("ann", "reflex waiver")]
    waived = {person.name: person.reflex_waived for person in installed(site, "front").owners}
    assert waived == {"ann": True, "bob": False}
    assert history(site, person="ann")[0][0].text == "pupil's reflex waived"


def test_no_removal_ever_widens_access(site):
    chance = random.Random(1)

    def limits():
        last = chance.choice([None, None, "none", "2091-06-30", "2091-07-31"])
        return RuleEdit(last=last, hours=chance.choice([None, None, "always", DAYS, NIGHTS]))

    def group():
        return groups.add_group(site, chance.choice("ab")).name

    additions = [
        lambda: groups.join_group(site, "ann", group()),
        lambda: edit_group_rule(site, group(), "front", limits()),
        lambda: edit_rule(site, "ann", "front", RuleEdit(last=limits().last or "none")),
        lambda: own_rules.allow(site, "ann", "front", limits().of(Schedule())),
        lambda: own_rules.lift_limits(site, "ann", "front"),
        lambda: set_door(site, "front", everyone=chance.random() < 0.8),
    ]
    removals = [
        lambda: groups.leave_group(site, "ann", group()),
        lambda: groups.remove_group(site, group()),
        lambda: groups.disallow_group(site, group(), "front"),
        lambda: own_rules.clear_rule(site, "ann", "front"),
    ]
    narrowed = 0
    for _ in range(60):
        with site.transaction():
            for add in chance.choices(additions, k=4):
                add()
        before = set(passes(site))
        with changing(site) as effect:
            chance.choice(removals)()
        after = set(passes(site))
        assert after <= before
        assert not effect.gains
        assert effect.losses or after == before
        narrowed += after < before
    assert narrowed > 5


def test_a_rule_changed_within_the_persons_dates_leaves_those_alone(site):
    edit_validity(site, "ann", RuleEdit(last="2091-12-31"))
    edit_rule(site, "ann", "front", RuleEdit(last="2091-06-30"))
    ann = save_rule_form(site, "ann", "front", RuleEdit("", "2091-07-31", ""), at_every_door=True)
    assert (ann.last_day, passes(site)) == (date(2091, 12, 31), list(MOMENTS[:-1]))
