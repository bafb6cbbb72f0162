"""A doorway without hardware: its pictures answer the lights, 14 a second and two frames late."""

import math
import random
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.door.config import CameraConfig, Config, Driver, LightsConfig, LockConfig
from edge_iris.door.hardware.camera import FRAMES_PER_SECOND, Frame
from edge_iris.door.scanner.doorway import Doorway
from edge_iris.simulation.camera import Optics, develop, to_light
from edge_iris.simulation.fields import Field
from edge_iris.simulation.outlooks import Outlook
from edge_iris.vision.liveness.glint_sequence import Lamp

SIZE = (480, 360)
IRIS_RADIUS = 72  # Pixels, for an eye in focus.
CONFIG = Config(
    lock=LockConfig(Driver.SIMULATED),
    camera=CameraConfig(iris_pixels=2 * IRIS_RADIUS),
    lights=LightsConfig(left_pin=23, right_pin=24, white_pin=25),
)

_PERIOD = 1 / FRAMES_PER_SECOND
_NOISE = 1.5  # Grey levels at a gain of 1.

Pixels = NDArray[np.uint8]


@dataclass(frozen=True, slots=True)
class Surroundings:
    """What is the same for every visitor to one door."""

    daylight: float = 0.1  # On a face, against one lamp's light at the distance of focus.
    outlook: Outlook | None = None
    haze: float = 0.03


@dataclass(frozen=True, slots=True)
class Conditions:
    """What one frame is exposed under."""

    lamp: Lamp | None = None
    # When the white LED went on and off, in seconds from now. If it is still on, off is infinite.
    white: tuple[tuple[float, float], ...] = ()
    surroundings: Surroundings = Surroundings()
    focus_cm: float = CONFIG.camera.focus_cm

    @property
    def white_is_on(self) -> bool:
        return any(on <= 0 < off for on, off in self.white)


Sight = Callable[[float, Conditions], Field]
"""The light from whatever is there at a time in seconds. 1 is white at the usual gain."""


def nobody(seconds: float, conditions: Conditions) -> Field:
    """The lamps do not reach across an empty doorway."""
    return np.full(SIZE[::-1], 0.002 + 0.1 * conditions.surroundings.daylight, np.float32)


def held_up(picture: Pixels) -> Sight:
    """A matt picture that fills the frame, and does not move."""
    light = to_light(picture / np.float32(255))
    return lambda seconds, conditions: (
        light * np.float32(bool(conditions.lamp) + conditions.surroundings.daylight)
    )


@dataclass(frozen=True, slots=True)
class _Setting:
    since: float
    lamp: Lamp | None
    gain: float


class SimulatedCamera:
    """Both the camera and the lights' switch, with a clock of its own.

    Each read moves the clock on to the next frame. So does the processor time that the door used
    since the last one, multiplied by `slowdown`: frames that come meanwhile are lost. With
    `real_time` a read also waits, as at a door that people watch. With `size`, pictures are padded
    to that of a real camera's, so that searching a whole one costs as much.
    """

    can_focus = True

    def __init__(
        self,
        sight: Sight,
        seed: int = 0,
        surroundings: Surroundings | None = None,
        *,
        slowdown: float = 0.0,
        real_time: bool = False,
        size: tuple[int, int] | None = None,
        lens_error: float = 0.0,
    ) -> None:
        self.sight = sight
        self.lamp: Lamp | None = None
        self.white: list[tuple[float, float]] = []  # When it went on and off.
        self._surroundings = surroundings or Surroundings()
        self._slowdown, self._real_time, self._size = slowdown, real_time, size
        self._lens_error = lens_error  # Dioptres by which the lens falls short of its setting.
        self.set_lens(100 / CONFIG.camera.focus_cm)
        self._due = time.monotonic()
        self._frames = 0
        self._idle_at = time.thread_time()
        self._gain = CONFIG.camera.gain
        self._settings = deque([_Setting(-math.inf, None, self._gain)], maxlen=16)
        self._rng = np.random.default_rng([seed, 6])

    def now(self) -> float:
        return self._frames * _PERIOD + self._slowdown * (time.thread_time() - self._idle_at)

    def wait(self, seconds: float) -> None:
        """Lets time pass in which nobody reads."""
        self._frames += math.ceil(seconds / _PERIOD)

    def read(self) -> Frame:
        self._frames = math.floor(self.now() / _PERIOD + 1e-6) + 1
        if self._real_time:
            self._due = max(self._due + _PERIOD, time.monotonic())
            time.sleep(max(0.0, self._due - time.monotonic()))
        middle = (self._frames - 1.5) * _PERIOD
        setting = next(each for each in reversed(self._settings) if each.since <= middle)
        white = tuple((on - middle, off - middle) for on, off in self.white)
        conditions = Conditions(setting.lamp, white, self._surroundings, self._focus_cm)
        light = self.sight(middle, conditions)
        image = photographed(light, self._rng, setting.gain, self._surroundings.haze)
        if self._size:
            across, down = ((self._size[way] - image.shape[1 - way]) // 2 for way in (0, 1))
            padded = cv2.copyMakeBorder(image, down, down, across, across, cv2.BORDER_REPLICATE)
            image = np.asarray(padded, np.uint8)
        self._idle_at = time.thread_time()  # Rendering is not the door's work.
        return Frame(image, middle - _PERIOD / 4, middle + _PERIOD / 4, setting.gain)

    def set_gain(self, gain: float) -> None:
        self._gain = min(max(gain, 0.05), 16)
        self.set(self.lamp)

    def set_lens(self, dioptres: float) -> None:
        self._focus_cm = 100 / max(dioptres - self._lens_error, 0.1)

    def set(self, lamp: Lamp | None) -> None:
        self.lamp = lamp
        self._settings.append(_Setting(self.now(), lamp, self._gain))

    @property
    def white_is_on(self) -> bool:
        return bool(self.white) and self.white[-1][1] == math.inf

    def set_white(self, on: bool) -> None:
        if on and not self.white_is_on:
            self.white = [*self.white[-3:], (self.now(), math.inf)]
        elif self.white_is_on and not on:
            self.white[-1] = self.white[-1][0], self.now()

    def close(self) -> None:
        self.set(None)
        self.set_white(False)


def photographed(
    light: Field, rng: np.random.Generator, gain: float = CONFIG.camera.gain, haze: float = 0.0
) -> Pixels:
    """A sight's light as a frame. A gain under 1 is a shorter exposure, which adds no noise."""
    exposed = light * np.float32(min(gain, 1) / CONFIG.camera.gain)
    return develop(exposed, Optics(blur=0, haze=haze, gain=max(gain, 1), noise=_NOISE), rng)


def simulated_doorway(camera: SimulatedCamera, seed: int | None = None) -> Doorway:
    """The door's own camera code on a simulated camera. A seed makes the lights repeatable."""
    randomness = None if seed is None else random.Random(seed)
    return Doorway(camera, camera, CONFIG, randomness)
