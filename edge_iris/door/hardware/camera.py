"""What the door needs of a camera, real or simulated."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from edge_iris.errors import EdgeIrisError
from edge_iris.vision.liveness.glint_sequence import Lamp
from edge_iris.vision.tracking.picture import FramePicture

FRAMES_PER_SECOND = 30  # Any faster, and a rolling shutter leaves no time to switch the lamps in.
MOST_GAIN = 16.0


class CameraError(EdgeIrisError):
    """A camera that is missing, silent or unfit."""


@dataclass(frozen=True, slots=True)
class Frame:
    """A grey picture, and when its first row began and its last row ended exposure.

    The doorway fills in the lights that exposed it, and how many later frames are already waiting.
    """

    picture: FramePicture
    began: float
    ended: float
    gain: float
    lamp: Lamp | None = None
    white: bool = False
    backlog: int = 0


class Camera(Protocol):
    can_focus: bool
    """False for a lens that is fixed, or turned by hand."""

    binning: int
    """How many of the sensor's pixels, each way, make one of a frame's."""

    has_plain_tones: bool
    """False if the camera keeps its own tone curve, which the door cannot undo exactly."""

    def now(self) -> float:
        """Seconds on the clock that stamps the frames."""

    def start(self, deliver: Callable[[Frame], None]) -> None:
        """Delivers every frame from now on, however busy the caller is.

        Each comes at a moment between two exposures, which is the time to switch a light.
        """

    def wait(self) -> None:
        """Returns once a frame has been delivered. Raises whatever ended the deliveries."""

    def set_gain(self, gain: float) -> None:
        """Takes effect some frames later."""

    def set_lens(self, dioptres: float) -> None:
        """Takes effect some frames later. The scale is the lens's own, and may be far off."""

    def close(self) -> None: ...
