"""The quality gate. It refuses only what predicts a failure to match."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edge_iris.vision.eye import Eye
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.texture_level import texture_level
from edge_iris.vision.unwrap import Strip

LEAST_IRIS_DIAMETER = 64.0
LEAST_USABLE = 0.33
MOST_BLUR = 0.045
LEAST_BRIGHTNESS = 6.0
LEAST_IN_FRAME = 0.6
LEAST_CERTAINTY = 0.79
MOST_CLIPPED = 0.3
LEAST_TEXTURE = 0.006

_WHITE = 250
_MARGIN = 40  # Of the detail cutout, outside the iris.
_NEAR_BLUR, _FAR_BLUR = 0.8, 2.5


@dataclass(frozen=True, slots=True)
class Quality:
    usable: float  # Share of the strip that shows iris.
    sharpness: float  # From 1 down to 0; under a half is refused.
    dilation: float  # Pupil radius over iris radius.
    iris_diameter: float  # Pixels.
    brightness: float  # Mean grey level of the iris.
    in_frame: float  # Share of the iris's width or height that the frame holds.
    certainty: float  # The segmenter's, that this is an iris at all.
    clipped: float  # Share of the visible iris that is plain white.
    texture: float  # Its contrast above the noise.

    @property
    def score(self) -> float:
        """From 0 to 1, for choosing the best of several frames."""
        return self.usable * self.sharpness * min(1.0, self.iris_diameter / 160)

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
        if self.clipped > MOST_CLIPPED:
            return Refusal.WASHED_OUT
        if self.usable < LEAST_USABLE:
            return Refusal.HALF_CLOSED
        if self.sharpness < 0.5:
            return Refusal.BLURRED
        if self.certainty < LEAST_CERTAINTY:
            return Refusal.NO_EYE
        return Refusal.NO_TEXTURE if self.texture < LEAST_TEXTURE else None


def assess(eye: Eye, strip: Strip, frame_shape: tuple[int, ...]) -> Quality:
    iris = eye.iris
    spans = [
        min(centre + iris.radius, extent) - max(centre - iris.radius, 0)
        for centre, extent in ((iris.y, frame_shape[0]), (iris.x, frame_shape[1]))
    ]
    return Quality(
        usable=float(strip.usable.mean()),
        sharpness=1 / (1 + (_blur(eye) / MOST_BLUR) ** 2),
        dilation=eye.pupil.radius / iris.radius,
        iris_diameter=2 * iris.radius,
        brightness=strip.brightness,
        in_frame=min(spans) / (2 * iris.radius),
        certainty=eye.certainty,
        clipped=_clipped(eye),
        texture=texture_level(eye, strip),
    )


def _clipped(eye: Eye) -> float:
    chances = eye.visible.values[::2, ::2]
    step = len(eye.detail.values) // len(chances)
    white = eye.detail.values[step // 2 :: step, step // 2 :: step] >= _WHITE
    return float(chances[white].sum() / (chances.sum() + 1))


def _blur(eye: Eye) -> float:
    """The width (a Gaussian's sigma, in iris radii) of the strongest edges in and around the iris.

    Blurring an edge of width w by s more lowers its slope by w / sqrt(w^2 + s^2), so two known
    blurs give w. Noise, which passes for fine detail, adds little to the strongest edges. The
    worse of the two directions counts, since movement smears only one.
    """
    middle = eye.detail.values[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    half = cv2.resize(middle, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    near, far = (cv2.GaussianBlur(half, (0, 0), sigma) for sigma in (_NEAR_BLUR, _FAR_BLUR))
    kept = max(
        _strongest_slope(far, *way) / (_strongest_slope(near, *way) + 1e-6)
        for way in ((1, 0), (0, 1))
    )
    ratio = min(kept, 0.99) ** 2
    width = math.sqrt(max(ratio * _FAR_BLUR**2 - _NEAR_BLUR**2, 0) / (1 - ratio))
    return 2 * width * eye.detail.side / len(eye.detail.values) / eye.iris.radius


def _strongest_slope(picture: cv2.typing.MatLike, across: int, down: int) -> float:
    slopes = np.abs(cv2.Sobel(picture, cv2.CV_32F, across, down)).ravel()
    strongest = len(slopes) // 100
    return float(np.partition(slopes, -strongest)[-strongest:].mean())
