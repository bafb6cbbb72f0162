"""The real daemon while things around it break. Tests wait for events and time nothing."""

import os
import signal
import sqlite3
import sys
import threading
from datetime import UTC, date, datetime, timedelta

import pytest

from edge_iris.door import clock
from edge_iris.door.audit import read_log
from edge_iris.door.clock import confirm_clock
from edge_iris.door.controller import supervisor
from edge_iris.door.daemon import run_door
from edge_iris.door.exchange.installed import install_bundle
from edge_iris.door.hardware.gpio import GpioPins
from edge_iris.door.hardware.pins import Input, Output, SimulatedPins
from edge_iris.door.ipc.requests import CaptureRequest, LockRequest, UnlockRequest
from edge_iris.door.ipc.socket import ask_daemon, is_running, read_status
from edge_iris.door.policy import attempts
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.rules import Calendar, Person, Rules, Schedule
from edge_iris.protocol.terms import Terms
from tests.door.failing_sd_card import full
from tests.door.paired import visit_png
from tests.door.running import (
    CAMERA,
    DoorInThread,
    SteeredCamera,
    is_gone,
    scanner_pid,
    wait_until,
)

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and sockets")


@pytest.fixture
def camera(door):
    door.configure(camera=CAMERA, scanner={"silent_seconds": 60})
    (door.folder / "ada.png").write_bytes(visit_png("ada"))
    camera = SteeredCamera(door.folder)
    camera.show("nobody")
    return camera


def admit_ada(daemon, camera):
    camera.show("ada.png")
    assert daemon.events.next("unlocked", "recognised")["person"] == "ada"
    camera.show("nobody")
    daemon.events.next("locked")


@linux_only
@pytest.mark.parametrize("fault", ["killed", "frozen", "hung", "busy"])
def test_a_failed_scanner_is_replaced_and_the_exit_works_meanwhile(
    door, camera, closed_afterwards, fault
):
    if fault != "killed":
        door.configure(camera=CAMERA, scanner={"silent_seconds": 2})
    door.install("ada")
    daemon = closed_afterwards(DoorInThread(door.config, camera))
    daemon.events.next("ready")
    first = scanner_pid(door.config)
    if fault in ("killed", "frozen"):
        os.kill(first, signal.SIGKILL if fault == "killed" else signal.SIGSTOP)
    else:
        camera.show(fault)
    daemon.press_exit()
    wait_until(lambda: is_gone(first))
    assert not daemon.pins.outputs[Output.LOCK]
    assert len(daemon.events.of("unlocked")) == 1

    admit_ada(daemon, camera)
    cause = "killed by signal 9" if fault == "killed" else "silent for 2 s"
    assert cause in daemon.events.of("fault")[0]["reason"]
    assert daemon.events.of("recovered")[0]["reason"] == "scanner"


def test_a_scanner_that_answers_too_late_admits_nobody_and_is_reported(
    door, camera, closed_afterwards, monkeypatch
):
    door.install("ada")
    camera.show("ada.png")
    with monkeypatch.context() as hurried:
        hurried.setattr(attempts, "SCAN_SLACK_SECONDS", 0.04 - 2 * door.config.camera.visit_seconds)
        daemon = closed_afterwards(DoorInThread(door.config, camera))
        daemon.events.next("fault", "too late")
        assert not daemon.events.of("unlocked")
    admit_ada(daemon, camera)


def test_without_a_camera_the_door_runs_says_why_once_and_takes_it_up_when_it_comes(
    door, camera, closed_afterwards
):
    door.install("ada")
    camera.show("unplugged")
    daemon = closed_afterwards(DoorInThread(door.config, camera))
    daemon.events.next("ready")
    daemon.press_exit()
    assert read_status(door.config).faults == {"camera": "No camera is connected."}
    with pytest.raises(EdgeIrisError, match="No camera is connected"):
        ask_daemon(door.config, CaptureRequest("cy"))
    admit_ada(daemon, camera)
    assert [e["reason"] for e in daemon.events.of("fault")] == ["camera: No camera is connected."]

    camera.show("unplugged")
    daemon.events.next("fault", "No camera")
    daemon.press_exit()


@linux_only
def test_a_capture_has_the_camera_to_itself_and_ends_with_its_scanner(
    door, camera, closed_afterwards
):
    door.install("ada")
    daemon = closed_afterwards(DoorInThread(door.config, camera))
    daemon.events.next("ready")

    def interrupt(note):
        with pytest.raises(EdgeIrisError, match="busy with another"):
            ask_daemon(door.config, CaptureRequest("di"))
        daemon.press_exit()
        os.kill(scanner_pid(door.config), signal.SIGKILL)

    with pytest.raises(EdgeIrisError, match="killed by signal 9"):
        ask_daemon(door.config, CaptureRequest("cy"), interrupt)
    assert daemon.events.next("capture", "failed")["person"] == "cy"
    admit_ada(daemon, camera)


def test_each_change_of_bundle_takes_effect_without_a_restart(door, camera, closed_afterwards):
    daemon = closed_afterwards(DoorInThread(door.config, camera))
    daemon.events.next("fault", "No bundle is installed")
    door.install("bob", "ada")
    daemon.events.next("bundle", "serial 1")
    admit_ada(daemon, camera)

    door.config.bundle_file.write_bytes(door.config.bundle_file.read_bytes()[:-1])
    daemon.events.next("fault", "cut short")
    camera.show("ada.png")
    daemon.events.next("denied", "no usable bundle")

    door.install()
    daemon.events.next("bundle", "serial 2")
    assert daemon.events.next("denied", "not recognised")["person"] is None


def test_a_jump_of_the_clock_shuts_out_the_time_limited_but_never_moves_a_relock(
    door, camera, closed_afterwards, jump_clock, monkeypatch
):
    monkeypatch.setattr(clock, "LOOK_SECONDS", 0.05)
    door.install(Person("ada", Rules("Europe/Berlin", (Schedule(date(2020, 1, 1)),))))
    daemon = closed_afterwards(DoorInThread(door.config, camera))
    daemon.events.next("clock", "not trusted")
    confirm_clock(door.config)
    daemon.events.next("clock", "confirmed by a person")
    admit_ada(daemon, camera)

    ask_daemon(door.config, UnlockRequest(3600, "sam"))
    jump_clock(86_400)
    daemon.events.next("clock", "jumped by +86400 s")
    assert not read_status(door.config).locked
    ask_daemon(door.config, UnlockRequest(0.3, "sam"))
    jump_clock(-1_700_000_000)
    daemon.events.next("locked", "time is up")
    camera.show("ada.png")
    denial = daemon.events.next("denied", "clock is not trusted")
    assert (denial["person"], denial["clock_trusted"]) == ("ada", False)


@linux_only
def test_a_visitor_cut_off_by_the_scanners_death_is_denied_and_the_rest_go_on(
    door, closed_afterwards
):
    door.configure(lock={"open_seconds": 300})
    door.install("ada")
    first, second, third = door.queue("ada", "ada", "stranger")
    daemon = closed_afterwards(DoorInThread(door.config))
    assert daemon.events.next("unlocked")["image"] == first
    os.kill(scanner := scanner_pid(door.config), signal.SIGSTOP)
    ask_daemon(door.config, UnlockRequest(0.01, "sam"))
    daemon.events.next("locked")
    os.kill(scanner, signal.SIGKILL)
    daemon.join()
    denials = [(e["image"], e["reason"].partition(":")[0]) for e in daemon.events.of("denied")]
    assert denials == [(second, "cut off"), (third, "not recognised")]


def test_a_stuck_log_and_a_stuck_listener_do_not_hold_up_the_lock(door, no_scanner, monkeypatch):
    door.configure(camera=CAMERA)
    unstuck, stop, pins = threading.Event(), threading.Event(), SimulatedPins()
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path: unstuck.wait() and connect(path))
    running = threading.Thread(
        target=run_door,
        args=[door.config, lambda event: unstuck.wait()],
        kwargs={"pins": pins, "stop": stop},
    )
    running.start()
    try:
        wait_until(lambda: is_running(door.config))
        assert not ask_daemon(door.config, UnlockRequest(None, "sam")).result["locked"]
        wait_until(lambda: not pins.outputs[Output.LOCK])
    finally:
        unstuck.set()
        stop.set()
        running.join()


def test_the_door_works_without_a_state_folder_and_logs_the_gap_once_it_has_one(
    door, no_scanner, closed_afterwards
):
    door.configure(camera=CAMERA)
    door.config.door.state_dir.touch()  # Nobody, root included, can write beneath a file.
    daemon = closed_afterwards(DoorInThread(door.config))
    daemon.events.next("fault", "Cannot write the log")
    daemon.press_exit()
    door.config.door.state_dir.unlink()
    wait_until(
        lambda: is_running(door.config) and set(read_status(door.config).faults) == {"scanner"}
    )
    assert "exit button" in [entry.reason for entry in read_log(door.config.log_file)]


ALWAYS_OPEN = {"weekly": "Mon-Sun 00:00-24:00", "first_person": False}


@pytest.fixture
def at_noon(door, jump_clock):
    """A trusted clock, far from the midnight at which a stretch of open hours ends."""
    now = datetime.now(UTC)
    noon = now.replace(hour=12) + timedelta(days=1)
    jump_clock((noon - now).total_seconds())
    confirm_clock(door.config)
    return noon


def test_a_holiday_relocks_a_door_whose_scanner_cannot_start(
    door, camera, at_noon, closed_afterwards, monkeypatch
):
    door.configure(camera=CAMERA, open_hours=ALWAYS_OPEN)
    door.install("ada")
    camera.show("unplugged")
    daemon = closed_afterwards(DoorInThread(door.config, camera))
    daemon.events.next("unlocked", "open hours")
    monkeypatch.setattr(sys, "executable", "no-such-python")
    daemon.events.next("fault", "cannot start")
    door.install("ada", terms=Terms(calendar=Calendar("UTC", (at_noon.date(),))))
    daemon.events.next("locked", "open hours ended")


@pytest.mark.parametrize("trusted", [True, False])
def test_lock_outlasts_a_restart(door, camera, at_noon, closed_afterwards, trusted):
    door.configure(camera=CAMERA, open_hours=ALWAYS_OPEN)
    door.install("ada")
    if not trusted:
        (door.config.run_dir / "clock.json").unlink()
    daemon = closed_afterwards(DoorInThread(door.config, camera))
    wait_until(lambda: is_running(door.config))
    ask_daemon(door.config, LockRequest("sam"))
    daemon.close()
    confirm_clock(door.config)
    daemon = closed_afterwards(DoorInThread(door.config, camera))
    daemon.events.next("bundle")
    assert read_status(door.config).open_hours_obstacle == "an administrator locked the door"
    assert not daemon.events.of("unlocked")


def test_a_revocation_that_a_full_sd_card_refuses_shuts_the_running_door_until_it_is_stored(
    door, camera, closed_afterwards
):
    door.install("ada", "bob")
    revocation = door.export("ada")
    daemon = closed_afterwards(DoorInThread(door.config, camera))
    daemon.events.next("ready")
    with full(), pytest.raises(EdgeIrisError, match="Cannot store"):
        install_bundle(revocation, door.config)
    camera.show("ada.png")
    daemon.events.next("denied", "no usable bundle")
    assert "could not store bundle 2" in read_status(door.config).faults["bundle"]
    install_bundle(revocation, door.config)
    admit_ada(daemon, camera)


def test_a_door_that_starts_on_a_read_only_sd_card_admits_nobody_until_it_can_write(
    door, camera, closed_afterwards, monkeypatch
):
    door.install("ada")
    camera.show("ada.png")
    access, state = os.access, door.config.door.state_dir
    with monkeypatch.context() as patched:
        patched.setattr(os, "access", lambda *asked: asked != (state, os.W_OK) and access(*asked))
        daemon = closed_afterwards(DoorInThread(door.config, camera))
        daemon.events.next("fault", "read-only")
        daemon.events.next("denied", "no usable bundle")
        daemon.press_exit()
    admit_ada(daemon, camera)


def test_a_door_that_keeps_running_takes_files_as_they_are_dropped(door, closed_afterwards):
    door.configure(camera={"keep_running": True})
    door.install("ada")
    daemon = closed_afterwards(DoorInThread(door.config))
    daemon.events.next("ready")
    for name, outcome in (("ada", "unlocked"), ("stranger", "denied"), ("ada", "unlocked")):
        (file,) = door.queue(name)
        assert daemon.events.next(outcome)["image"] == file
    assert len(daemon.events.of("unlocked", "denied")) == 3


def test_a_restart_with_a_stuck_button_never_moves_the_relay(
    door, chip, no_scanner, closed_afterwards
):
    lock = {"driver": "gpio", "pin": 17, "unlock_level": "low"}
    door.configure(camera=CAMERA, lock=lock, inputs={"exit_button_pin": 5})
    chip.levels[5] = False
    for _ in range(2):
        daemon = closed_afterwards(DoorInThread(door.config, pins=GpioPins(door.config)))
        daemon.events.next("fault", "exit button: It is pressed at start")
        daemon.events.next("ready")
        daemon.close()
    assert chip.driven(17) == [True]


def test_the_infrared_lights_are_put_out_after_a_scanner_is_lost(
    door, chip, no_scanner, closed_afterwards
):
    door.configure(camera=CAMERA, lights={"left_pin": 23, "right_pin": 24, "white_pin": 25})
    chip.levels[23] = chip.levels[25] = True
    closed_afterwards(DoorInThread(door.config))
    wait_until(lambda: chip.levels == {23: False, 24: False, 25: False})


def test_a_crash_in_the_tick_ends_locked(door, no_scanner):
    class Failing(SimulatedPins):
        reads = 0

        def read(self):
            if self.outputs[Output.LOCK]:
                raise OSError("the chip has gone")
            self.reads += 1
            return {Input.KEYPAD: self.reads > 1}

    door.configure(camera=CAMERA)
    pins, events = Failing(), []
    with pytest.raises(OSError, match="the chip has gone"):
        run_door(door.config, events.append, pins=pins)
    assert not pins.outputs[Output.LOCK]
    assert [e.event for e in events if "locked" in e.event] == ["locked", "unlocked", "locked"]


def test_a_scanner_that_keeps_failing_is_started_ever_more_slowly(door, no_scanner, monkeypatch):
    waits = []

    class Impatient(threading.Event):
        def wait(self, seconds=None):
            if seconds is None:
                return super().wait()
            waits.append(seconds)
            return len(waits) == 12 and self.set()

    monkeypatch.setattr(threading, "Event", Impatient)
    supervisor.Supervisor(door.config, None, lambda message: None)
    wait_until(lambda: len(waits) == 12)
    assert waits[:3] + waits[-2:] == [0.1, 0.2, 0.4, 30, 30]
