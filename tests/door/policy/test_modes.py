"""Lockdown, open hours, holidays, the fire input, bolts and the second factor, case by case."""

from datetime import date

import pytest
from msgspec.structs import replace

from edge_iris.door.config import OpenHoursConfig, SecondFactorConfig
from edge_iris.door.hardware.pins import Input
from edge_iris.door.ipc.messages import Lost
from edge_iris.door.ipc.requests import LockRequest, UnlockRequest
from edge_iris.door.policy.state import Lockdown
from edge_iris.door.policy.vocabulary import BundleChanged, CalendarChanged, SaveLockTime, SetLock
from edge_iris.protocol.rules import Calendar, Person, Rules, Schedule, WeeklySpan
from tests.door.policy.played import ADA, CONFIG, MONDAY_NOON, OFFICE, Played

HOUR = 3600
MONDAY, TUESDAY = date(2026, 1, 5), date(2026, 1, 6)
AT_DOOR, FROM_SITE = Lockdown(at_door=True, by="sam"), Lockdown(from_site=True)
BOLT = replace(CONFIG, lock=replace(CONFIG.lock, bolt=True))
TWO_FACTORS = replace(CONFIG, second_factor=SecondFactorConfig(enabled=True))


def with_hours(weekly="Mon-Fri 08:00-18:00", first_person=True, config=CONFIG, hour=12):
    config = replace(config, open_hours=OpenHoursConfig(weekly, first_person))
    return Played(config, unix=MONDAY_NOON + (hour - 12) * HOUR)


def at(door, hour):
    """Moves both clocks to so many hours after Monday's start, and says if the door is unlocked."""
    before, door.unix = door.unix, MONDAY_NOON + (hour - 12) * HOUR
    door.wait(door.unix - before)
    return door.unlocked


def reasons(door, *kinds):
    return [report.reason for report in door.reports(*kinds)]


def test_lockdown_locks_at_once_and_refuses_all_but_the_exit_button():
    door = Played()
    door.then(UnlockRequest(600, "sam"))
    assert SetLock(False) in door.then(AT_DOOR)
    door.sees(ADA)
    door.wait_for_scan()
    door.fails("blurred")
    door.press(Input.KEYPAD)
    door.then(UnlockRequest(None, "sam"))
    assert not door.unlocked
    assert reasons(door, "denied") == ["lockdown"] * 3 + ["lockdown: administrator sam"]
    door.press(Input.EXIT_BUTTON)
    assert door.unlocked


def test_each_lockdown_is_logged_and_lifted_apart():
    door = Played(lockdown=FROM_SITE)
    door.then(Lockdown(True, True, "sam"))
    door.then(AT_DOOR)
    door.press(Input.KEYPAD)
    assert not door.unlocked
    door.then(Lockdown())
    door.press(Input.KEYPAD)
    assert door.unlocked
    assert reasons(door, "lockdown") == ["from the site", "at the door, by sam"]
    assert reasons(door, "lockdown lifted") == ["from the site", "at the door"]


def test_open_hours_wait_for_the_first_person_each_day():
    door = with_hours(hour=7)
    door.sees(ADA)
    assert [at(door, hour) for hour in (7.9, 8, 17.9, 18, 24 + 9)] == [0, 1, 1, 0, 0]
    door.press(Input.EXIT_BUTTON)
    door.then(UnlockRequest(None, "sam"))
    assert not at(door, 24 + 10)
    door.press(Input.KEYPAD)
    assert at(door, 24 + 11)
    assert "open hours ended" in reasons(door, "locked")


def test_a_door_that_stands_open_raises_no_alarm_until_its_hours_are_over():
    door = with_hours(first_person=False)
    door.switch(Input.DOOR_CONTACT, True)
    at(door, 18)
    door.wait(29)
    assert not door.reports("alarm")
    door.wait(1)
    assert reasons(door, "alarm") == ["held open"]


@pytest.mark.parametrize(
    "event",
    [
        FROM_SITE,
        CalendarChanged(None),
        CalendarChanged(Calendar("UTC", (MONDAY,))),
        CalendarChanged(Calendar("Asia/Tokyo")),
        LockRequest("sam"),
    ],
)
def test_what_ends_open_hours(event):
    door = with_hours(first_person=False)
    assert door.unlocked
    door.then(event)
    assert not at(door, 13)


def test_open_hours_end_with_the_clocks_trust_and_come_again_the_day_after_a_lock():
    door = with_hours(first_person=False)
    door.then(LockRequest("sam"))
    assert at(door, 24 + 8)
    door.unix = None
    door.wait(0.02)
    assert not door.unlocked


def test_a_lock_counts_from_when_it_was_given_though_the_clock_was_not_trusted():
    for trusted_again, stands_open in ((13, False), (24 + 9, True)):
        door = with_hours(first_person=False)
        door.unix = None
        door.then(LockRequest("sam"))
        door.unix = MONDAY_NOON
        assert at(door, trusted_again) is stands_open
        assert SaveLockTime(MONDAY_NOON) in door.actions


def holding(door, serial):
    door.then(BundleChanged(serial))
    door.then(CalendarChanged(Calendar(), serial))
    return door


def test_open_hours_outlast_a_new_bundle_only_while_a_scanner_is_there_to_read_it():
    door = holding(with_hours(first_person=False), 1)
    door.then(BundleChanged(2))
    assert door.unlocked
    door.then(Lost("camera", "unplugged"))
    assert not door.unlocked
    door.then(CalendarChanged(Calendar(), 2))
    assert door.unlocked


def test_an_iris_judged_by_a_bundle_that_is_no_longer_in_force_opens_nothing():
    door = holding(Played(), 1)
    door.then(BundleChanged(2))
    door.sees(ADA)
    assert (door.unlocked, door.reports("denied"), door.door.scan) == (False, [], 2)
    door.then(BundleChanged(None))
    door.sees(ADA)
    assert (door.unlocked, reasons(door, "denied")) == (False, ["no usable bundle"])


def test_the_keypad_does_not_complete_an_iris_from_before_a_new_bundle():
    door = holding(Played(TWO_FACTORS), 1)
    door.sees(ADA)
    holding(door, 2).press(Input.KEYPAD)
    assert not door.unlocked
    holding(door, 3).sees(ADA)  # The keypad's closing names nobody, so it still counts.
    assert door.unlocked


def test_after_a_lockdown_open_hours_wait_for_a_person_again():
    door = with_hours()
    door.sees(ADA)
    door.then(FROM_SITE)
    door.then(Lockdown())
    assert not at(door, 13)


def test_open_hours_that_cross_midnight_keep_the_evenings_first_person():
    door = with_hours("Mon 22:00-02:00", hour=21)
    door.sees(ADA)
    assert [at(door, hour) for hour in (23, 25, 26)] == [True, True, False]


NIGHTS = Person(
    "cy", Rules("UTC", (Schedule(hours=tuple(WeeklySpan(d, 1320, 360) for d in (0, 1))),))
)


@pytest.mark.parametrize(
    ("person", "hour", "admitted"),
    [
        (NIGHTS, 23.9, True),
        (NIGHTS, 24, False),
        (NIGHTS, 47.9, False),
        (NIGHTS, 48, True),
        (ADA, 36, True),
        (Person("di", Rules("UTC", (Schedule(last_day=TUESDAY),))), 36, True),
    ],
)
def test_a_holiday_runs_from_midnight_to_midnight_and_only_for_weekly_hours(person, hour, admitted):
    door = Played(unix=MONDAY_NOON + (hour - 12) * HOUR)
    door.then(CalendarChanged(Calendar("UTC", (TUESDAY,))))
    door.sees(person)
    assert door.unlocked == admitted
    assert reasons(door, "denied") == ([] if admitted else ["holiday"])


@pytest.mark.parametrize("state", [{}, {"lockdown": AT_DOOR}, {"config_broken": True}])
def test_the_fire_input_releases_for_as_long_as_it_is_active(state):
    door = Played(inputs={Input.FIRE: True}, **state)
    door.then(LockRequest("sam"))
    door.switch(Input.DOOR_CONTACT, True)
    door.wait(3600)
    assert door.unlocked
    assert reasons(door, "alarm") == ["fire"]
    door.switch(Input.FIRE, False)
    assert (door.unlocked, door.sounding) == (False, False)


def opened_bolt():
    door = Played(BOLT)
    door.sees(ADA)
    door.switch(Input.DOOR_CONTACT, True)
    door.wait(20)
    assert door.unlocked
    return door


@pytest.mark.parametrize(
    ("happens", "reason", "alarms"),
    [
        (lambda door: door.switch(Input.DOOR_CONTACT, False), "door was shut", []),
        (lambda door: door.wait(10), "held open", ["held open"]),
        (lambda door: door.then(AT_DOOR), "lockdown", []),
    ],
)
def test_what_throws_a_bolt(happens, reason, alarms):
    door = opened_bolt()
    happens(door)
    assert reasons(door, "locked") == ["start", reason]
    assert reasons(door, "alarm") == alarms


def test_a_bolt_is_not_thrown_by_a_flickering_contact_nor_kept_back_by_an_unopened_door():
    door = Played(BOLT)
    door.sees(ADA)
    for is_open in (True, False, True):
        door.wait(0.05)
        door.switch(Input.DOOR_CONTACT, is_open)
    door.wait(9)
    assert reasons(door, "locked") == ["start"]
    door.switch(Input.DOOR_CONTACT, False)
    door.sees(ADA)
    door.wait(5.01)
    assert reasons(door, "locked") == ["start", "door was shut", "time is up"]


def test_fire_keeps_a_bolt_back_and_a_lockdown_throws_it_afterwards():
    door = opened_bolt()
    door.switch(Input.FIRE, True)
    door.then(AT_DOOR)
    door.wait(100)
    assert door.unlocked
    door.switch(Input.FIRE, False)
    assert not door.unlocked


def test_a_bolt_waits_for_the_door_when_a_hold_or_open_hours_end():
    held, open_ = Played(BOLT), with_hours(first_person=False, config=BOLT)
    held.then(UnlockRequest(600, "sam"))
    for door in (held, open_):
        for is_open in (True, False, True):
            door.switch(Input.DOOR_CONTACT, is_open)
            door.wait(100)
        door.unix = None
        door.wait(400)
        assert door.unlocked
        door.switch(Input.DOOR_CONTACT, False)
        assert reasons(door, "locked") == ["start", "door was shut"]


@pytest.mark.parametrize("iris_first", [True, False])
@pytest.mark.parametrize(("between", "granted"), [(9.9, True), (10, False)])
def test_two_factors_in_either_order_within_their_time(iris_first, between, granted):
    door = Played(TWO_FACTORS)
    factors = [lambda: door.sees(ADA), lambda: door.press(Input.KEYPAD)]
    factors[not iris_first]()
    assert not door.unlocked
    door.wait(between)
    factors[iris_first]()
    assert door.unlocked == granted
    door.wait(10)
    alone = {("iris without the keypad", ADA), ("keypad without an iris", None)}
    assert {(r.reason, r.person) for r in door.reports("denied")} == (set() if granted else alone)


def test_one_closing_serves_one_entry_even_if_the_relay_stays_closed():
    door = Played(TWO_FACTORS)
    door.switch(Input.KEYPAD, True)
    door.sees(ADA)
    door.wait(5.1)
    door.sees(ADA)
    assert not door.unlocked


def test_the_keypad_does_not_make_up_for_a_persons_rules():
    door = Played(TWO_FACTORS, unix=MONDAY_NOON + 6 * HOUR - 1)
    door.sees(OFFICE)
    door.unix += 2
    door.press(Input.KEYPAD)
    assert reasons(door, "denied", "unlocked") == ["outside allowed hours"]


def test_a_factor_given_before_a_lockdown_is_void_after_it():
    door = Played(TWO_FACTORS)
    door.sees(ADA)
    door.then(AT_DOOR)
    door.then(Lockdown())
    door.press(Input.KEYPAD)
    assert not door.unlocked


@pytest.mark.parametrize(
    ("weekly", "locked_at", "later", "open_again"),
    [
        ("daily 08:00-13:00; Mon 08:00-18:00", 12, 14, False),
        ("Mon 08:00-13:00, 12:30-15:00, 15:00-18:00", 12, 16, False),
        ("Sun 22:00-06:00; Mon 05:00-12:00", 5.5, 7, False),
        ("Mon 22:00-06:00; Tue 05:00-12:00", 24 + 5.5, 24 + 7, False),
        ("Mon 08:00-13:00, 14:00-18:00", 12, 15, True),
    ],
)
def test_a_lock_holds_until_open_hours_begin_anew(weekly, locked_at, later, open_again):
    door = with_hours(weekly, first_person=False, hour=locked_at)
    assert door.unlocked
    door.then(LockRequest("sam"))
    assert at(door, later) == open_again
