"""Carries an eye's outlines on to a later frame, for a third of the cost of drawing them again."""

from dataclasses import dataclass, replace

import numpy as np

from edge_iris.vision.encoding.iris_code import distance, encode
from edge_iris.vision.encoding.unwrap import unwrap
from edge_iris.vision.eye import Boundary, Cutout, Eye
from edge_iris.vision.pipeline import Reading
from edge_iris.vision.segmentation.boundaries import sharpen_pupil
from edge_iris.vision.tracking.alignment import Grey, align, patch_of, resampled

# Far nearer than a match needs, since outlines that have begun to slip spoil every comparison.
_STILL_FITS = 0.35


@dataclass(frozen=True, slots=True)
class Carrier:
    """A frame, and one eye as it was read there."""

    image: Grey
    reading: Reading

    def to(self, image: Grey, near: Boundary) -> Reading | None:
        """The reading with a later frame's place and code, or None if the iris has changed."""
        was = self.reading.eye
        now = align(patch_of(self.image, was.iris), image, replace(near, radius=was.iris.radius))
        eye = moved(was, now.iris.x - was.iris.x, now.iris.y - was.iris.y)
        eye = replace(eye, detail=_refilled(eye.detail, image))
        eye = replace(eye, pupil=sharpen_pupil(eye.detail, eye.visible, eye.pupil, eye.iris))
        strip = unwrap(eye, image.shape)
        code = encode(strip)
        if distance(code, self.reading.code) > _STILL_FITS:
            return None
        return replace(self.reading, eye=eye, strip=strip, code=code)


def moved(eye: Eye, right: float, down: float) -> Eye:
    pupil, iris = (replace(at, x=at.x + right, y=at.y + down) for at in (eye.pupil, eye.iris))
    detail, visible = (
        replace(cutout, left=cutout.left + round(right), top=cutout.top + round(down))
        for cutout in (eye.detail, eye.visible)
    )
    return replace(eye, pupil=pupil, iris=iris, detail=detail, visible=visible)


def _refilled(cutout: Cutout, image: Grey) -> Cutout:
    size = len(cutout.values)
    pitch = cutout.side / size
    left, top = (edge + (pitch - 1) / 2 for edge in (cutout.left, cutout.top))
    values = resampled(image, left, top, pitch, (size, size))
    return replace(cutout, values=values.astype(np.float32))
