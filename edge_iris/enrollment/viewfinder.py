"""Follows the eyes before a PC's camera, and says what stands between them and a good picture."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from edge_iris.enrollment.shortfall import Shortfall, ShortfallWatch
from edge_iris.vision.pipeline import Reading, refusal_of
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.tracking.attempt import Attempt, commonest
from edge_iris.vision.tracking.following import Follower, can_be_averaged
from edge_iris.vision.tracking.portraits import Cut
from edge_iris.vision.tracking.unlit import window_around

_STEADY_FRAMES = 7  # Advice that changed with every blink could not be read.


@dataclass(frozen=True, slots=True)
class Glance:
    """One frame, as the camera gave it and never mirrored, with its readings, best first."""

    seconds: float
    image: NDArray[np.uint8]
    readings: Sequence[Reading]

    @property
    def shots(self) -> list[tuple[Reading, Cut]]:
        """The readings that are fit to recognise, each with a way to cut its eye out."""
        return [(r, partial(self._around, r)) for r in self.readings if can_be_averaged(r)]

    def add_to(self, attempt: Attempt) -> None:
        """As for a video at a door, the visit begins with the first good picture of an eye."""
        good = list(filter(can_be_averaged, self.readings))
        attempt.add(self.seconds, good, has_eye=bool(self.readings if attempt.searched else good))

    def _around(self, reading: Reading, across: float, down: float) -> NDArray[np.uint8]:
        """Colour is kept, because enrolment uses it to warn of visible light."""
        cut = self.image[window_around(reading.eye.iris, across, down)]
        is_grey = cut.ndim == 3 and (cut == cut[..., :1]).all()
        return (cut[..., 0] if is_grey else cut).copy()


class Viewfinder:
    """For one camera, from when it is switched on."""

    def __init__(self) -> None:
        self._follower = Follower()
        self._watch = ShortfallWatch()
        self._refusals: deque[Refusal | None] = deque(maxlen=_STEADY_FRAMES)

    def see(self, seconds: float, image: NDArray[np.uint8]) -> Glance:
        readings = self._follower.see(image)
        self._watch.add(seconds, readings, image.shape)
        return Glance(seconds, image, readings)

    def judge(self, reading: Reading | None) -> None:
        """Takes the reading of the last frame that the person is to be guided by."""
        self._refusals.append(refusal_of(reading))

    @property
    def trouble(self) -> Refusal | None:
        """Some infrared cameras leave every other frame dark, so a good third is enough."""
        refusals = Counter(each for each in self._refusals if each)
        if self._refusals and 3 * refusals.total() <= 2 * len(self._refusals):
            return None
        del refusals[Refusal.NO_EYE]
        return commonest(refusals)

    @property
    def shortfall(self) -> Shortfall | None:
        return self._watch.shortfall
