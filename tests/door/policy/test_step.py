from dataclasses import replace
from datetime import date

import pytest
from msgspec import structs

from edge_iris.door.config import AlarmConfig, AttemptsConfig
from edge_iris.door.cues import Cue
from edge_iris.door.hardware.pins import Input
from edge_iris.door.ipc.messages import Lost, Nobody, Ready, Recognised, Rejected
from edge_iris.door.ipc.requests import LockRequest, UnlockRequest
from edge_iris.door.policy.vocabulary import (
    ReportEvent,
    ScannerLent,
    SetAlarm,
    SetLock,
    Show,
)
from edge_iris.protocol.rules import Person, Rules, Schedule
from tests.door.policy.played import ADA, CONFIG, MONDAY_NOON, OFFICE, Played


def test_an_owner_gets_the_relay_time_and_no_more():
    door = Played()
    assert door.sees(ADA) == [
        SetLock(True),
        ReportEvent("unlocked", "recognised", ADA, True),
        Show(Cue.GRANTED),
    ]
    assert door.wait(5) == []
    assert door.wait(0.01)[:2] == [SetLock(False), ReportEvent("locked", "time is up")]


def test_a_start_locks_even_with_both_buttons_stuck():
    door = Played(inputs={Input.EXIT_BUTTON: True, Input.KEYPAD: True})
    assert door.actions[0] == SetLock(False)
    assert door.unlocked is False


@pytest.mark.parametrize(
    "give_up",
    [
        lambda door: door.wait(60),
        lambda door: [door.then(Lost("scanner", "killed")), door.then(Ready())],
        lambda door: door.then(ScannerLent()),
        lambda door: door.then(Nobody(door.door.scan)),
        lambda door: [door.switch(Input.EXIT_BUTTON, True), door.wait(6)],
    ],
)
def test_the_answer_to_a_scan_that_was_given_up_is_dropped(give_up):
    door = Played()
    scan = door.door.scan
    give_up(door)
    assert door.then(Recognised(scan, ADA)) == []


def test_a_starved_scanner_is_overdue_until_it_answers_in_time():
    door = Played()
    late = door.door.scan
    door.wait(15)
    door.then(Nobody(late))
    assert door.door.overdue
    door.then(Nobody(door.door.scan))
    assert not door.door.overdue


def test_a_verdict_is_late_even_if_no_tick_came_between():
    door = Played()
    door.now += 60
    door.sees(ADA)
    assert not door.unlocked


@pytest.mark.parametrize(
    ("person", "unix", "reason"),
    [
        (OFFICE, MONDAY_NOON, None),
        (OFFICE, MONDAY_NOON + 7 * 3600, "outside allowed hours"),
        (OFFICE, None, "clock is not trusted"),
        (ADA, None, None),
        (Person("cy", Rules("UTC", (Schedule(None, date(2026, 1, 4)),))), MONDAY_NOON, "expired"),
    ],
)
@pytest.mark.parametrize("paced", [True, False])
def test_rules_hold_paced_or_not(paced, person, unix, reason):
    door = Played(paced=paced)
    door.unix = unix
    door.sees(person)
    assert door.unlocked == (reason is None)
    for denial in door.reports("denied"):
        assert reason in denial.reason
        assert denial.person == person


def wait_after_failing(door, seconds):
    door.wait(seconds)
    door.fails()
    return door.wait_for_scan()


@pytest.mark.parametrize("seconds", [0, 1, 2.5, 6])
def test_failures_come_twelve_a_minute_at_most_and_keep_nobody_waiting_long(seconds):
    door = Played()
    waits = [wait_after_failing(door, seconds) for _ in range(20)]
    assert all(seconds + wait >= 5 and wait <= (4 if seconds else 5) for wait in waits)


@pytest.mark.parametrize(
    ("first", "longest", "slowed"), [(5, 30, [5, 10, 20, 30, 30]), (10, 4, [10] * 5)]
)
def test_a_config_may_slow_failures_further(first, longest, slowed):
    limits = AttemptsConfig(first_wait_seconds=first, longest_wait_seconds=longest)
    door = Played(structs.replace(CONFIG, attempts=limits))
    assert [wait_after_failing(door, 4) for _ in range(9)] == [1.5] * 4 + slowed


@pytest.mark.parametrize("forgive", [lambda door: door.sees(ADA), lambda door: door.wait(301)])
def test_a_grant_or_a_quiet_spell_ends_the_slowing(forgive):
    door = Played()
    for _ in range(6):
        door.fails()
        door.wait_for_scan()
    forgive(door)
    door.wait_for_scan()
    assert wait_after_failing(door, 4) == 1.5


def test_a_fake_of_the_wrong_size_gets_no_more_tries_for_being_called_too_close():
    door = Played()
    door.wait(3)
    door.then(Rejected(door.door.scan, "too close", ADA))
    assert door.wait_for_scan() >= 2


def test_poor_pictures_are_not_slowed():
    door = Played()
    assert {door.fails("blurred") and door.wait_for_scan() for _ in range(10)} == {1.5}


@pytest.mark.parametrize("button", [Input.EXIT_BUTTON, Input.KEYPAD])
def test_a_button_works_while_slowed_and_without_a_scanner(button):
    door = Played()
    for _ in range(9):
        door.wait_for_scan()
        door.fails()
    door.then(Lost("camera", "unplugged"))
    assert door.switch(button, True)[:2] == [SetLock(True), ReportEvent("unlocked", button.value)]
    door.wait(5.01)
    assert not door.unlocked


def test_the_door_relocks_once_it_has_opened():
    door = Played()
    door.sees(ADA)
    door.wait(1)
    door.switch(Input.DOOR_CONTACT, True)
    assert ReportEvent("locked", "door was opened") in door.wait(0.5)
    assert not door.reports("alarm")


def test_a_door_held_open_sounds_until_it_is_shut():
    door = Played()
    door.sees(ADA)
    door.switch(Input.DOOR_CONTACT, True)
    door.wait(29.9)
    assert not door.sounding
    assert door.wait(0.2) == [ReportEvent("alarm", "held open"), SetAlarm(True)]
    door.switch(Input.DOOR_CONTACT, False)
    assert door.sounding is False


@pytest.mark.parametrize(
    ("switch", "alarm"), [(Input.DOOR_CONTACT, "forced open"), (Input.TAMPER, "tamper")]
)
def test_an_intrusion_is_heard_though_it_is_shut_again_at_once(switch, alarm):
    door = Played()
    door.wait(1)
    assert door.switch(switch, True)[-2:] == [ReportEvent("alarm", alarm), SetAlarm(True)]
    door.switch(switch, False)
    door.wait(9.9)
    assert door.sounding
    assert ReportEvent("alarm cleared", alarm) in door.wait(0.2)
    assert not door.sounding
    assert not door.unlocked


def test_a_door_pulled_as_it_relocks_or_bouncing_off_its_frame_is_not_forced():
    door = Played()
    door.sees(ADA)
    door.wait(5.1)
    door.switch(Input.DOOR_CONTACT, True)
    door.wait(3)
    door.switch(Input.DOOR_CONTACT, False)
    door.wait(0.2)
    door.switch(Input.DOOR_CONTACT, True)
    assert not door.reports("alarm")


def test_a_door_with_a_free_inside_handle_can_do_without_the_forced_alarm():
    door = Played(structs.replace(CONFIG, alarm=AlarmConfig(forced=False)))
    door.wait(1)
    door.switch(Input.DOOR_CONTACT, True)
    assert not door.sounding


def test_a_start_finds_an_open_lid_but_does_not_call_an_open_door_forced():
    door = Played(inputs={Input.DOOR_CONTACT: True, Input.TAMPER: True})
    door.wait(31)
    assert [alarm.reason for alarm in door.reports("alarm")] == ["tamper", "held open"]


def test_an_administrators_hold_outlasts_the_contact_and_the_button_and_raises_no_alarm():
    door = Played()
    door.then(UnlockRequest(600, "sam"))
    door.switch(Input.DOOR_CONTACT, True)
    door.switch(Input.EXIT_BUTTON, True)
    door.wait(599)
    assert door.unlocked
    door.wait(1)
    assert not door.unlocked
    assert not door.sounding
    door.wait(30)
    assert door.sounding


def test_an_administrator_can_end_a_hold():
    door = Played()
    door.then(UnlockRequest(600, "sam"))
    assert door.then(LockRequest("sam"))[:2] == [
        SetLock(False),
        ReportEvent("locked", "administrator sam"),
    ]


def test_an_unpaced_door_is_never_slowed_and_waits_for_its_answer():
    door = Played(paced=False)
    assert {door.fails() and door.wait_for_scan() for _ in range(10)} == {0}
    door.wait(3600)
    door.sees(ADA)
    assert door.unlocked


def test_a_denial_names_the_person_whose_iris_was_faked():
    door = Played()
    door.then(Rejected(door.door.scan, "not live", ADA))
    assert door.reports("denied") == [ReportEvent("denied", "not live", ADA, True)]
    assert not door.unlocked


def test_an_endless_run_of_failures_does_not_overflow():
    door = Played()
    door.door = replace(door.door, failures=10**6, forget_failures_at=1e9)
    door.fails()
    assert door.wait_for_scan() == 5
