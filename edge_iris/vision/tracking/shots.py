"""Reads one eye in a lit frame, and clears it of whatever scene its cornea mirrors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edge_iris.vision.eye import Boundary
from edge_iris.vision.pipeline import Reading, read_found_eye
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.segmentation.segment import follow_eye
from edge_iris.vision.tracking.following import can_be_averaged
from edge_iris.vision.tracking.picture import Exposure, Grey, Region, moved
from edge_iris.vision.tracking.tones import light_of
from edge_iris.vision.tracking.unlit import LEAST_LAMP_SHARE, Subtraction, Unlit, window_around

REACH = 2.2, 2.0  # Iris radii across and down: the outliner's view of an eye that has moved.

_OUTLINED, _CLEARED_REACH = 1.25, 1.6
_CORNEA = 0.75  # Iris radii.
_MOST_SMALL_LAMPS = 0.08  # The share of the cornea that they may cover. They are masked as glints.
_DARK = 0.035  # Of the lit eye's light. A scene this dim is well under the faintest iris's texture.


@dataclass(frozen=True, slots=True)
class EyeShot:
    """One eye in one lit frame. The reading is in the frame's pixels, the rest in the region's."""

    reading: Reading
    region: Region
    image: Grey  # As the camera gave it.
    subtraction: Subtraction | None  # None if the unlit frames were dark.
    is_clear: bool  # It is known to hold no mirrored scene.

    @property
    def iris(self) -> Boundary:
        return self.region.local(self.reading.eye.iris)

    @property
    def is_usable(self) -> bool:
        return self.is_clear and can_be_averaged(self.reading)

    @property
    def lamp_share(self) -> float:
        return self.subtraction.lamp_share if self.subtraction else 1.0

    def picture(self, across: float, down: float) -> Grey:
        """The eye as it was read, with so many iris radii each side."""
        window = window_around(self.iris, across, down)
        if self.subtraction is None:
            return self.image[window].copy()
        return self.subtraction.applied(self.image, window)


def take_shot(
    lit: Exposure, near: Boundary, unlit: Sequence[Exposure], reach: tuple[float, float] = REACH
) -> EyeShot | None:
    """The eye that is about at `near`. The `unlit` frames must agree for the shot to be clear."""
    region = Region.around(near, *reach, lit.picture.shape)
    image = lit.picture.read(region)
    if (eye := follow_eye(image, region.local(near))) is None:
        return None
    found = moved(eye, region.left, region.top).iris
    if not region.holds(Region.around(found, _OUTLINED, _OUTLINED, lit.picture.shape)):
        region = Region.around(found, *reach, lit.picture.shape)
        image = lit.picture.read(region)
        if (eye := follow_eye(image, region.local(found))) is None:
            return None
    subtraction, is_clear, seen = None, True, image
    if not _are_dark(unlit, region, image, lit.gain, eye.iris):
        strays = [Unlit(each.picture.read(region), each.gain, eye.iris) for each in unlit]
        subtraction, *others = (Subtraction.of(image, lit.gain, eye.iris, s) for s in strays)
        is_clear = all(map(subtraction.agrees_with, others))
        if subtraction.lamp_share >= LEAST_LAMP_SHARE:
            window, seen = window_around(eye.iris, _CLEARED_REACH, _CLEARED_REACH), image.copy()
            seen[window] = subtraction.applied(image, window)
            if (eye := follow_eye(seen, eye.iris)) is None:
                return None
    reading = read_found_eye(eye, seen)
    reading = replace(reading, eye=moved(eye, region.left, region.top))
    if subtraction and subtraction.lamp_share < LEAST_LAMP_SHARE and reading.quality.is_eye:
        reading = replace(reading, refusal=Refusal.OUTSHONE)
    return EyeShot(reading, region, image, subtraction, is_clear)


def _are_dark(
    unlit: Sequence[Exposure], region: Region, image: Grey, gain: float, iris: Boundary
) -> bool:
    """`image` is that region of the lit frame. Only the cornea is read of the unlit ones."""
    within = Region.around(iris, _CORNEA, _CORNEA, image.shape)
    cornea = replace(within, left=region.left + within.left, top=region.top + within.top)
    lit = light_of(image[within.slices][::3, ::3]) / gain
    most = _DARK * np.maximum(lit, lit.mean())
    strays = (light_of(each.picture.read(cornea)[::3, ::3]) / each.gain for each in unlit)
    return all(np.count_nonzero(stray > most) <= _MOST_SMALL_LAMPS * lit.size for stray in strays)
