"""What the door needs of a camera, real or simulated."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from edge_iris.errors import EdgeIrisError

FRAMES_PER_SECOND = 14  # The most that a Camera Module 3 gives at full resolution.


class CameraError(EdgeIrisError):
    """A camera that is missing, silent or unfit."""


@dataclass(frozen=True, slots=True)
class Frame:
    """A grey picture, and when its first row began and its last row ended exposure."""

    image: NDArray[np.uint8]
    began: float
    ended: float
    gain: float


class Camera(Protocol):
    can_focus: bool
    """False for a lens that is fixed, or turned by hand."""

    def now(self) -> float:
        """Seconds on the clock that stamps the frames."""

    def read(self) -> Frame:
        """Returns the newest frame, at a moment between exposures: the time to switch a light."""

    def set_gain(self, gain: float) -> None:
        """Takes effect some frames later."""

    def set_lens(self, dioptres: float) -> None:
        """Takes effect some frames later. The scale is the lens's own, and may be far off."""

    def close(self) -> None: ...
