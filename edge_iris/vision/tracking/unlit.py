"""Takes an unlit frame from a lit one, which leaves only what the door's own lamps show.

Every cornea mirrors the same window, and an iris code would take it for texture that all visitors
share. The window is in both frames, so it is not in their difference.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from edge_iris.vision.eye import Boundary
from edge_iris.vision.tracking.alignment import align, detail_of, patch_of, resampled
from edge_iris.vision.tracking.picture import Grey
from edge_iris.vision.tracking.remnant import remnant
from edge_iris.vision.tracking.tones import Light, gamma_encoded, light_of

LEAST_LAMP_SHARE = 0.2  # Of the eye's light. Under it lie full sun, and a screen's own glow.

_CLIPPED = 250  # A grey too near white to be known.
_PEDESTAL = 0.03  # Of the eye's light. Without it, noise in a black pupil would show as grey.
_BRIGHTEST_SCENE = 1.2  # Of the eye's light.
_SMALL_LAMP, _LAMP_CONTRAST = 0.25, 1.2  # In iris radii, and times the eye's light.
_NEGLIGIBLE = 0.018  # Of the lamps' light on the eye: well under the faintest iris's texture.
_MOST_CHANGE = 0.5  # Between two unlit frames, as a share of the detail in them.

Window = tuple[slice, slice]


@dataclass(frozen=True, slots=True)
class Unlit:
    """A frame taken with the lamps off, and about where one iris was in it."""

    image: Grey
    gain: float
    iris: Boundary


@dataclass(frozen=True, slots=True)
class Subtraction:
    """An unlit frame, lined up with one eye of a lit frame."""

    unlit: Unlit
    iris: Boundary  # About where it is in the lit frame.
    gain: float  # The lit frame's.
    eye_light: float  # The usual light of that eye, 1 being white.
    lamp_share: float  # How much of it is the lamps'.

    @classmethod
    def of(cls, image: Grey, gain: float, iris: Boundary, unlit: Unlit) -> "Subtraction":
        lit = patch_of(image, iris)
        stray = align(lit, unlit.image, unlit.iris, gain / unlit.gain)
        with_lamps, without = lit[::4, ::4], stray.patch[::4, ::4]
        eye_light = max(float(np.median(with_lamps)), 1e-4)
        lamp_share = float(np.median(with_lamps - without)) / eye_light
        return cls(replace(unlit, iris=stray.iris), iris, gain, eye_light, lamp_share)

    def applied(self, image: Grey, window: Window) -> Grey:
        """Part of the lit frame with the lamps' light alone, about as bright as it was."""
        rows, columns = window
        light = light_of(image[window])
        zoom = self.unlit.iris.radius / self.iris.radius
        left = self.unlit.iris.x + zoom * (columns.start - self.iris.x)
        top = self.unlit.iris.y + zoom * (rows.start - self.iris.y)
        size = light.shape[1], light.shape[0]
        stray = light_of(resampled(self.unlit.image, left, top, zoom, size))
        boost = 1 / max(self.lamp_share, LEAST_LAMP_SHARE)
        pedestal = _PEDESTAL * self.eye_light
        taken = boost * self.gain / self.unlit.gain
        own = np.asarray(cv2.addWeighted(light, boost, stray, -taken, pedestal), np.float32)
        here = replace(self.iris, x=self.iris.x - columns.start, y=self.iris.y - rows.start)
        unknown = image[window] >= _CLIPPED
        if own[cornea := window_around(here, 1, 1)].size:
            # Daylight shows the face as the lamps do. Only what the cornea adds is the scene.
            daylight = float(np.median(stray[::8, ::8] / np.maximum(own[::8, ::8], pedestal)))
            scene = (stray[cornea] - daylight * own[cornea]) * np.float32(taken)
            own[cornea] -= remnant(own[cornea], scene, here.radius)
            # A small lamp's reflection is too bright to take away, and would leave a black spot.
            around = cv2.blur(scene, (int(_SMALL_LAMP * here.radius) | 1,) * 2)
            unknown[cornea] |= scene - around > _LAMP_CONTRAST * self.eye_light
        grey = gamma_encoded(np.maximum(own, pedestal / 4))
        grey[unknown] = 255  # White is masked as a glint.
        return grey

    def agrees_with(self, other: "Subtraction") -> bool:
        """Whether another unlit frame would take the same from the lit one.

        A blink or a jolt in either leaves the scene where it was, or adds its negative.
        """
        one, two = self._taken(), other._taken()
        change, least = abs(one - two).mean(), min(abs(one).mean(), abs(two).mean())
        negligible = _NEGLIGIBLE * self.eye_light * self.lamp_share
        return bool(change <= max(_MOST_CHANGE * least, negligible))

    def scene(self) -> Light:
        """The patch of the unlit eye, at a gain of 1."""
        return patch_of(self.unlit.image, self.unlit.iris) / np.float32(self.unlit.gain)

    def _taken(self) -> Light:
        # A small lamp's reflection is masked like any glint, and must not outweigh a wide scene.
        return detail_of(np.minimum(self.scene() * self.gain, self.eye_light * _BRIGHTEST_SCENE))


def window_around(iris: Boundary, across: float, down: float) -> Window:
    """The rows and columns within so many iris radii of its centre."""

    def span(centre: float, radii: float) -> slice:
        reach = radii * iris.radius
        return slice(max(0, round(centre - reach)), max(1, round(centre + reach)))

    return span(iris.y, down), span(iris.x, across)
