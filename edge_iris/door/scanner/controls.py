"""What a visit knows of the camera, and what it asks of the camera and the lights."""

from dataclasses import dataclass
from enum import Enum, auto

from edge_iris.door.cues import Cue
from edge_iris.vision.pipeline import Reading
from edge_iris.vision.refusal import Refusal

# Shares by which an iris may differ from its size at the working distance. Irises themselves
# differ by a tenth. A fixed lens is sharp over the second share, and one that moves over the third.
_FOCUS_SLACK, _FIXED_REACH, _MOVING_REACH = 0.1, 0.27, 0.6
_SOFT = 0.012  # Blur, in iris radii, that is worth moving the lens for.


class Lamps(Enum):
    """The pattern that the lamps follow by themselves, one step to each frame."""

    OFF = auto()
    LEFT = auto()
    RIGHT = auto()
    GLANCES = auto()  # One frame in three is lit, by either lamp.
    CHALLENGE = auto()  # Every frame is lit, by a lamp that is drawn afresh.
    CHALLENGE_IN_DAYLIGHT = auto()  # The same, but one frame in five is unlit.


@dataclass(frozen=True, slots=True)
class Controls:
    """None leaves the gain or the lens as it is."""

    lamps: Lamps
    white: bool = False
    gain: float | None = None
    lens: float | None = None


@dataclass(frozen=True, slots=True)
class DoorOptics:
    """An eye at `focus_cm` is `iris_pixels` across in a frame, and sharp at `lens_position`."""

    focus_cm: float
    iris_pixels: float
    lens_position: float
    can_focus: bool
    usual_gain: float
    has_lamps: bool

    def lens_for(self, reading: Reading) -> float | None:
        """Autofocus hunts under infrared, but an iris's size tells how far away it is.

        A sharp picture leaves the lens alone, in case that size is not what the config says.
        """
        if not self.can_focus or reading.eye.blur < _SOFT:
            return None
        size = min(max(self._size(reading), 1 / (1 + _MOVING_REACH)), 1 + _MOVING_REACH)
        return round(self.lens_position + (size - 1) * 100 / self.focus_cm, 1)

    def out_of_range(self, reading: Reading) -> Refusal | None:
        fixed = _FOCUS_SLACK if reading.refusal is Refusal.BLURRED else _FIXED_REACH
        reach, size = _MOVING_REACH if self.can_focus else fixed, self._size(reading)
        if size > 1 + reach:
            return Refusal.TOO_CLOSE
        return Refusal.TOO_FAR if size < 1 / (1 + reach) else None

    def trouble(self, reading: Reading) -> Refusal | None:
        """What most needs to change for a better picture than this one."""
        return self.out_of_range(reading) or reading.refusal

    def advice(self, reading: Reading) -> Cue:
        trouble = self.trouble(reading)
        if trouble in (Refusal.TOO_FAR, Refusal.TOO_DARK):
            return Cue.CLOSER
        return Cue.FURTHER if trouble is Refusal.TOO_CLOSE else Cue.HOLD_STILL

    def _size(self, reading: Reading) -> float:
        return 2 * reading.eye.iris.radius / self.iris_pixels
