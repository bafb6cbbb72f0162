"""Modes and a broken config, with the real daemon on real GPIO code and a fake chip."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from edge_iris.door.config import ConfigError
from edge_iris.door.daemon import run_from_file
from edge_iris.door.ipc.socket import read_status
from edge_iris.protocol.terms import Terms
from tests.door.running import CAMERA, Heard, wait_until

LOCK, EXIT, FIRE, CONTACT, KEYPAD, ALARM = 17, 22, 19, 27, 26, 16
WIRING = {
    "camera": CAMERA,
    "lock": {"driver": "gpio", "pin": LOCK, "unlock_level": "high"},
    "alarm": {"pin": ALARM, "min_seconds": 0},
    "inputs": {
        "exit_button_pin": EXIT,
        "keypad_pin": KEYPAD,
        "door_contact_pin": CONTACT,
        "fire_pin": FIRE,
        "fire_active_level": "low",
    },
}


@pytest.fixture
def running(door, chip, no_scanner):
    """Runs the daemon from the door's file for as long as a function of its events takes."""
    door.configure(**WIRING)
    chip.levels[CONTACT] = False

    def run(steps=lambda events: None):
        events = Heard()

        def take_steps():
            events.next("ready")
            try:
                steps(events)
            finally:
                os.kill(os.getpid(), signal.SIGTERM)

        with ThreadPoolExecutor() as pool:
            taken = pool.submit(take_steps)
            run_from_file(door.config_file, lambda event: events.append(msgspec.to_builtins(event)))
            taken.result()
        return events

    return run


def press(chip, pin, events, *until):
    chip.levels[pin] = False
    events.next(*until)
    chip.levels[pin] = True


def edit(door, old, new):
    door.config_file.write_text(door.config_file.read_text().replace(old, new, 1))


def only_exit_and_fire_open(chip, events, reason):
    press(chip, KEYPAD, events, "denied", reason)
    assert not chip.levels[LOCK]
    press(chip, EXIT, events, "unlocked", "exit button")
    events.next("locked")
    chip.levels[FIRE] = False
    events.next("alarm", "fire")
    wait_until(lambda: chip.levels[LOCK] and chip.levels[ALARM])
    chip.levels[FIRE] = True
    events.next("locked", "fire input ended")
    assert not chip.levels[LOCK]


def test_a_lockdown_at_the_door_locks_at_once_and_outlasts_a_restart_and_a_bundle(
    door, chip, running, command
):
    def lock_down(events):
        command("unlock", "--for", "1h")
        assert "The door is locked" in command("lockdown")
        assert not chip.levels[LOCK]

    def still_closed(events):
        assert "set at the door" in command("status")
        assert "lockdown" in command("unlock", fails=True)
        only_exit_and_fire_open(chip, events, "lockdown")
        command("lockdown", "--off")
        press(chip, KEYPAD, events, "unlocked", "keypad")

    running(lock_down)
    door.install("ada")
    running(still_closed)
    assert "lockdown lifted" in command("log")


def test_a_lockdown_set_and_lifted_without_the_daemon_is_logged_once(running, command):
    running()
    for words in (["lockdown"], ["lockdown"], ["lockdown", "--off"], ["lockdown", "--off"]):
        assert "not running" in command(*words)
    logged = command("log", "--event", "lockdown", "--event", "lockdown lifted").splitlines()
    assert ["lifted" in line for line in logged] == [False, True]


def test_the_sites_lockdown_ends_only_with_a_newer_bundle(door, chip, running, command):
    def steps(events):
        door.install("ada")
        older = door.config.bundle_file.read_bytes()
        door.install("ada", terms=Terms(lockdown=True))
        events.next("lockdown", "from the site")
        assert "holds until the site lifts it" in command("lockdown", "--off")
        door.config.bundle_file.write_bytes(older)
        only_exit_and_fire_open(chip, events, "lockdown")
        door.config.bundle_file.unlink()
        press(chip, KEYPAD, events, "denied", "lockdown")
        door.install("ada")
        events.next("lockdown lifted", "from the site")
        assert not read_status(door.config).lockdown

    running(steps)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("open_seconds", "open_secnods"),
        ("[alarm]", "[alarm"),
        ("unlock_level", "unlock_levle"),
        ('"high"', '"hihg"'),
        ("[lock]", "[lokc]"),
    ],
)
def test_a_broken_config_leaves_the_exit_fire_and_alarms_on_the_last_good_wiring(
    door, chip, running, command, old, new
):
    def steps(events):
        assert str(door.config_file) in events.of("fault")[0]["reason"]
        assert "Only the exit button" in command("status")
        only_exit_and_fire_open(chip, events, "broken config")

    running()
    edit(door, old, new)
    running(steps)
    chip.levels[LOCK] = True
    command("relock")
    assert not chip.levels[LOCK]


@pytest.mark.parametrize(
    ("old", "new"), [('"high"', '"low"'), ("pin = 17", "pin = 5"), ('"gpio"', '"simulated"')]
)
@pytest.mark.parametrize("slip", ["[alarm", "[alarms]"])
def test_a_broken_config_with_another_lock_drives_nothing(
    door, chip, running, command, old, new, slip
):
    running()
    edit(door, old, new)
    edit(door, "[alarm]", slip)
    chip.history.clear()
    assert "No pin is driven" in running().of("fault")[0]["reason"]
    assert "No pin was driven" in command("relock", fails=True)
    assert chip.history == []


def test_a_config_that_never_ran_is_an_error(door, chip):
    edit(door, "open_seconds", "open_secnods")
    with pytest.raises(ConfigError, match="Did you mean 'open_seconds'"):
        run_from_file(door.config_file, print)
