"""How late the lock's output falls while things around it break. Linux only.

    python -m benchmarks.door_relock [--unlocks 20]

The real controller and scanner run on a simulated camera and pins, with 10,000 people enrolled.
The exit button unlocks, and lateness is the time between the two writes to the lock, less
open_seconds. Exits 1 if any relock is more than 100 ms late.
"""

import argparse
import os
import random
import resource
import signal
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from unittest import mock

from benchmarks.door_footprint import TARGET_PEOPLE, install_crowd
from edge_iris.door.hardware.pins import Input, Output, SimulatedPins
from edge_iris.door.ipc.requests import UnlockRequest
from edge_iris.door.ipc.socket import ask_daemon, read_status
from tests.door.paired import PairedDoor
from tests.door.running import CAMERA, DoorInThread, SteeredCamera, wait_until

OPEN_SECONDS = 0.2
TARGET_MS = 100


class TimedPins(SimulatedPins):
    def __init__(self) -> None:
        super().__init__({Input.EXIT_BUTTON: False})
        self.unlocked_at = self.locked_at = 0.0

    def write(self, output: Output, on: bool) -> None:
        super().write(output, on)
        if output is Output.LOCK:
            setattr(self, "unlocked_at" if on else "locked_at", time.monotonic())

    def close(self) -> None:
        if self.outputs[Output.LOCK]:
            self.write(Output.LOCK, False)


class Faults:
    """Each method sets a fault up, and may return something to do in the middle of each unlock."""

    def __init__(self, door: PairedDoor, camera: SteeredCamera, undo: ExitStack) -> None:
        self._door, self._camera, self._undo = door, camera, undo

    def no_fault(self) -> None:
        pass

    def scanner_killed(self) -> Callable[[], None]:
        return lambda: self._signal_scanner(signal.SIGKILL)

    def scanner_frozen(self) -> Callable[[], None]:
        return lambda: self._signal_scanner(signal.SIGSTOP)

    def scanner_spinning(self) -> None:
        self._camera.show("busy")

    def cores_overloaded(self) -> None:
        for _ in range(2 * len(os.sched_getaffinity(0))):
            hog = subprocess.Popen([sys.executable, "-c", "while True: pass"])
            self._undo.enter_context(hog)
            self._undo.callback(hog.kill)

    def camera_hung(self) -> None:
        self._camera.show("hung")

    def camera_unplugged(self) -> None:
        self._camera.show("unplugged")

    def bundle_reloading(self) -> Callable[[], None]:
        return self._door.config.bundle_file.touch

    def disk_full(self) -> None:
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
        self._undo.callback(resource.setrlimit, resource.RLIMIT_FSIZE, limits)

    def log_blocked(self) -> None:
        log = self._undo.enter_context(closing(sqlite3.connect(self._door.config.log_file)))
        log.execute("BEGIN EXCLUSIVE")

    def log_damaged(self) -> Callable[[], object]:
        return lambda: self._door.config.log_file.write_bytes(os.urandom(8192))

    def clock_jumping(self) -> Callable[[], object]:
        def jump() -> object:
            moment = random.uniform(0, 2e9)
            return self._undo.enter_context(mock.patch("time.time", return_value=moment))

        return jump

    def _signal_scanner(self, number: int) -> None:
        if pid := read_status(self._door.config).scanner_pid:
            with suppress(ProcessLookupError):
                os.kill(pid, number)


def measure(door: PairedDoor, fault: str, unlocks: int) -> tuple[list[float], float]:
    """The lateness of each relock, and the time from a stop in mid-unlock to locked, in ms."""
    camera, pins, late = SteeredCamera(door.folder), TimedPins(), []
    camera.show("nobody")
    with closing(DoorInThread(door.config, camera, pins)) as daemon, ExitStack() as undo:
        daemon.events.next("ready")
        meanwhile = getattr(Faults(door, camera, undo), fault)()
        for _ in range(unlocks):
            time.sleep(random.uniform(0.05, 0.15))
            pins.inputs[Input.EXIT_BUTTON] = True
            daemon.events.next("unlocked")
            pins.inputs[Input.EXIT_BUTTON] = False
            if meanwhile:
                meanwhile()
            daemon.events.next("locked")
            late.append(1000 * (pins.locked_at - pins.unlocked_at - OPEN_SECONDS))
        ask_daemon(door.config, UnlockRequest(60, "benchmark"))
        stopped_at = time.monotonic()
        daemon.stop.set()
        wait_until(lambda: not pins.outputs[Output.LOCK])
    return late, 1000 * (pins.locked_at - stopped_at)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--unlocks", type=int, default=20, help="under each fault")
    unlocks = parser.parse_args().unlocks
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        door = PairedDoor(Path(folder))
        door.configure(
            camera=CAMERA, lock={"open_seconds": OPEN_SECONDS}, scanner={"silent_seconds": 2}
        )
        install_crowd(door, TARGET_PEOPLE)
        print(f"{'ms late':18}{'median':>8}{'worst':>8}{'stop to locked':>16}")
        for fault in [name for name in vars(Faults) if not name.startswith("_")]:
            late, stop = measure(door, fault, unlocks)
            rows[fault] = max(*late, stop)
            name = fault.replace("_", " ")
            print(
                f"{name:18}{statistics.median(late):8.0f}{max(late):8.0f}{stop:16.0f}", flush=True
            )
    worst = max(rows.values())
    print(f"Worst {worst:.0f} ms; target {TARGET_MS} ms; load {os.getloadavg()[0]:.1f}")
    return worst > TARGET_MS


if __name__ == "__main__":
    sys.exit(main())
