"""A doorway without hardware: its pictures answer the lamps, 14 a second and two frames late."""

import random
import time
from collections import deque
from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.door.config import CameraConfig, Config, Driver, LightsConfig, LockConfig
from edge_iris.door.hardware.camera import FRAMES_PER_SECOND, Frame
from edge_iris.door.scanner.doorway import Doorway
from edge_iris.vision.liveness import Lamp

SIZE = (480, 360)
IRIS_RADIUS = 72  # Pixels, for an eye in focus.
FRAMES_LATE = 2
CONFIG = Config(
    lock=LockConfig(Driver.SIMULATED),
    camera=CameraConfig(iris_pixels=2 * IRIS_RADIUS),
    lights=LightsConfig(left_pin=23, right_pin=24, white_pin=25),
)

_PERIOD = 1 / FRAMES_PER_SECOND
_UNLIT = 0.1  # Share of the light that is there without the lamps.
_NOISE = 2.0  # Grey levels.

Picture = NDArray[np.uint8]
Sight = Callable[[float, Lamp | None], Picture]
"""What stands before the camera at a time, in seconds, under a lamp."""


def nobody(seconds: float, lamp: Lamp | None) -> Picture:
    """The lamps do not reach across an empty doorway."""
    return np.full(SIZE[::-1], 20, np.uint8)


@cache
def _noise(count: int) -> NDArray[np.int8]:
    """Each frame takes its noise from another place in one stock, which is far cheaper."""
    return np.random.default_rng(0).normal(0, _NOISE, count).round().astype(np.int8)


class SimulatedCamera:
    """Both the camera and the lamps' switch. Its clock advances by one frame at each read.

    With `real_time` it also waits for each frame, as a door that people watch should.
    """

    def __init__(self, sight: Sight, seed: int = 0, *, real_time: bool = False) -> None:
        self.sight = sight
        self.lamp: Lamp | None = None
        self._real_time = real_time
        self._due = time.monotonic()
        self._frames = 0
        self._gain = CONFIG.camera.gain
        self._queue = deque[tuple[Lamp | None, float]]([(None, self._gain)] * (FRAMES_LATE - 1))
        self._rng = np.random.default_rng([seed, 6])

    def now(self) -> float:
        return self._frames * _PERIOD

    def read(self) -> Frame:
        if self._real_time:
            self._due = max(self._due + _PERIOD, time.monotonic())
            time.sleep(max(0.0, self._due - time.monotonic()))
        self._queue.append((self.lamp, self._gain))
        lamp, gain = self._queue.popleft()
        self._frames += 1
        middle = self.now() - (FRAMES_LATE - 0.5) * _PERIOD
        picture = self.sight(middle, lamp)
        start = self._rng.integers(picture.size)
        noise = _noise(2 * picture.size)[start : start + picture.size].reshape(picture.shape)
        brightness = gain / CONFIG.camera.gain * (1 if lamp else _UNLIT)
        # A glint is far beyond white, so less gain does not grey it.
        image = cv2.addWeighted(picture, brightness, noise, 1, 0, dtype=cv2.CV_8U)
        image = cv2.max(image, cv2.inRange(picture, 255, 255)) if lamp else image
        return Frame(np.asarray(image, np.uint8), middle - _PERIOD / 4, middle + _PERIOD / 4, gain)

    def set_gain(self, gain: float) -> None:
        self._gain = min(gain, 16)

    def set(self, lamp: Lamp | None) -> None:
        self.lamp = lamp

    def close(self) -> None:
        self.lamp = None


def simulated_doorway(camera: SimulatedCamera, seed: int | None = None) -> Doorway:
    """The door's own camera code on a simulated camera. A seed makes the lamps repeatable."""
    randomness = None if seed is None else random.Random(seed)
    return Doorway(camera, camera, CONFIG.camera, randomness)
