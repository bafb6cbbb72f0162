"""The quality gate. It refuses only what predicts a failure to match."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.channel import is_visible_light
from edge_iris.vision.encoding.texture_contrast import contrast_above_noise, roughness
from edge_iris.vision.encoding.unwrap import Strip
from edge_iris.vision.eye import Eye
from edge_iris.vision.refusal import Refusal

LEAST_IRIS_DIAMETER = 64.0
LEAST_USABLE = 0.33
MOST_BLUR = 0.035
LEAST_BRIGHTNESS = 6.0
LEAST_IN_FRAME = 0.6
LEAST_CERTAINTY = 0.95
MOST_CLIPPED = 0.3
LEAST_TEXTURE = 0.006
# Most lenses' prints are over these log odds, and hardly any bare iris in infrared.
LIKELY_PRINT_ODDS = 1.5

_HEAVY_BLUR_SHARPNESS, _LEAST_VEILED_CERTAINTY = 0.17, 0.25
_WHITE, _ALL_CLIPPED = 250, 0.85
# An iris is dark if it is under this grey level, and under this share of the brightest skin's.
_DARK_LEVEL, _DARK_SHARE = 72, 0.36
_CLEAR_ROUGHNESS = 2.0  # A close, well-lit photograph can show the fibres even of a dark iris.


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
    texture: float  # The iris's contrast above the noise.
    needs_infrared: bool  # It is a dark iris in visible light, so its contrast is not its own.

    @property
    def is_eye(self) -> bool:
        """Less certainty is asked of a blurred, washed-out or cut-off eye, which needs advice."""
        veiled = self.sharpness < _HEAVY_BLUR_SHARPNESS or self.clipped > MOST_CLIPPED
        veiled = veiled or self.in_frame < LEAST_IN_FRAME
        return self.certainty >= (_LEAST_VEILED_CERTAINTY if veiled else LEAST_CERTAINTY)

    @property
    def score(self) -> float:
        """From 0 to 1, for choosing the best of several frames."""
        if not self.is_eye:
            return 0.0  # Otherwise a sharp door knob would be chosen over a blurred eye.
        return self.usable * self.sharpness * min(1.0, self.iris_diameter / 160)

    def describe(self) -> str:
        return (
            f"iris {self.iris_diameter:.0f} px across, {self.usable:.0%} usable, "
            f"sharpness {self.sharpness:.2f}, pupil {self.dilation:.0%} of the iris"
        )

    @property
    def refusal(self) -> Refusal | None:
        if not self.is_eye:
            # Of an iris that is all white only the pupil is left, which could be anything.
            return Refusal.WASHED_OUT if self.clipped > _ALL_CLIPPED else Refusal.NO_EYE
        if self.iris_diameter < LEAST_IRIS_DIAMETER:
            return Refusal.TOO_FAR
        if self.in_frame < LEAST_IN_FRAME:
            return Refusal.TOO_CLOSE
        if self.brightness < LEAST_BRIGHTNESS:
            return Refusal.TOO_DARK
        if self.clipped > MOST_CLIPPED:
            return Refusal.WASHED_OUT
        if self.sharpness < 0.5:
            return Refusal.BLURRED
        if self.usable < LEAST_USABLE:
            return Refusal.HALF_CLOSED
        return Refusal.NO_TEXTURE if self.texture < LEAST_TEXTURE or self.needs_infrared else None


def assess(eye: Eye, strip: Strip, frame: NDArray[np.uint8]) -> Quality:
    """`frame` is the picture that the eye was found in, in colour if it came so."""
    iris = eye.iris
    spans = [
        min(centre + iris.radius, extent) - max(centre - iris.radius, 0)
        for centre, extent in ((iris.y, frame.shape[0]), (iris.x, frame.shape[1]))
    ]
    return Quality(
        usable=float(strip.usable.mean()),
        sharpness=1 / (1 + (eye.blur / MOST_BLUR) ** 2),
        dilation=eye.pupil.radius / iris.radius,
        iris_diameter=2 * iris.radius,
        brightness=strip.brightness,
        in_frame=min(spans) / (2 * iris.radius),
        certainty=eye.certainty,
        clipped=_clipped(eye),
        texture=contrast_above_noise(eye, strip),
        needs_infrared=_needs_infrared(eye, frame),
    )


def _needs_infrared(eye: Eye, frame: NDArray[np.uint8]) -> bool:
    """Pigment absorbs visible light, so a dark iris shows the mirrored room and not its pattern."""
    if frame.ndim == 2:
        return False
    grey, chances = _sampled(eye)
    iris, white = grey[chances > 0.5], float(np.quantile(grey, 0.98))
    is_dark = iris.size > 0 and np.median(iris) < min(_DARK_LEVEL, _DARK_SHARE * white)
    return bool(is_dark and roughness(eye) < _CLEAR_ROUGHNESS and is_visible_light(frame))


def _clipped(eye: Eye) -> float:
    grey, chances = _sampled(eye)
    return float(chances[grey >= _WHITE].sum() / (chances.sum() + 1))


def _sampled(eye: Eye) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Grey levels on a coarse grid over the eye, and the chance that each shows iris."""
    chances = eye.visible.values[::2, ::2]
    step = len(eye.detail.values) // len(chances)
    return eye.detail.values[step // 2 :: step, step // 2 :: step], chances
