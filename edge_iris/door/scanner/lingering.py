"""Eyes that stay in view and keep failing, such as a photograph left before the camera.

Ignoring them keeps the door free for the next person. It guards nothing: the policy paces whoever
tries again, so in doubt an eye is forgotten.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from edge_iris.vision.pipeline import Reading
from edge_iris.vision.tracking.attempt import readings_match

TRIES = 3

_MOST_UNSEEN = 5  # Glances in a row, which is longer than a blink.
_SAME_PLACE, _SAME_SIZE = 0.7, 0.1  # Iris radii. The owner of a photograph will stand otherwise.


@dataclass(slots=True)
class _Lingerer:
    reading: Reading
    failures: int = 0
    unseen: int = 0

    def stands_where(self, reading: Reading) -> bool:
        was, now = self.reading.eye.iris, reading.eye.iris
        moved = math.hypot(now.x - was.x, now.y - was.y) / was.radius
        return moved <= _SAME_PLACE and abs(now.radius / was.radius - 1) <= _SAME_SIZE

    def is_seen_in(self, reading: Reading) -> bool:
        """One that was too poor to search with is known by its place, while it stays poor."""
        if not self.stands_where(reading):
            return False
        poor = self.reading.refusal
        return bool(reading.refusal) if poor else readings_match(self.reading, reading)


class Lingerers:
    def __init__(self) -> None:
        self._known: list[_Lingerer] = []

    def failed(self, readings: Iterable[Reading]) -> None:
        """Counts one failure for each eye of an attempt."""
        counted: list[_Lingerer] = []
        for reading in readings:
            if any(each.is_seen_in(reading) for each in counted):
                continue
            known = next((each for each in self._known if each.is_seen_in(reading)), None)
            if known is None:
                self._known.append(known := _Lingerer(reading))
            known.reading, known.failures = reading, known.failures + 1
            counted.append(known)

    def look(self, readings: Sequence[Reading]) -> None:
        """Takes the eyes of each lit frame, and forgets those that have gone."""
        for each in self._known:
            each.unseen = 0 if any(map(each.is_seen_in, readings)) else each.unseen + 1
        self._known = [each for each in self._known if each.unseen <= _MOST_UNSEEN]

    def holds(self, reading: Reading) -> bool:
        """A poor picture may match nothing, so there the place decides."""
        return any(
            each.stands_where(reading) if reading.refusal else each.is_seen_in(reading)
            for each in self._known
            if each.failures >= TRIES
        )
