"""The camera and its lamps, working together: asleep until an eye comes, then frame by frame."""

import random
from collections.abc import Generator
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from edge_iris.door.config import Config
from edge_iris.door.cues import Cue
from edge_iris.door.hardware.camera import Camera, CameraError, Frame
from edge_iris.door.hardware.lights import GpioSwitch, LampStep, Lights, Switch
from edge_iris.door.hardware.pi_camera import PiCamera
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.lingering import Lingerers
from edge_iris.vision.eye import Eye
from edge_iris.vision.liveness.glint_sequence import Lamp
from edge_iris.vision.pipeline import Reading
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.tracking.alignment import GAMMA
from edge_iris.vision.tracking.following import ClearShot, Follower, Sighting

FRAMES_PER_GLANCE = 3  # In an empty doorway only one of these is lit and looked at.
_UNTIMED_FRAMES = 50  # This many in a row that fit no step are a fault, not bad luck.
_UNLIT_CHANCE = 0.8  # That an unlit step comes as soon as it is due, so that none can be foreseen.
_GOOD_GREY, _DARKEST_GREY, _BRIGHTEST_GREY = 135, 95, 185  # Median around the iris.
_MOST_BRIGHTENING = 8  # At one go.
# Shares by which an iris may differ from its size in focus. Irises themselves differ by a tenth.
_FOCUS_SLACK, _REACH_OF_FOCUS = 0.1, 0.27


@dataclass(frozen=True, slots=True)
class View:
    """One lit frame, its lamp, and the eyes in it, best first.

    `shots` are of the frames before it, and are the only pictures fit to recognise or enrol.
    """

    frame: Frame
    lamp: Lamp
    sightings: list[Sighting]
    shots: list[ClearShot]

    @property
    def readings(self) -> list[Reading]:
        return [sighting.reading for sighting in self.sightings]

    @property
    def has_eye(self) -> bool:
        return bool(self.sightings)

    @property
    def good(self) -> list[Reading]:
        return [reading for reading in self.readings if reading.refusal is None]


class Doorway:
    """`randomness` picks the lights. Only a simulation may give predictable ones."""

    def __init__(
        self,
        camera: Camera,
        switch: Switch,
        config: Config,
        randomness: random.Random | None = None,
    ) -> None:
        self.randomness = randomness or random.SystemRandom()
        self.camera = camera
        self._lights = Lights(switch, camera.now)
        self.iris_pixels, self._usual_gain = config.camera.iris_pixels, config.camera.gain
        self._has_lamps = config.lights.left_pin is not None or config.lights.right_pin is not None
        self._follower = Follower(subtracting=self._has_lamps)
        self._untimed = 0

    def now(self) -> float:
        return self.camera.now()

    def watch(
        self, feedback: Feedback, wait_seconds: float, ignored: Lingerers | None = None
    ) -> Generator[View]:
        """Waits for an eye, then yields one view of each lit step, under a lamp drawn afresh.

        Ends only if no eye comes in time. Close it to put the lights out.
        """
        follower = self._follower = Follower(subtracting=self._has_lamps)
        started = unlit_asked_at = self.now()
        awake = False
        last = LampStep(None, started)
        try:
            for turn in cycle(range(FRAMES_PER_GLANCE)):
                # Frames come late, so the last unlit one must be past before the next is asked for.
                unlit_due = follower.wants_unlit and last.lamp and last.began > unlit_asked_at
                lit = not (unlit_due and self.randomness.random() < _UNLIT_CHANCE)
                lamp = self.randomness.choice(list(Lamp)) if (lit if awake else turn == 0) else None
                frame, step = self._advance(lamp, feedback)
                if lamp is None:
                    unlit_asked_at = self.now()
                if step and step is not last and step.began >= started:
                    last = step
                    if step.lamp is None:
                        follower.see_unlit(frame.image, frame.gain)
                    else:
                        view = self._view(frame, step.lamp, ignored)
                        if awake := awake or view.has_eye:
                            yield view
                        else:
                            follower.forget()
                glance_over = turn == FRAMES_PER_GLANCE - 1
                if not awake and glance_over and self.now() - started >= wait_seconds:
                    return
        finally:
            self._lights.shine(None)
            self._lights.set_white(False)
            follower.forget()

    def keep_to(self, reading: Reading) -> None:
        """For the rest of this watch, follows that eye alone and gives no more shots."""
        self._follower.keep_to(reading.eye.iris)

    def hurry(self, on: bool) -> None:
        """While on, the kept eye's pupil is not measured with care, and frames cost less."""
        self._follower.hurried = on

    def light_white(self) -> None:
        """For the rest of this watch."""
        self._lights.set_white(True)

    def still(self, lamp: Lamp | None, feedback: Feedback, white: bool = False) -> Frame:
        """A new frame under one lamp, or in the dark."""
        self._lights.set_white(white)
        started = self.now()
        try:
            while True:
                frame, step = self._advance(lamp, feedback)
                if step and step.began >= started and step.lamp is lamp:
                    return frame
        finally:
            self._lights.shine(None)
            self._lights.set_white(False)

    def rest(self, seconds: float, feedback: Feedback) -> int:
        """Lets time pass in the dark, and returns how many frames came."""
        until, frames = self.now() + seconds, 0
        while self.now() < until:
            self._advance(None, feedback)
            frames += 1
        return frames

    def out_of_range(self, reading: Reading) -> Refusal | None:
        """The focus is fixed, so an iris's size tells which side of it the eye is on."""
        slack = _FOCUS_SLACK if reading.refusal is Refusal.BLURRED else _REACH_OF_FOCUS
        size = 2 * reading.eye.iris.radius / self.iris_pixels
        if size > 1 + slack:
            return Refusal.TOO_CLOSE
        return Refusal.TOO_FAR if size < 1 / (1 + slack) else None

    def trouble(self, reading: Reading) -> Refusal | None:
        """What most needs to change for a better picture than this one."""
        if reading.refusal is Refusal.NO_EYE:
            return reading.refusal
        return self.out_of_range(reading) or reading.refusal

    def advice(self, reading: Reading) -> Cue:
        trouble = self.out_of_range(reading) or reading.refusal
        if trouble in (Refusal.TOO_FAR, Refusal.TOO_DARK):
            return Cue.CLOSER
        return Cue.FURTHER if trouble is Refusal.TOO_CLOSE else Cue.HOLD_STILL

    def close(self) -> None:
        self._lights.close()  # First, since closing a hung camera may never return.
        self.camera.close()

    def _view(self, frame: Frame, lamp: Lamp, ignored: Lingerers | None) -> View:
        sightings, shots = self._follower.see(frame.image, frame.gain), self._follower.take_shots()
        seen = [each.reading for each in sightings]
        if ignored:
            ignored.look(seen)
            sightings = [each for each in sightings if not ignored.holds(each.reading)]
            shots = [shot for shot in shots if not ignored.holds(shot.reading)]
        view = View(frame, lamp, sightings, shots)
        self.meter(frame, next((each.eye for each in view.readings or seen), None))
        return view

    def _advance(self, lamp: Lamp | None, feedback: Feedback) -> tuple[Frame, LampStep | None]:
        frame = self.camera.read()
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

    def meter(self, frame: Frame, eye: Eye | None) -> None:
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
            gain = frame.gain * min((_GOOD_GREY / grey) ** GAMMA, _MOST_BRIGHTENING)
            # An empty doorway is dark, and turning it up would dazzle the next face.
            self.camera.set_gain(gain if eye else min(gain, self._usual_gain))


def open_doorway(config: Config) -> Doorway:
    switch = GpioSwitch(config)  # First, to put out a lamp that a killed scanner left on.
    try:
        return Doorway(PiCamera(config.camera), switch, config)
    except CameraError:
        switch.close()
        raise
