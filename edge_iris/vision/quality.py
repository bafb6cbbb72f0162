"""The quality gate. It refuses only what predicts a failure to match."""

from dataclasses import dataclass

import numpy as np

from edge_iris.vision.eye import Eye
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.unwrap import Strip, smooth_around

LEAST_IRIS_DIAMETER = 64.0
LEAST_USABLE = 0.25
LEAST_SHARPNESS = 0.1
LEAST_BRIGHTNESS = 6.0
LEAST_IN_FRAME = 0.6


@dataclass(frozen=True, slots=True)
class Quality:
    usable: float  # Share of the strip that shows iris.
    sharpness: float
    dilation: float  # Pupil radius over iris radius.
    iris_diameter: float  # Pixels.
    brightness: float  # Mean grey level of the iris.
    in_frame: float  # Share of the iris's width or height that the frame holds.

    @property
    def score(self) -> float:
        """From 0 to 1, for choosing the best of several frames."""
        sharp = self.sharpness / (self.sharpness + LEAST_SHARPNESS)
        return self.usable * sharp * min(1.0, self.iris_diameter / 160)

    def describe(self) -> str:
        return (
            f"iris {self.iris_diameter:.0f} px across, {self.usable:.0%} usable, "
            f"sharpness {self.sharpness:.2f}, pupil {self.dilation:.0%} of the iris"
        )

    @property
    def refusal(self) -> Refusal | None:
        if self.iris_diameter < LEAST_IRIS_DIAMETER:
            return Refusal.TOO_FAR
        if self.in_frame < LEAST_IN_FRAME:
            return Refusal.TOO_CLOSE
        if self.brightness < LEAST_BRIGHTNESS:
            return Refusal.TOO_DARK
        if self.usable < LEAST_USABLE:
            return Refusal.HALF_CLOSED
        if self.sharpness < LEAST_SHARPNESS:
            return Refusal.BLURRED
        return None


def assess(eye: Eye, strip: Strip, frame_shape: tuple[int, ...]) -> Quality:
    iris = eye.iris
    spans = [
        min(centre + iris.radius, extent) - max(centre - iris.radius, 0)
        for centre, extent in ((iris.y, frame_shape[0]), (iris.x, frame_shape[1]))
    ]
    return Quality(
        usable=float(strip.usable.mean()),
        sharpness=_sharpness(strip),
        dilation=eye.pupil.radius / iris.radius,
        iris_diameter=2 * iris.radius,
        brightness=float(strip.pixels.mean()),
        in_frame=min(spans) / (2 * iris.radius),
    )


def _sharpness(strip: Strip) -> float:
    near, far = smooth_around(strip.pixels, (7, 1)), smooth_around(strip.pixels, (25, 1))
    return float(np.abs(strip.pixels - near).sum() / (np.abs(near - far).sum() + 1e-6))
