"""A door whose camera asks the most of its memory, for `benchmarks.door_footprint`.

    python -m benchmarks.busy_camera CONFIG

The door's own camera code runs on a stand-in for picamera2, with frames of the real size and four
buffers. It shows the pictures in the config's folder, so that no renderer is counted, and the
scanner is held up so that its queue of frames is always full.
"""

import sys
import time
from collections import deque
from pathlib import Path

import msgspec

from edge_iris.door.config import Config
from edge_iris.door.config_file import load_config
from edge_iris.door.daemon import run_door
from edge_iris.door.hardware.pins import SimulatedPins

CAMERA_BUFFERS = 4
_HELD_UP_SECONDS = 0.15


class _Lamps:
    def __init__(self, now) -> None:
        self._now, self._changes = now, deque([(0.0, None)], maxlen=16)

    def at(self, seconds: float) -> int:
        return next((lamp or 0 for at, lamp in reversed(self._changes) if at <= seconds), 0)

    def set(self, lamp) -> None:
        self._changes.append((self._now(), lamp))

    def set_white(self, on: bool) -> None: ...

    def close(self) -> None: ...


class BusyCamera:
    def __call__(self, config: Config):
        """This runs in the scanner, and the controller must not load what it imports."""
        from types import SimpleNamespace

        import numpy as np

        from edge_iris.door.hardware.pi_camera import PiCamera
        from edge_iris.door.scanner.doorway import Doorway
        from tests.door.fake_picamera2 import fit_camera

        class HeldUp(PiCamera):
            def wait(self) -> None:
                super().wait()
                time.sleep(_HELD_UP_SECONDS)

        folder = config.door.key_file.parent
        (sensors := folder / f"sensors-{time.time_ns()}").mkdir()
        patch = SimpleNamespace(setattr=setattr, setitem=dict.__setitem__)
        fake, pictures = fit_camera(patch, sensors), np.load(folder / "pictures.npy")
        lamps, (_, rows, columns) = _Lamps(lambda: fake.time), pictures.shape
        buffers = np.full((CAMERA_BUFFERS, 1296 * 3 // 2, 2304), 20, np.uint8)

        def fill(number: int):
            buffer = buffers[number % CAMERA_BUFFERS]
            buffer[300 : 300 + rows, 200 : 200 + columns] = pictures[
                lamps.at(fake.readout_of(number))
            ]
            return buffer

        fake.buffer_of = fill
        return Doorway(HeldUp(config.camera), lamps, config)


if __name__ == "__main__":
    import edge_iris.door.cli.main  # noqa: F401 - A real controller has loaded its commands.
    from benchmarks import busy_camera  # The scanner cannot find a class of `__main__`.

    run_door(
        load_config(Path(sys.argv[1])),
        lambda event: print(msgspec.json.encode(event).decode(), flush=True),
        open_doorway=busy_camera.BusyCamera(),
        pins=SimulatedPins(),
    )
