"""A doorway without hardware: a camera whose pictures answer the lights, on a clock of its own."""

import math
import random
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from edge_iris.door.config import Config, Driver, LightsConfig, LockConfig
from edge_iris.door.hardware.camera import FRAMES_PER_SECOND, MOST_GAIN, Frame
from edge_iris.door.scanner.doorway import Doorway
from edge_iris.simulation import reader_head as head
from edge_iris.simulation.camera import GAMMA, grain, to_light
from edge_iris.simulation.fields import Field
from edge_iris.simulation.outlooks import Outlook
from edge_iris.vision.liveness.glint_sequence import Lamp
from edge_iris.vision.tracking.picture import Grey, Region, WholePicture

CONFIG = Config(
    lock=LockConfig(Driver.SIMULATED),
    lights=LightsConfig(left_pin=23, right_pin=24, white_pin=25),
)

_PERIOD = 1 / FRAMES_PER_SECOND
_WHITE = 2**16 - 1
# A Pi 4 joins these points of a tone curve by straight lines, so its darkest tones are linear.
_KNOTS = np.r_[0:16384:1024, 16384:32768:2048, 32768:65537:4096] / 65536


@dataclass(frozen=True, slots=True)
class Surroundings:
    """What is the same for every visitor to one door. The default is a hall."""

    lux: float = 100.0  # On a face, with the spectrum of daylight.
    outlook: Outlook | None = None
    filter_lux: float = head.BAND_PASS_LUX
    haze: float = 0.03
    white_leds: int = head.WHITE_LEDS

    @property
    def daylight(self) -> float:
        """As the camera sees it, against one lamp's light at the working distance."""
        return self.lux / self.filter_lux


@dataclass(frozen=True, slots=True)
class Conditions:
    """What one frame is exposed under."""

    lamp: Lamp | None = None
    # When the white LED went on and off, in seconds from now. If it is still on, off is infinite.
    white: tuple[tuple[float, float], ...] = ()
    surroundings: Surroundings = Surroundings()
    focus_cm: float = head.WORKING_CM


Sight = Callable[[float, Conditions, Region], Field]
"""The light on part of the sensor at a time in seconds. 1 is white at the usual gain."""


def nobody(seconds: float, conditions: Conditions, region: Region) -> Field:
    """The lamps do not reach across an empty doorway."""
    return np.full(region.shape, 0.002 + 0.1 * conditions.surroundings.daylight, np.float32)


def held_up(picture: Grey, at: tuple[int, int] = (832, 408)) -> Sight:
    """A matt picture that does not move, with its corner `at` a pixel of the frame."""
    light = to_light(picture / np.float32(255))

    def sight(seconds: float, conditions: Conditions, region: Region) -> Field:
        falling = bool(conditions.lamp) + conditions.surroundings.daylight
        place = np.array([[1.0, 0, at[0]], [0, 1, at[1]]])
        return projected(light, place, region) * np.float32(falling)

    return sight


def projected(light: Field, place: Field, region: Region) -> Field:
    """What a region shows of a picture that the affine map `place` puts into the frame."""
    step = region.step
    corner = np.array([region.left, region.top]) + (step - 1) / 2
    onto = np.column_stack([place[:, :2], place[:, 2] - corner]) / step
    if (span := round(step / abs(place[0, 0]))) > 1:
        light = np.asarray(cv2.blur(light, (span, span)))
    size = region.shape[::-1]
    return np.asarray(cv2.warpAffine(light, onto, size, borderMode=cv2.BORDER_REPLICATE))


def photographed(
    light: Field,
    rng: np.random.Generator,
    gain: float = head.USUAL_GAIN,
    haze: float = 0.0,
    step: int = 1,
) -> Grey:
    """A sight's light as the camera gives it. Each pixel is the mean of `step` by `step`."""
    veil = haze * cv2.mean(np.minimum(light[::8, ::8], 2))[0]
    scale = _WHITE * gain / head.USUAL_GAIN
    exposed = cv2.addWeighted(light, (1 - haze) * scale, light, 0, veil * scale)
    # A gain under 1 is a shorter exposure, which leaves as many electrons in a white pixel.
    electron = _WHITE * max(gain, 1) / head.FULL_WELL / step**2
    variance = cv2.addWeighted(exposed, electron, exposed, 0, (electron * head.READ_NOISE) ** 2)
    noise = cv2.sqrt(np.abs(variance, out=variance)) * grain(light.shape, rng)
    levels = np.asarray(cv2.add(exposed, noise, dtype=cv2.CV_16U), np.uint16)  # This clips them.
    return np.asarray(_tone_curve().take(levels, mode="clip"), np.uint8)


@cache
def _tone_curve() -> Grey:
    tones = np.interp(np.linspace(0, 1, _WHITE + 1), _KNOTS, _KNOTS ** (1 / GAMMA))
    return np.asarray(np.rint(255 * tones), np.uint8)


@dataclass(frozen=True, slots=True)
class _LazyPicture:
    """Only the parts that the door reads are rendered."""

    read: Callable[[Region], Grey]
    shape: tuple[int, ...] = head.FRAME_SIZE[::-1]


@dataclass(frozen=True, slots=True)
class _Setting:
    since: float
    gain: float
    focus_cm: float


class SimulatedCamera:
    """Both the camera and the lights' switch.

    Its clock moves on while the door waits for a frame, and by the processor time that the door
    uses, multiplied by `slowdown`. Frames are delivered meanwhile, as a real camera's thread does.
    That thread's work is charged as if it shared the door's one core, and `copying_seconds` is what
    it costs to take one frame from a real camera. With `real_time`, waiting also takes real time.
    """

    can_focus = True
    binning = head.BINNING
    has_plain_tones = True

    def __init__(
        self,
        sight: Sight,
        seed: int = 0,
        surroundings: Surroundings | None = None,
        *,
        slowdown: float = 0.0,
        copying_seconds: float = 0.0,
        real_time: bool = False,
        lens_error: float = 0.0,
    ) -> None:
        self.sight = sight
        self.lamp: Lamp | None = None
        self.white: list[tuple[float, float]] = []  # When it went on and off.
        self.processor_seconds = 0.0  # What the door has used, without the rendering.
        self._surroundings = surroundings or Surroundings()
        self._slowdown, self._real_time = slowdown, real_time
        self._copying_seconds, self._camera_seconds = copying_seconds, 0.0
        self._lens_error = lens_error  # Dioptres by which the lens falls short of its setting.
        self._seed, self._time, self._frames = seed, 0.0, 0
        self._deliver: Callable[[Frame], None] = lambda frame: None
        self._delivering = False
        self._lamps: deque[Lamp | None] = deque([None], maxlen=head.FRAMES_IN_PIPELINE + 1)
        first = _Setting(-math.inf, CONFIG.camera.gain, self._focus_at(100 / head.WORKING_CM))
        self._settings = deque([first], maxlen=32)
        self._due, self._counted = time.monotonic(), time.thread_time()

    def start(self, deliver: Callable[[Frame], None]) -> None:
        self._deliver = deliver

    def now(self) -> float:
        if not self._delivering:
            self.pass_time(0)
        return self._time

    def pass_time(self, seconds: float) -> None:
        """Lets time pass in which the door reads nothing."""
        self._count_work()
        until, self._delivering = self._time + seconds, True
        try:
            while (self._frames + 1) * _PERIOD <= until + 1e-9:
                self._frames += 1
                self._time = self._frames * _PERIOD
                self._lamps.append(self.lamp)
                frame, started = self._expose(), time.thread_time()
                self._deliver(frame)
                work = self._copying_seconds + time.thread_time() - started
                self.processor_seconds += work
                self._camera_seconds += work
        finally:
            self._time, self._delivering = max(until, self._time), False
            self._counted = time.thread_time()

    def wait(self) -> None:
        self.pass_time(0)
        self.pass_time((self._frames + 1) * _PERIOD - self._time)
        if self._real_time:
            self._due = max(self._due + _PERIOD, time.monotonic() - 0.5)
            time.sleep(max(0.0, self._due - time.monotonic()))

    def set_gain(self, gain: float) -> None:
        self._change(replace(self._settings[-1], gain=min(max(gain, 0.05), MOST_GAIN)))

    def set_lens(self, dioptres: float) -> None:
        self._change(replace(self._settings[-1], focus_cm=self._focus_at(dioptres)))

    def set(self, lamp: Lamp | None) -> None:
        self.lamp = lamp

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

    def _count_work(self) -> None:
        work = time.thread_time() - self._counted
        self.processor_seconds += work
        camera_share = self._slowdown * self._camera_seconds / (max(self._frames, 1) * _PERIOD)
        self._time += self._slowdown * work / max(1 - camera_share, 0.1)

    def _focus_at(self, dioptres: float) -> float:
        return 100 / max(dioptres - self._lens_error, 0.1)

    def _change(self, setting: _Setting) -> None:
        shows_at = self.now() + head.CONTROL_DELAY_FRAMES * _PERIOD
        self._settings.append(replace(setting, since=shows_at))

    def _expose(self) -> Frame:
        middle = (self._frames - head.FRAMES_IN_PIPELINE - 0.5) * _PERIOD
        shown = [each for each in self._settings if each.since <= middle]
        setting, sight, number = (shown or self._settings)[-1], self.sight, self._frames
        white = tuple((on - middle, off - middle) for on, off in self.white)
        conditions = Conditions(self._lamps[0], white, self._surroundings, setting.focus_cm)

        def read(region: Region) -> Grey:
            self._count_work()
            rng, haze = np.random.default_rng([self._seed, number]), self._surroundings.haze
            try:
                light = sight(middle, conditions, region)
                grey = photographed(light, rng, setting.gain, haze, region.step)
            finally:
                self._counted = time.thread_time()  # Rendering is not the door's work.
            if region.step > 1:  # Shrinking a real frame is, so the same work is done here.
                WholePicture(_blank_frame()).read(region)
            return grey

        half = head.EXPOSING_SECONDS / 2
        return Frame(_LazyPicture(read), middle - half, middle + half, setting.gain)


@cache
def _blank_frame() -> Grey:
    return np.full(head.FRAME_SIZE[::-1], 1, np.uint8)


def simulated_doorway(
    camera: SimulatedCamera, seed: int | None = None, config: Config = CONFIG
) -> Doorway:
    """The door's own camera code on a simulated camera. A seed makes the lights repeatable."""
    return Doorway(camera, camera, config, None if seed is None else random.Random(seed))
