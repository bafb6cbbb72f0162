"""Real daemons for tests, and a camera whose visitors and faults a test can steer."""

import json
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import msgspec

from edge_iris.door.daemon import run_door
from edge_iris.door.hardware.pins import Input, SimulatedPins
from edge_iris.door.ipc.socket import read_status

PATIENCE_SECONDS = 90  # Only a failing test waits this long.
COMMAND = [sys.executable, "-m", "edge_iris.door.cli.main"]
CAMERA = {"source": "picamera2"}


def wait_until(condition, explain=lambda: ""):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting: {explain()}"
        time.sleep(0.005)
    return result


def scanner_pid(config):
    return wait_until(lambda: (now := read_status(config)).scanner_ready and now.scanner_pid)


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text(encoding="ascii").split()[2] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


class Heard(list):
    """A door's events, as dictionaries."""

    place = 0

    def next(self, event, containing=""):
        """Waits for such an event after the last one that this returned."""

        def find():
            while self.place < len(self):
                found, self.place = self[self.place], self.place + 1
                if found["event"] == event and containing in (found["reason"] or ""):
                    return found
            return None

        return wait_until(find, lambda: f"{event} {containing!r} in {self[-20:]}")

    def of(self, *kinds):
        return [found for found in self if found["event"] in kinds]


class DoorInThread:
    """The controller in this process, where a test can reach its pins."""

    def __init__(self, config, camera=None, pins=None):
        self.config, self.events = config, Heard()
        self.pins = pins or SimulatedPins(dict.fromkeys(Input, False))
        self.stop = threading.Event()
        self._thread = threading.Thread(
            target=run_door,
            args=[config, lambda event: self.events.append(msgspec.to_builtins(event))],
            kwargs={"open_doorway": camera, "pins": self.pins, "stop": self.stop},
            daemon=True,
        )
        self._thread.start()

    def press_exit(self):
        """Presses the exit button until the door unlocks, and returns the unlock and the lock."""
        self.pins.inputs[Input.EXIT_BUTTON] = True
        unlocked = self.events.next("unlocked", "exit button")
        self.pins.inputs[Input.EXIT_BUTTON] = False
        return unlocked, self.events.next("locked")

    def join(self):
        self._thread.join(PATIENCE_SECONDS)
        assert not self._thread.is_alive()

    def close(self):
        self.stop.set()
        self.join()


class DoorInProcess:
    """`edge-iris-door run --json`, or another `command` that takes a config and prints events."""

    def __init__(self, config_file, command=(*COMMAND, "run", "--json", "--config"), **options):
        self.events = Heard()
        self.process = subprocess.Popen([*command, config_file], stdout=subprocess.PIPE, **options)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                self.events.append(json.loads(line))

    def join(self):
        status = self.process.wait(PATIENCE_SECONDS)
        self._reader.join(PATIENCE_SECONDS)
        return status

    def close(self):
        self.process.kill()
        self.join()


@dataclass(frozen=True)
class SteeredCamera:
    """Opens the door's real camera code on a simulated camera, which obeys a file."""

    folder: Path

    def show(self, sight):
        """Takes "nobody", "unplugged", "hung", "busy" or the name of a picture in the folder."""
        (self.folder / "next sight").write_text(sight, encoding="utf-8")
        (self.folder / "next sight").replace(self.folder / "sight")

    def __call__(self, config):
        from edge_iris.simulation.doorway import Conditions, SimulatedCamera, simulated_doorway
        from edge_iris.vision.tracking.picture import Region

        self._look(0, Conditions(), Region(0, 0, 8, 8))
        return simulated_doorway(SimulatedCamera(self._look, real_time=True))

    def _look(self, seconds, now, region):
        from edge_iris.door.hardware.camera import CameraError
        from edge_iris.images.pictures import read_image
        from edge_iris.simulation.doorway import held_up, nobody

        match sight := (self.folder / "sight").read_text(encoding="utf-8"):
            case "nobody":
                return nobody(seconds, now, region)
            case "unplugged":
                raise CameraError("No camera is connected.")
            case "hung":
                time.sleep(3600)
            case "busy":
                sum(range(10**12))  # Holds the interpreter's lock throughout.
        return held_up(read_image(self.folder / sight))(seconds, now, region)
