from dataclasses import replace
from datetime import date

import pytest
from msgspec import structs

from edge_iris.bundle.rules import Person, Rules, Schedule, WeeklySpan
from edge_iris.door.config import AlarmConfig, Config, Driver, LockConfig
from edge_iris.door.hardware.pins import Input
from edge_iris.door.ipc.messages import Lost, Nobody, Ready, Recognised, Rejected
from edge_iris.door.ipc.requests import LockRequest, UnlockRequest
from edge_iris.door.policy import step as policy
from edge_iris.door.policy.cues import Cue
from edge_iris.door.policy.state import (
    Door,
    InputChanged,
    Moment,
    ReportEvent,
    ScannerLent,
    SetAlarm,
    SetLock,
    Show,
    StartScan,
    Tick,
)

CONFIG = Config(lock=LockConfig(Driver.SIMULATED, open_seconds=5))
ADA = Person("ada")
MONDAY_NOON = 1_767_614_400  # 2026-01-05 12:00 UTC
OFFICE = Person("bob", Rules("UTC", (Schedule(hours=(WeeklySpan(0, 8 * 60, 18 * 60),)),)))


class Played:
    """A door with its outputs, driven by hand."""

    def __init__(self, config=CONFIG, visitors=None, inputs=None):
        self.now, self.unix = 100.0, None
        self.unlocked = self.sounding = None
        self.actions = []
        self._apply(*policy.start(Door(config, visitors), inputs or {}, Moment(self.now)))
        self.then(Ready())

    def then(self, event):
        return self._apply(*policy.step(self.door, event, Moment(self.now, self.unix)))

    def wait(self, seconds):
        self.now += seconds
        return self.then(Tick())

    def switch(self, which, active):
        return self.then(InputChanged(which, active))

    def sees(self, person):
        return self.then(Recognised(self.door.scan, person))

    def fails(self, reason="not recognised"):
        return self.then(Rejected(self.door.scan, reason))

    def wait_for_scan(self):
        started = self.now
        while self.door.scan is None:
            self.wait(0.25)
        return self.now - started

    def reports(self, *kinds):
        return [a for a in self.actions if isinstance(a, ReportEvent) and a.event in kinds]

    def _apply(self, door, actions):
        self.door = door
        self.actions += actions
        for action in actions:
            if isinstance(action, SetLock):
                self.unlocked = action.unlocked
            if isinstance(action, SetAlarm):
                self.sounding = action.on
        return actions


def test_an_owner_gets_the_relay_time_and_no_more():
    door = Played()
    assert door.sees(ADA) == [
        SetLock(True),
        ReportEvent("unlocked", "recognised", "ada"),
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
@pytest.mark.parametrize("visitors", [None, ("a.png",)])
def test_rules_hold_for_camera_and_files_alike(visitors, person, unix, reason):
    door = Played(visitors=visitors)
    door.unix = unix
    door.sees(person)
    assert door.unlocked == (reason is None)
    for denial in door.reports("denied"):
        assert reason in denial.reason
        assert denial.person == person.name


def test_failed_attempts_are_slowed_up_to_a_limit():
    door = Played()
    waits = [door.fails() and door.wait_for_scan() for _ in range(11)]
    assert waits == [1.5, 1.5, 1.5, 1.5, 5, 10, 20, 40, 60, 60, 60]


@pytest.mark.parametrize("forgive", [lambda door: door.sees(ADA), lambda door: door.wait(301)])
def test_a_grant_or_a_quiet_spell_ends_the_slowing(forgive):
    door = Played()
    for _ in range(6):
        door.fails()
        door.wait_for_scan()
    forgive(door)
    door.wait_for_scan()
    door.fails()
    assert door.wait_for_scan() == 1.5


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


def test_files_come_one_at_a_time_never_slowed_and_only_to_a_locked_door():
    names = tuple(f"{number}.png" for number in range(12))
    door = Played(visitors=names)
    for _ in range(10):
        door.fails()
    door.sees(ADA)
    assert door.door.scan is None
    door.wait(6)
    door.wait(3600)
    assert not door.door.finished
    door.sees(ADA)
    assert not door.door.finished
    door.wait(6)
    assert door.door.finished
    assert tuple(report.image for report in door.reports("denied", "unlocked")) == names


def test_a_file_that_the_scanners_death_cuts_off_is_denied_and_not_tried_again():
    door = Played(visitors=("a.png", "b.png"))
    assert door.then(Lost("scanner", "killed"))[0] == ReportEvent(
        "denied", "cut off: killed", image="a.png"
    )
    assert door.then(Lost("scanner", "killed")) == []
    assert door.then(Ready()) == [StartScan(2, "b.png")]


def test_a_file_that_a_button_interrupts_keeps_its_turn():
    door = Played(visitors=("a.png",))
    door.switch(Input.EXIT_BUTTON, True)
    assert door.wait(6)[-1] == StartScan(2, "a.png")


def test_an_endless_run_of_failures_does_not_overflow():
    door = Played()
    door.door = replace(door.door, failures=10**6, forget_failures_at=1e9)
    door.fails()
    assert door.wait_for_scan() == 60
