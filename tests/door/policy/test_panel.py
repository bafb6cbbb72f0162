"""A door that is a panel's reader."""

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from edge_iris.door.config import Driver, SecondFactorConfig
from edge_iris.door.hardware.panel.messages import ReadSettled
from edge_iris.door.hardware.pins import Input
from edge_iris.door.ipc.messages import Recognised, Rejected
from edge_iris.door.ipc.requests import UnlockRequest
from edge_iris.door.policy.state import Lockdown
from edge_iris.door.policy.vocabulary import InputChanged, SendRead, WithdrawRead
from edge_iris.protocol.card_number import Card
from tests.door.policy.played import ADA, CONFIG, MONDAY_NOON, OFFICE, Played

READER = replace(CONFIG, lock=replace(CONFIG.lock, driver=Driver.PANEL))
HOLDER, OFF_DUTY = replace(ADA, card=Card(1, 2)), replace(OFFICE, card=Card(1, 3))
MONDAY_NIGHT = MONDAY_NOON + 11 * 3600


def reads(actions):
    return [action for action in actions if isinstance(action, SendRead)]


def test_a_read_has_two_seconds_and_the_next_visitor_waits_for_its_outcome():
    door = Played(READER)
    assert reads(door.sees(HOLDER)) == [SendRead(HOLDER.card, door.now + 2)]
    door.wait(1)
    assert door.door.scan is None
    assert not door.reports("unlocked", "denied")
    door.then(ReadSettled("too late"))
    assert [(r.event, r.reason, r.person) for r in door.reports("unlocked", "denied")] == [
        ("denied", "too late", HOLDER)
    ]
    assert door.door.scan is not None


def test_a_second_factor_comes_before_the_read():
    door = Played(replace(READER, second_factor=SecondFactorConfig(True)))
    assert not reads(door.sees(HOLDER))
    assert len(reads(door.press(Input.KEYPAD))) == 1


def test_a_door_that_the_panel_opened_raises_no_alarm():
    door = Played(READER)
    door.wait(5)
    door.switch(Input.DOOR_CONTACT, True)
    door.wait(600)
    assert door.reports("door opened")
    assert not door.reports("alarm")


STEPS = st.one_of(
    st.sampled_from([HOLDER, HOLDER, ADA, OFF_DUTY, "fake", 0.1, 6.0, UnlockRequest(None, "sam")]),
    st.sampled_from([ReadSettled(), ReadSettled("dropped"), Lockdown(), Lockdown(at_door=True)]),
    st.builds(InputChanged, st.sampled_from([Input.KEYPAD, Input.EXIT_BUTTON]), st.booleans()),
)


@given(st.lists(STEPS, max_size=40))
@settings(max_examples=200, derandomize=True, database=None, deadline=None)
def test_only_a_granted_holder_is_sent_and_only_a_taken_read_is_an_unlock(steps):
    door, lockdown, waiting = Played(READER, unix=MONDAY_NIGHT, paced=True), False, False
    for step in steps:
        door.wait(step if isinstance(step, float) else 0)
        scan, unlocks = door.door.scan, len(door.reports("unlocked"))
        if isinstance(step, float):
            continue
        if step == "fake":
            actions = door.then(Rejected(scan or -1, "not live", HOLDER))
        elif step in (HOLDER, ADA, OFF_DUTY):
            actions = door.then(Recognised(scan or -1, step))
        else:
            actions = door.then(step)
        granted = step == HOLDER and scan is not None and not lockdown
        assert [read.card for read in reads(actions)] == [HOLDER.card] * granted
        assert not (granted and waiting)
        assert len(door.reports("unlocked")) - unlocks == (waiting and step == ReadSettled())
        if isinstance(step, Lockdown):
            assert (WithdrawRead("lockdown") in actions) == (waiting and bool(step) > lockdown)
            lockdown = bool(step)
        waiting = granted or (waiting and not isinstance(step, ReadSettled))
