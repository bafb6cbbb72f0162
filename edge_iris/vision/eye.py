"""Where an eye is in a frame."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True)
class Boundary:
    """An ellipse in frame pixels: a circle, stretched along the axes and along the diagonals."""

    x: float
    y: float
    radius: float
    stretch: float = 0.0
    shear: float = 0.0

    def points(self, cos: NDArray[np.float32], sin: NDArray[np.float32]) -> NDArray[np.float32]:
        """The x and y rows of the outline in the given directions."""
        x = self.radius + self.stretch, self.shear, self.x
        y = self.shear, self.radius - self.stretch, self.y
        terms = np.array([x, y], np.float32)
        return np.asarray(terms[:, :2] @ (cos, sin) + terms[:, 2:])


@dataclass(frozen=True, slots=True)
class Cutout:
    """A square of the frame, resampled to any size. It may reach past the frame's edge."""

    left: int
    top: int
    side: int
    values: NDArray[np.float32]

    def sample(self, x: NDArray[np.float32], y: NDArray[np.float32]) -> NDArray[np.float32]:
        """The values at frame coordinates `x` and `y`."""
        scale = len(self.values) / self.side
        edge = 0.5 / scale - 0.5  # From the square's first pixel to the middle of its first value.
        columns, rows = (x - (self.left + edge)) * scale, (y - (self.top + edge)) * scale
        return np.asarray(
            cv2.remap(self.values, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        )


@dataclass(frozen=True, slots=True)
class Eye:
    pupil: Boundary
    iris: Boundary
    detail: Cutout  # The picture, as fine as recognition needs it.
    visible: Cutout  # The chance, 0 to 1, that a point shows iris and not lid, lash or glint.
    certainty: float = 1.0  # The chance that this is an eye, and not a clock or a door knob.
    blur: float = 0.0  # As a Gaussian's sigma in iris radii, in the worse direction.


def directions(count: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Cosines and sines of equal steps anticlockwise from three o'clock, with y pointing down."""
    angles = np.linspace(0, -2 * np.pi, count, endpoint=False, dtype=np.float32)
    return np.cos(angles), np.sin(angles)
