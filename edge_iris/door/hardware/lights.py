"""The white LED and the two infrared lamps: which shone when, and a limit on how much."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from edge_iris.door.config import Config
from edge_iris.door.hardware.camera import Frame
from edge_iris.vision.liveness.glint_sequence import Lamp

# In any T seconds the lamps shine for at most BURST_SECONDS + MOST_DUTY * T, one at a time.
BURST_SECONDS = 30.0
MOST_DUTY = 0.5


class Switch(Protocol):
    def set(self, lamp: Lamp | None) -> None:
        """Lights this lamp alone, or neither."""

    def set_white(self, on: bool) -> None: ...

    def close(self) -> None: ...


class GpioSwitch:
    """The lamps' pins. A door without liveness may have one lamp, or none."""

    def __init__(self, config: Config) -> None:
        lights = config.lights
        self._pins = {Lamp.LEFT: lights.left_pin, Lamp.RIGHT: lights.right_pin}
        self._fitted = [pin for pin in self._pins.values() if pin is not None]
        self._white = [] if lights.white_pin is None else [lights.white_pin]
        if pins := self._fitted + self._white:
            from edge_iris.door.hardware.gpio import request_outputs

            self._lines = request_outputs(config.gpio, dict.fromkeys(pins, lights.on_level))

    def set(self, lamp: Lamp | None) -> None:
        alone = len(self._fitted) == 1
        self._drive(
            {pin: lamp is not None and (alone or pin == self._pins[lamp]) for pin in self._fitted}
        )

    def set_white(self, on: bool) -> None:
        self._drive(dict.fromkeys(self._white, on))

    def _drive(self, lit: dict[int, bool]) -> None:
        if lit:
            from gpiod.line import Value

            self._lines.set_values(
                {pin: Value.ACTIVE if on else Value.INACTIVE for pin, on in lit.items()}
            )

    def close(self) -> None:
        if self._fitted or self._white:
            self._lines.release()


@dataclass(slots=True, eq=False)
class LampStep:
    """The time from one setting of the lamps to the next, even if both light the same lamp."""

    lamp: Lamp | None
    began: float
    white: bool = False
    ended: float = float("inf")


class Lights:
    def __init__(self, switch: Switch, now: Callable[[], float]) -> None:
        self._switch = switch
        self._now = now
        self._steps = deque([LampStep(None, now())], maxlen=16)
        self._allowance = BURST_SECONDS
        self._white = False

    def shine(self, lamp: Lamp | None) -> None:
        """Starts a step. It is a dark one if the lamps have used up their allowance."""
        last = self._steps[-1]
        last.ended = self._now()
        earned = (last.ended - last.began) * (MOST_DUTY - (last.lamp is not None))
        self._allowance = min(self._allowance + earned, BURST_SECONDS)
        if self._allowance <= 0:
            lamp = None
        self._switch.set(lamp)
        self._steps.append(LampStep(lamp, self._now(), self._white))

    def set_white(self, on: bool) -> None:
        self._switch.set_white(on)
        self._white = on

    def step_of(self, frame: Frame) -> LampStep | None:
        """The step that lit all of a frame: frames queue, so it is seldom the latest."""
        for step in self._steps:
            if step.began <= frame.began and frame.ended <= step.ended:
                return step
        return None

    def close(self) -> None:
        self._switch.set(None)
        self._switch.set_white(False)
        self._switch.close()
