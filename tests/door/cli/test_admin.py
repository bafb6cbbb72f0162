import csv
import io
import json
import stat
import sys
import threading
import time
from datetime import datetime
from types import SimpleNamespace

import pytest

from edge_iris.door import audit
from edge_iris.door.cues import Cue
from edge_iris.door.events import Event
from edge_iris.door.hardware.pins import Input, Output
from edge_iris.door.ipc import socket as control
from edge_iris.door.ipc.requests import AnnounceRequest, UnlockRequest
from edge_iris.door.ipc.socket import ask_daemon, follow_events
from edge_iris.errors import EdgeIrisError
from tests.door.running import CAMERA, PATIENCE_SECONDS, DoorInThread, wait_until


@pytest.fixture
def daemon(door, closed_afterwards, no_scanner):
    door.configure(camera=CAMERA)
    daemon = closed_afterwards(DoorInThread(door.config))
    daemon.events.next("ready")
    return daemon


def test_install_says_what_it_did(door, command):
    old, new = door.export("ada"), door.export("ada", "bob")
    assert "can be installed" in command("install", new, "--dry-run")
    assert 'Installed 2.bundle at door "front": 2 people, 2 eyes' in command("install", new)
    assert "already" in command("install", new)
    assert "older" in command("install", old, fails=True)


def test_a_missing_folder_of_visitors_is_named(door, command, monkeypatch):
    monkeypatch.setattr(sys, "stdout", sys.__stdout__)
    door.configure(camera={"folder": "elsewhere"})
    assert "elsewhere" in command("run", fails=True)


@pytest.mark.parametrize(("unlock_level", "locked"), [("high", False), ("low", True)])
def test_relock_undoes_what_a_killed_daemon_left_driven(door, chip, command, unlock_level, locked):
    wiring = {
        "lock": {"driver": "gpio", "pin": 17, "unlock_level": unlock_level},
        "lights": {"left_pin": 23, "right_pin": 24, "white_pin": 25},
    }
    door.configure(camera=CAMERA, **wiring)
    chip.levels = {17: not locked, 23: True}
    command("relock")
    assert chip.levels == {17: locked, 23: False, 24: False, 25: False}

    door.configure(camera={"mistyped": 1}, **wiring)
    chip.levels[17] = not locked
    command("relock")
    assert chip.levels[17] == locked


def test_unlock_is_logged_with_who_asked_and_lock_ends_it(door, daemon, command, monkeypatch):
    monkeypatch.setenv("SUDO_USER", "sam")
    assert "unlocked, and locks in 10 min" in command("unlock", "--for", "10m")
    assert daemon.pins.outputs[Output.LOCK]
    assert "The door is locked" in command("lock")
    assert not daemon.pins.outputs[Output.LOCK]
    wait_until(lambda: "administrator sam, for 600 s" in command("log", "--event", "unlocked"))


@pytest.mark.parametrize("duration", ["0", "25h", "forever"])
def test_an_unlock_without_a_sensible_end_is_refused(daemon, command, duration):
    command("unlock", "--for", duration, fails=True)
    assert not daemon.pins.outputs[Output.LOCK]


@pytest.mark.parametrize("word", ["status", "unlock", "lock"])
def test_commands_say_when_no_daemon_runs(command, word):
    assert "not running" in command(word, fails=True)


def test_status_shows_inputs_alarms_and_faults(daemon, command):
    daemon.pins.inputs[Input.TAMPER] = True
    daemon.events.next("alarm", "tamper")
    lines = [" ".join(line.split()) for line in command("status").splitlines()]
    assert {"Lock locked", "Tamper switch open", "Alarms tamper"} < set(lines)
    assert lines[-1].startswith("Fault scanner: The scanner cannot start")
    assert json.loads(command("status", "--json"))["alarms"] == ["tamper"]
    assert daemon.pins.outputs[Output.ALARM]


def test_events_are_followed_until_the_daemon_stops(door, daemon):
    heard = []

    def follow():
        for event in follow_events(door.config):
            heard.append((event.event, event.reason))

    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    wait_until(lambda: ask_daemon(door.config, UnlockRequest(60, "sam")) and heard)
    daemon.close()
    follower.join(PATIENCE_SECONDS)
    assert ("unlocked", "administrator sam, for 60 s") in heard
    assert heard[-2:] == [("locked", "the daemon is stopping"), ("stopped", None)]
    assert not follower.is_alive()


def test_an_announcement_reaches_the_light_and_the_log(door, daemon):
    ask_daemon(door.config, AnnounceRequest(Cue.DONE, "courier", "stick read"))
    daemon.events.next("courier", "stick read")
    wait_until(lambda: daemon.pins.outputs[Output.LIGHT])


def test_an_order_that_reaches_the_tick_too_late_is_not_obeyed(door, daemon, monkeypatch):
    monkeypatch.setattr(control, "time", SimpleNamespace(monotonic=lambda: time.monotonic() - 60))
    with pytest.raises(EdgeIrisError, match="too busy"):
        ask_daemon(door.config, UnlockRequest(None, "sam"))
    assert not daemon.events.of("unlocked")


def test_the_daemon_itself_refuses_an_endless_unlock(door, daemon):
    with pytest.raises(EdgeIrisError, match="does not understand"):
        ask_daemon(door.config, UnlockRequest(float("inf"), "sam"))


@pytest.mark.skipif(sys.platform != "linux", reason="checks POSIX modes on a long path")
def test_only_the_doors_user_can_reach_the_socket_or_the_log(door, closed_afterwards, no_scanner):
    door.configure(camera=CAMERA, door={"state_dir": "deep/" * 30})
    (door.config.run_dir / "control").mkdir(mode=0o777, parents=True)
    closed_afterwards(DoorInThread(door.config)).events.next("ready")
    assert control.read_status(door.config).locked
    assert stat.S_IMODE((door.config.run_dir / "control").stat().st_mode) == 0o700
    wait_until(door.config.log_file.exists)
    assert stat.S_IMODE(door.config.log_file.stat().st_mode) == 0o600


def test_clock_confirm_makes_the_clock_trusted_unless_it_is_plainly_wrong(
    door, command, jump_clock
):
    door.install("ada")
    assert "not trusted" in command("clock")
    assert "trusted: confirmed by a person" in command("clock", "--confirm")
    jump_clock(-time.time() / 2)
    assert "earlier than the bundle" in command("clock", "--confirm", fails=True)


@pytest.fixture
def logged(door):
    rows = [
        (1, "unlocked", "Zoë"),
        (2, "denied", None),
        (2, "unlocked", '=HYPERLINK("x")'),
        (3, "door opened", None),
        (3, "denied", "Zoë"),
    ]
    events = [
        Event(kind, 0, person, "why", None, datetime(2026, 5, day, 23, 30).timestamp(), day != 3)
        for day, kind, person in rows
    ]
    audit.append(door.config.log_file, events, 100)


@pytest.mark.parametrize(
    ("filters", "numbers"),
    [
        ([], [1, 2, 3, 4, 5]),
        (["--person", "ZOE\u0308"], [1, 5]),
        (["--event", "Denied", "--event", "door-opened"], [2, 4, 5]),
        (["--since", "2026-05-02", "--until", "2026-05-02"], [2, 3]),
        (["--event", "unlocked", "--last", "1"], [3]),
        (["--person", "nobody"], []),
    ],
)
def test_log_filters(logged, command, filters, numbers):
    lines = command("log", "--json", *filters).splitlines()
    assert [json.loads(line)["number"] for line in lines] == numbers


def test_a_mistyped_kind_of_event_is_an_error_and_not_an_empty_log(logged, command):
    assert "unlocked" in command("log", "--event", "unlock", fails=True)


def test_log_marks_times_that_were_not_trusted(logged, command):
    lines = command("log").splitlines()
    assert lines[0].startswith("2026-05-01 23:30:00  unlocked")
    assert lines[-1].startswith("2026-05-03 23:30:00? denied")


def test_csv_keeps_names_and_runs_no_formula(logged, command):
    rows = list(csv.DictReader(io.StringIO(command("log", "--csv").removeprefix("\ufeff"))))
    assert [row["person"] for row in rows] == ["Zoë", "", '\'=HYPERLINK("x")', "", "Zoë"]
    assert (rows[4]["number"], rows[4]["clock_trusted"]) == ("5", "no")


def test_log_shows_repeats_and_losses_and_keeps_its_fields(door, command):
    kinds = ["door opened"] * 100 + ["denied"] * 3
    events = [Event(kind, 0, "Ann", None, None, 1e9, True, 7) for kind in kinds]
    audit.append(door.config.log_file, events, 100)
    lines = command("log").splitlines()
    assert lines[0].endswith("1 entry was lost before this")
    assert "Ann  (3 times, until " in lines[-1]
    assert json.loads(command("log", "--json", "--event", "denied", "--person", "id:7")) == {
        **{"number": 101, "time": 1e9, "clock_trusted": True, "event": "denied", "person": "Ann"},
        **{"reason": None, "image": None, "person_id": 7, "count": 3, "last_time": 1e9},
    }
