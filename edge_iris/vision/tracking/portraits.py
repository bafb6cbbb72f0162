"""Picks an eye's enrolment images from a camera's frames, at a door or in a browser."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.iris_code import distance
from edge_iris.vision.pipeline import Reading, read_eye
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.search import Match, Probe
from edge_iris.vision.threshold import threshold
from edge_iris.vision.tracking.attempt import readings_match

IMAGES_PER_EYE = 5
_FRAMES_PER_IMAGE = 5  # The best of every few frames is kept, so that the images differ a little.
_MOST_SETBACKS = 3
_LARGE_SITE_EYES = 20_000  # A fresh try must pass the strict threshold of a site this large.
_FROM_THE_LEFT = {"left": -1, "right": 1}  # A person's left is the picture's right.
CROP = (3.0, 2.25)  # Iris radii kept each side: the other eye and most of the face stay out.

Cut = Callable[[float, float], NDArray[np.uint8]]
"""Gives the part of a frame within so many iris radii across and down."""


@dataclass(frozen=True, slots=True)
class Portrait:
    image: NDArray[np.uint8]
    reading: Reading


class Portraits:
    """The enrolment images of one eye, which must differ from the eyes `taken` before."""

    def __init__(self, taken: Iterable["Portraits"] = ()) -> None:
        self._taken = [eye.kept[0].reading for eye in taken]
        self._batch: list[tuple[Reading, Cut]] = []
        self._setbacks = 0
        self.kept: list[Portrait] = []

    @property
    def complete(self) -> bool:
        return len(self.kept) == IMAGES_PER_EYE

    @property
    def disagree(self) -> bool:
        """Frames can pass the gate and yet show too little to match each other."""
        return self._setbacks >= _MOST_SETBACKS and not self.complete

    def wanted(self, readings: Sequence[Reading], side: str) -> Reading | None:
        """With one eye in the frame, the person's word is all that says which it is."""
        return min(
            filter(self._is_new, readings),
            key=lambda each: (
                each.refusal is Refusal.NO_EYE,
                each.eye.iris.x * _FROM_THE_LEFT[side],
            ),
            default=None,
        )

    def offer(self, reading: Reading, cut: Cut) -> None:
        """Takes a good reading, and a function that cuts its eye out of the frame."""
        if self.complete or not self._is_new(reading):
            return
        self._batch.append((reading, cut))
        if len(self._batch) == _FRAMES_PER_IMAGE:
            _, best = max(self._batch, key=lambda each: each[0].score)
            self._batch = []
            self._keep(best(*CROP))

    def recognise(self, probe: Probe) -> Match | None:
        """Searches these images alone, for the fresh try."""
        codes = (each.reading.code for each in self.kept)
        code = min(codes, key=lambda each: distance(probe.code, each))
        nearest = distance(probe.code, code)
        return Match(0, nearest, 1, code) if nearest <= threshold(_LARGE_SITE_EYES) else None

    def _is_new(self, reading: Reading) -> bool:
        return not any(readings_match(reading, old) for old in self._taken)

    def _keep(self, image: NDArray[np.uint8]) -> None:
        """Adds a crop that a site will accept. Another eye in the middle starts the set again."""
        as_cropped = read_eye(image)
        if as_cropped is None or as_cropped.refusal:
            self._setbacks += 1
            return
        # As at the site, one match links an image to the rest: lashes may hide what two share.
        if self.kept and not any(readings_match(as_cropped, old.reading) for old in self.kept):
            self.kept, self._setbacks = [], self._setbacks + 1
        self.kept.append(Portrait(image, as_cropped))
