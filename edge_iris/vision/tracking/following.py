"""Follows the eyes of a video, or of a PC's camera, from frame to frame."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.channel import to_grey
from edge_iris.vision.eye import Boundary, Eye
from edge_iris.vision.pipeline import Reading, read_found_eye
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.segmentation.locate import overlap
from edge_iris.vision.segmentation.segment import MOST_EYES, find_eyes, follow_eye

_SEARCH_EVERY = 14  # Frames. Only a search of the whole frame finds an eye that has just come.
_LONGEST_BLINK = 5  # Frames.
_MOST_RESIZED = 0.3  # Between two frames, once an eye has been read well.


@dataclass(slots=True, eq=False)
class Track:
    """Where one eye was last seen."""

    iris: Boundary
    unseen: int = 0
    was_usable: bool = False

    @property
    def is_lost(self) -> bool:
        return self.unseen > _LONGEST_BLINK

    def follow(self, reading: Reading | None, tracks: list["Track"]) -> bool:
        """Moves to the reading, unless that is of another track's eye or of something else."""
        self.unseen += 1
        if reading is None:
            return False
        iris = reading.eye.iris
        # While an eye is shut, a curl of its lashes may be outlined in its place.
        if self.was_usable and abs(math.log(iris.radius / self.iris.radius)) > _MOST_RESIZED:
            return False
        if any(overlap(other.iris, iris) for other in tracks if other is not self):
            return False
        self.iris, self.unseen = iris, 0
        self.was_usable |= can_be_averaged(reading)
        return True


class Follower:
    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._since_search = 0

    def see(self, frame: NDArray[np.uint8]) -> list[Reading]:
        """The eyes of a grey or RGB frame, best first."""
        grey, seen = to_grey(frame), []
        self._tracks = [track for track in self._tracks if not track.is_lost]
        self._since_search += 1
        for track in self._tracks:
            eye = follow_eye(grey, track.iris)
            reading = read_found_eye(eye, frame) if eye else None
            if track.follow(reading, self._tracks) and reading:
                seen.append(reading)
        if not self._tracks or self._since_search >= _SEARCH_EVERY:
            self._since_search = 0
            seen += self._newcomers(find_eyes(grey), frame)
        return sorted(seen, key=best_first)

    def _newcomers(self, eyes: list[Eye], frame: NDArray[np.uint8]) -> list[Reading]:
        known = [t for t in self._tracks if any(overlap(t.iris, eye.iris) for eye in eyes)]
        new = [
            read_found_eye(eye, frame)
            for eye in eyes
            if not any(overlap(eye.iris, track.iris) for track in known)
        ]
        tracks = [Track(each.eye.iris, was_usable=can_be_averaged(each)) for each in new]
        # What the search no longer finds gives way to what it does.
        others = [track for track in self._tracks if track not in known]
        self._tracks = (known + tracks + others)[:MOST_EYES]
        return new


def best_first(reading: Reading) -> tuple[bool, float]:
    """A key to sort readings by."""
    return reading.refusal is not None, -reading.score


def can_be_averaged(reading: Reading) -> bool:
    """Texture that one frame's noise hides may show in the mean of several."""
    return reading.refusal in (None, Refusal.NO_TEXTURE)
