"""How late the door relocks in each mode, and how soon a grant reaches a panel. Linux only.

    python -m benchmarks.door_modes [--times 20]

The real controller and scanner run on simulated pins. A relock's lateness runs from the moment
that its cause is over to the write that locks. The panel is libosdp's, on a pseudo-terminal and the
secure channel, so the time that bytes take on a real line is not in it. Exits 1 on a missed target.
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from datetime import UTC, date, datetime
from pathlib import Path
from unittest import mock

from benchmarks.door_relock import OPEN_SECONDS, TARGET_MS, TimedPins
from edge_iris.door.clock import ClockWatch
from edge_iris.door.hardware.panel.reader import PanelReader
from edge_iris.door.hardware.pins import Input, Output
from edge_iris.door.ipc.requests import UnlockRequest
from edge_iris.door.ipc.socket import ask_daemon
from edge_iris.door.lockdown import lift_at_door, set_at_door
from edge_iris.protocol.card_number import Card
from edge_iris.protocol.rules import Calendar, Person
from edge_iris.protocol.terms import Terms
from tests.door.control_panel import BenchPanel, Cable, as_reader
from tests.door.paired import PairedDoor
from tests.door.running import CAMERA, DoorInThread, SteeredCamera, wait_until

PANEL_TARGET_MS = 200
HELD_OPEN_SECONDS = 0.6
BOLT = {
    "lock": {"bolt": True},
    "inputs": {"door_contact_pin": 27},
    "alarm": {"held_open_seconds": HELD_OPEN_SECONDS},
}
HOURS = {"open_hours": {"weekly": "Mon 08:00-18:00, Tue 20:00-06:00", "first_person": False}}
CLOSING_TIME = datetime(2099, 1, 5, 18, tzinfo=UTC).timestamp()
HOLIDAY = date(2099, 1, 7)
HOLIDAY_BEGINS = datetime(2099, 1, 7, tzinfo=UTC).timestamp()
SETTINGS = {
    "open_hours_end": HOURS,
    "holiday_begins": HOURS,
    "bolt_door_shuts": BOLT,
    "bolt_held_open": BOLT,
    "second_factor": {"second_factor": {"enabled": True}, "inputs": {"keypad_pin": 26}},
}


class Modes:
    """Each method has the door unlock, and returns when it ought to lock again."""

    def __init__(self, door: PairedDoor, daemon: DoorInThread, camera: SteeredCamera) -> None:
        self._door, self._daemon, self._camera, self._pins = door, daemon, camera, daemon.pins

    def unlock_for(self) -> float:
        ask_daemon(self._door.config, UnlockRequest(0.3, "benchmark"))
        return self._pins.unlocked_at + 0.3

    def lockdown_at_door(self) -> float:
        self._hold_open()
        set_at_door(self._door.config, "benchmark")
        due = time.monotonic()
        self._daemon.events.next("lockdown")
        lift_at_door(self._door.config)
        self._daemon.events.next("lockdown lifted")
        return due

    def lockdown_by_bundle(self) -> float:
        self._hold_open()
        self._door.install("ada", terms=Terms(lockdown=True))
        due = time.monotonic()
        self._daemon.events.next("lockdown")
        self._door.install("ada")
        self._daemon.events.next("lockdown lifted")
        return due

    def exit_in_lockdown(self) -> float:
        set_at_door(self._door.config, "benchmark")
        time.sleep(0.1)
        self._press(Input.EXIT_BUTTON)
        return self._pins.unlocked_at + OPEN_SECONDS

    def open_hours_end(self) -> float:
        return self._approach(CLOSING_TIME)

    def holiday_begins(self) -> float:
        return self._approach(HOLIDAY_BEGINS)

    def fire_ends(self) -> float:
        self._press(Input.FIRE)
        return time.monotonic()

    def bolt_door_shuts(self) -> float:
        self._open_the_door()
        time.sleep(OPEN_SECONDS + random.uniform(0.05, 0.1))
        self._pins.inputs[Input.DOOR_CONTACT] = False
        return time.monotonic()

    def bolt_held_open(self) -> float:
        due = self._open_the_door() + HELD_OPEN_SECONDS
        self._daemon.events.next("alarm", "held open")
        self._pins.inputs[Input.DOOR_CONTACT] = False
        return due

    def second_factor(self) -> float:
        self._camera.show("ada.png")
        while not self._pins.outputs[Output.LOCK]:
            self._pins.inputs[Input.KEYPAD] = not self._pins.inputs[Input.KEYPAD]
            time.sleep(0.05)
        self._camera.show("nobody")
        return self._pins.unlocked_at + OPEN_SECONDS

    def _hold_open(self) -> None:
        ask_daemon(self._door.config, UnlockRequest(60, "benchmark"))

    def _press(self, switch: Input) -> None:
        self._pins.inputs[switch] = True
        self._daemon.events.next("unlocked")
        time.sleep(random.uniform(0, 0.02))
        self._pins.inputs[switch] = False

    def _open_the_door(self) -> float:
        self._press(Input.EXIT_BUTTON)
        self._pins.inputs[Input.DOOR_CONTACT] = True
        return time.monotonic()

    def _approach(self, unix: float) -> float:
        due = time.monotonic() + 0.4
        clock = mock.Mock(side_effect=lambda: unix + time.monotonic() - due)
        with mock.patch.object(ClockWatch, "trusted_time", clock):
            self._daemon.events.next("unlocked", "open hours")
            self._daemon.events.next("locked")
        return due


def relocks(door: PairedDoor, mode: str, times: int) -> list[float]:
    door.configure(camera=CAMERA, **SETTINGS.get(mode, {}))
    door.install("ada", terms=Terms(calendar=Calendar("UTC", (HOLIDAY,))))
    (door.folder / "visitors" / door.queue("ada")[0]).replace(door.folder / "ada.png")
    camera, pins, late = SteeredCamera(door.folder), TimedPins(), []
    pins.inputs = dict.fromkeys(Input, False)
    camera.show("nobody")
    with closing(DoorInThread(door.config, camera, pins)) as daemon:
        daemon.events.next("ready")
        cause: Callable[[], float] = getattr(Modes(door, daemon, camera), mode)
        for _ in range(times):
            time.sleep(random.uniform(0.05, 0.15))
            due = cause()
            wait_until(lambda: pins.locked_at > pins.unlocked_at)
            late.append(1000 * (pins.locked_at - due))
    return late


def reads(door: PairedDoor, times: int) -> list[float]:
    granted, send = [], PanelReader.send

    def timed(reader: PanelReader, card: Card, expires: float) -> None:
        granted.append(time.monotonic())
        send(reader, card, expires)

    with ExitStack() as undo:
        undo.enter_context(mock.patch.object(PanelReader, "send", timed))
        cable = undo.enter_context(closing(Cable(as_reader(door))))
        door.install(Person("ada", card=Card(12, 3456)))
        door.queue(*["ada"] * times)
        daemon = undo.enter_context(closing(DoorInThread(door.config)))
        panel = undo.enter_context(closing(BenchPanel(cable)))
        daemon.join()
    return [1000 * (end - start) for start, end in zip(granted, panel.arrivals, strict=True)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--times", type=int, default=20, help="in each mode")
    times, missed = parser.parse_args().times, False
    print(f"{'ms':22}{'median':>8}{'worst':>8}{'target':>8}")
    for row in (*(name for name in vars(Modes) if not name.startswith("_")), "grant_to_panel"):
        with tempfile.TemporaryDirectory() as folder:
            door, is_mode = PairedDoor(Path(folder)), hasattr(Modes, row)
            spent = relocks(door, row, times) if is_mode else reads(door, 3 * times)
        target = TARGET_MS if is_mode else PANEL_TARGET_MS
        missed |= max(spent) > target
        name = row.replace("_", " ")
        print(f"{name:22}{statistics.median(spent):8.0f}{max(spent):8.0f}{target:8}", flush=True)
    print(f"Load {os.getloadavg()[0]:.1f}")
    return missed


if __name__ == "__main__":
    sys.exit(main())
