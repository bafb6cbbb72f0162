"""The camera and its lights. The lamps keep the camera's pace, however long the analysis takes."""

import random
import threading
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace

import msgspec

from edge_iris.door.calibration import Focus, stored_focus
from edge_iris.door.config import Config
from edge_iris.door.hardware.camera import Camera, CameraError, Frame
from edge_iris.door.hardware.lights import GpioSwitch, LampStep, Lights, Switch
from edge_iris.door.hardware.pi_camera import PiCamera
from edge_iris.door.scanner.controls import Controls, DoorOptics, Lamps
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.errors import EdgeIrisError
from edge_iris.vision.liveness.glint_sequence import Lamp

FRAMES_PER_GLANCE = 3
_FRAMES_PER_UNLIT = 5
_MOST_WAITING = 6  # Frames of 3 MB each. The oldest is dropped to make room.
_UNTIMED_FRAMES = 100  # This many in a row that fit no step are a fault, not bad luck.


class Doorway:
    """`randomness` picks the lamps. Only a simulation may give predictable ones."""

    def __init__(
        self,
        camera: Camera,
        switch: Switch,
        config: Config,
        randomness: random.Random | None = None,
    ) -> None:
        self.camera, self._config = camera, config
        self._randomness = randomness or random.SystemRandom()
        self._lights = Lights(switch, camera.now)
        self.use_focus(Focus.nominal(config.camera))
        # The camera's thread shares the lights and all that follows.
        self._lock = threading.RLock()
        self._pattern, self._turn = Lamps.OFF, 0
        self._waiting: deque[Frame] = deque(maxlen=_MOST_WAITING)
        self._wanted_since: float | None = None
        self._last_step: LampStep | None = None
        self._untimed = 0
        self._started = False

    def now(self) -> float:
        return self.camera.now()

    def use_focus(self, focus: Focus) -> None:
        camera, lights = self._config.camera, self._config.lights
        self.optics = DoorOptics(
            camera.focus_cm,
            focus.iris_pixels / self.camera.binning,
            focus.lens_position,
            self.camera.can_focus,
            camera.gain,
            has_lamps=lights.left_pin is not None or lights.right_pin is not None,
        )
        self.camera.set_lens(focus.lens_position)

    def frames(self, controls: Callable[[], Controls], feedback: Feedback) -> Generator[Frame]:
        """Yields frames in order, and obeys `controls` before each. Close it to end the lights."""
        if not self._started:
            self._started = True
            self.camera.start(self._deliver)
        obeyed, self._wanted_since = Controls(Lamps.OFF), self.now()
        try:
            while True:
                obeyed = self._obey(controls(), obeyed)
                while (frame := self._next()) is None:
                    self.camera.wait()
                    feedback.beat()
                if frame.backlog:
                    feedback.beat()
                yield frame
        finally:
            with self._lock:
                self._wanted_since, self._pattern = None, Lamps.OFF
                self._waiting.clear()
                self._lights.shine(None)
                self._lights.set_white(False)
            if obeyed.lens is not None:
                self.camera.set_lens(self.optics.lens_position)

    def still(self, lamp: Lamp | None, feedback: Feedback) -> Frame:
        """A new frame under one lamp, or in the dark."""
        controls, started = Controls(Lamps[lamp.name] if lamp else Lamps.OFF), self.now()
        with closing(self.frames(lambda: controls, feedback)) as frames:
            return next(each for each in frames if each.lamp is lamp and each.began >= started)

    def rest(self, seconds: float, feedback: Feedback) -> int:
        """Lets time pass in the dark, and returns how many frames came that could be used."""
        until = self.now() + seconds
        with closing(self.frames(lambda: Controls(Lamps.OFF), feedback)) as frames:
            return next(count for count, _ in enumerate(frames, 1) if self.now() >= until)

    def close(self) -> None:
        with self._lock:
            self._wanted_since = None
            self._lights.close()  # This comes first, since closing a hung camera may never return.
        self.camera.close()

    def _obey(self, wanted: Controls, obeyed: Controls) -> Controls:
        self.now()  # A simulated camera now delivers the frames that came under the old controls.
        with self._lock:
            if wanted.lamps is not obeyed.lamps:
                self._pattern, self._turn = wanted.lamps, 0
            if wanted.white != obeyed.white:
                self._lights.set_white(wanted.white)
        if wanted.gain not in (None, obeyed.gain):
            self.camera.set_gain(wanted.gain)
        if wanted.lens not in (None, obeyed.lens):
            self.camera.set_lens(wanted.lens)
        return replace(wanted, lens=obeyed.lens) if wanted.lens is None else wanted

    def _next(self) -> Frame | None:
        with self._lock:
            if self._untimed >= _UNTIMED_FRAMES:
                raise CameraError(
                    "The camera's frames cannot be tied to the lights: their timestamps do not "
                    "fit. Fit a Raspberry Pi camera module, and stop other heavy work on this "
                    "computer."
                )
            if not self._waiting:
                return None
            frame = self._waiting.popleft()
            return replace(frame, backlog=len(self._waiting))

    def _deliver(self, frame: Frame) -> None:
        with self._lock:
            if self._wanted_since is None:
                return
            self._lights.shine(self._next_lamp())
            step = self._lights.step_of(frame)
            self._untimed = 0 if step else self._untimed + 1
            if step is None:
                return
            # A lit frame counts only if its lamp was drawn for it alone, during this very visit.
            if step.lamp is None or (
                step is not self._last_step and step.began >= self._wanted_since
            ):
                self._waiting.append(replace(frame, lamp=step.lamp, white=step.white))
            self._last_step = step

    def _next_lamp(self) -> Lamp | None:
        turn, self._turn = self._turn, self._turn + 1
        match self._pattern:
            case Lamps.OFF:
                return None
            case Lamps.LEFT | Lamps.RIGHT:
                return Lamp[self._pattern.name]
            case Lamps.GLANCES if turn % FRAMES_PER_GLANCE:
                return None
            case Lamps.CHALLENGE_IN_DAYLIGHT if (turn + 1) % _FRAMES_PER_UNLIT == 0:
                return None
        return self._randomness.choice(list(Lamp))


def open_doorway(config: Config) -> Doorway:
    # This comes first, to put out a lamp that a killed scanner left on.
    switch = GpioSwitch(config)
    try:
        # The iris's size decides the binning, and `check` knows it better than the config does.
        focus = stored_focus(config) or Focus.nominal(config.camera)
        camera = PiCamera(msgspec.structs.replace(config.camera, iris_pixels=focus.iris_pixels))
        return Doorway(camera, switch, config)
    except EdgeIrisError:
        switch.close()
        raise
