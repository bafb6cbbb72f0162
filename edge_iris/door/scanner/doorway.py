"""The camera and its lamps, working together: asleep until an eye comes, then frame by frame."""

import random
from collections.abc import Generator
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from edge_iris.door.config import CameraConfig, Config
from edge_iris.door.hardware.camera import Camera, CameraError, Frame
from edge_iris.door.hardware.lights import GpioSwitch, LampStep, Lights, Switch
from edge_iris.door.hardware.pi_camera import PiCamera
from edge_iris.door.policy.cues import Cue
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.vision.eye import Eye
from edge_iris.vision.liveness import Lamp
from edge_iris.vision.pipeline import Reading, read_eyes
from edge_iris.vision.refusal import Refusal

FRAMES_PER_GLANCE = 3  # In an empty doorway only one of these is lit and looked at.
_UNTIMED_FRAMES = 50  # This many in a row that fit no step are a fault, not bad luck.
_GOOD_GREY, _DARKEST_GREY, _BRIGHTEST_GREY = 135, 95, 185  # Median around the iris.
_FOCUS_SLACK = 0.1  # Share by which an iris may differ from its size in focus.


@dataclass(frozen=True, slots=True)
class View:
    """One frame, the lamp that lit it, and the eyes in it, best first."""

    frame: Frame
    lamp: Lamp
    readings: list[Reading]

    @property
    def has_eye(self) -> bool:
        return bool(self.readings)

    @property
    def good(self) -> list[Reading]:
        return [reading for reading in self.readings if reading.refusal is None]


class Doorway:
    """`randomness` picks the lamps. Only a simulation may give predictable ones."""

    def __init__(
        self,
        camera: Camera,
        switch: Switch,
        config: CameraConfig,
        randomness: random.Random | None = None,
    ) -> None:
        self._camera = camera
        self._lights = Lights(switch, camera.now)
        self._config = config
        self._randomness = randomness or random.SystemRandom()
        self._untimed = 0

    def now(self) -> float:
        return self._camera.now()

    def watch(self, feedback: Feedback, wait_seconds: float) -> Generator[View]:
        """Waits for an eye, then yields one view of each step, each under a lamp drawn afresh.

        Ends only if no eye comes in time. Close it to put the lamps out.
        """
        started = self.now()
        awake = False
        last_step = None
        try:
            for turn in cycle(range(FRAMES_PER_GLANCE)):
                lamp = self._randomness.choice(list(Lamp)) if awake or turn == 0 else None
                frame, step = self._advance(lamp, feedback)
                if step and step.lamp and step is not last_step and step.began >= started:
                    last_step = step
                    view = View(frame, step.lamp, read_eyes(frame.image))
                    self._meter(frame, view.readings[0].eye if view.has_eye else None)
                    awake = awake or view.has_eye
                    if awake:
                        yield view
                glance_over = turn == FRAMES_PER_GLANCE - 1
                if not awake and glance_over and self.now() - started >= wait_seconds:
                    return
        finally:
            self._lights.shine(None)

    def still(self, lamp: Lamp | None, feedback: Feedback) -> Frame:
        """A new frame under one lamp, or in the dark."""
        started = self.now()
        try:
            while True:
                frame, step = self._advance(lamp, feedback)
                if step and step.began >= started and step.lamp is lamp:
                    return frame
        finally:
            self._lights.shine(None)

    def rest(self, seconds: float, feedback: Feedback) -> int:
        """Lets time pass in the dark, and returns how many frames came."""
        until, frames = self.now() + seconds, 0
        while self.now() < until:
            self._advance(None, feedback)
            frames += 1
        return frames

    def advice(self, reading: Reading) -> Cue:
        """What the person should do to give a better picture than this one."""
        if reading.refusal in (Refusal.TOO_FAR, Refusal.TOO_DARK):
            return Cue.CLOSER
        if reading.refusal is Refusal.TOO_CLOSE:
            return Cue.FURTHER
        if reading.refusal is Refusal.BLURRED:
            # The focus is fixed, so the iris's size tells which side of it the eye is on.
            excess = 2 * reading.eye.iris.radius / self._config.iris_pixels - 1
            if abs(excess) > _FOCUS_SLACK:
                return Cue.FURTHER if excess > 0 else Cue.CLOSER
        return Cue.HOLD_STILL

    def close(self) -> None:
        self._lights.close()  # First, since closing a hung camera may never return.
        self._camera.close()

    def _advance(self, lamp: Lamp | None, feedback: Feedback) -> tuple[Frame, LampStep | None]:
        frame = self._camera.read()
        self._lights.shine(lamp)
        feedback.beat()
        step = self._lights.step_of(frame)
        self._untimed = 0 if step else self._untimed + 1
        if self._untimed >= _UNTIMED_FRAMES:
            raise CameraError(
                "The camera's frames cannot be tied to the lights: their timestamps do not fit. "
                "Fit a Raspberry Pi camera module, and stop other heavy work on this computer."
            )
        return frame, step

    def _meter(self, frame: Frame, eye: Eye | None) -> None:
        """Exposes for the eye: a lamp is six times brighter at 10 cm than at 25."""
        if eye is None:
            region = frame.image[::16, ::16]
        else:
            reach = 1.3 * eye.iris.radius
            top, left = (max(0, int(at - reach)) for at in (eye.iris.y, eye.iris.x))
            region = frame.image[top : top + int(2 * reach) : 4, left : left + int(2 * reach) : 4]
        grey = max(float(np.median(region)), 1.0)
        if not _DARKEST_GREY <= grey <= _BRIGHTEST_GREY:
            # Scaling the frame's own gain, not the last one asked for, cannot overshoot.
            gain = frame.gain * _GOOD_GREY / grey
            # An empty doorway is dark, and turning it up would dazzle the next face.
            self._camera.set_gain(gain if eye else min(gain, self._config.gain))


def open_doorway(config: Config) -> Doorway:
    switch = GpioSwitch(config)  # First, to put out a lamp that a killed scanner left on.
    try:
        return Doorway(PiCamera(config.camera), switch, config.camera)
    except CameraError:
        switch.close()
        raise
