"""Recognises a visitor from many frames, within one attempt's budget of gallery searches."""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.iris_code import distance
from edge_iris.vision.encoding.texture_contrast import contrast_above_noise
from edge_iris.vision.pipeline import Reading
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.search import Decision, Gallery, Match, Probe
from edge_iris.vision.segmentation.locate import overlap
from edge_iris.vision.segmentation.segment import MOST_EYES
from edge_iris.vision.threshold import PROBES_PER_ATTEMPT, threshold
from edge_iris.vision.tracking.averaging import Texture, averaged
from edge_iris.vision.tracking.both_eyes import PairRecogniser
from edge_iris.vision.tracking.following import Follower, can_be_averaged

VISIT_SECONDS = 5.0

_GONE_SECONDS, _GONE_FRAMES = 1.0, 3  # Both must pass: longer than any blink, at any speed.
_MORE_SECONDS_PER_PROBE = 0.14
_MOST_AVERAGED = 32

Recogniser = Callable[[Probe], Match | None]


class Attempt:
    """Searches with the first good frame, then with the mean of all that show the same eye.

    Each wait is longer than the last, so that someone slow to settle still has searches left.
    When neither of two eyes is enough, `recognise_both` adds their evidence, as one more search.
    """

    def __init__(
        self,
        recognise: Recogniser,
        seconds: float = VISIT_SECONDS,
        recognise_both: PairRecogniser | None = None,
    ) -> None:
        self._recognise, self._seconds, self._recognise_both = recognise, seconds, recognise_both
        self._searches = 0
        self._textures: deque[Texture] = deque(maxlen=_MOST_AVERAGED)
        self._waiting: list[Reading] = []
        self._began: float | None = None
        self._seen_at = self._searched_at = 0.0
        self._unseen = 0
        self.over = False
        self.found: tuple[Match, Reading] | None = None
        self.searched: list[Reading] = []

    def add(self, seconds: float, good: Sequence[Reading], *, has_eye: bool) -> None:
        """Takes a frame's time, and the readings that have become fit to search with."""
        if has_eye:
            self._began = seconds if self._began is None else self._began
            self._seen_at, self._unseen = seconds, 0
        if self._began is None:
            return
        self._unseen += not has_eye
        self._textures += (Texture(reading.strip, reading.code) for reading in good)
        self._waiting += good
        gone = seconds - self._seen_at > _GONE_SECONDS and self._unseen >= _GONE_FRAMES
        if gone or seconds - self._began > self._seconds:
            self.finish()
        elif seconds >= self.next_search_at:
            self._search(seconds)

    @property
    def next_search_at(self) -> float:
        if not self.searched:
            return -math.inf
        return self._searched_at + _MORE_SECONDS_PER_PROBE * self._searches

    def finish(self) -> None:
        """Searches with any frames that were still waiting for their turn."""
        if not self.over:
            self._search(self._seen_at)
        self.over = True

    def _search(self, seconds: float) -> None:
        waiting, self._waiting = self._waiting, []
        probes = []
        # Both eyes of a face are tried, since only one of them may be enrolled.
        for _ in range(MOST_EYES):
            if self.over or not waiting:
                return
            anchor = max(waiting, key=lambda reading: (not reading.refusal, reading.score))
            waiting = [other for other in waiting if not overlap(other.eye.iris, anchor.eye.iris)]
            probe = _gated(averaged(anchor, self._textures))
            if probe.refusal:
                continue
            probes.append(probe)
            self.searched.append(probe)
            match = self._recognise(probe)
            self._count_search(seconds, (match, probe) if match else None)
        if self._recognise_both and len(probes) == MOST_EYES and not self.over:
            self._count_search(seconds, self._recognise_both(*probes))

    def _count_search(self, seconds: float, found: tuple[Match, Reading] | None) -> None:
        self._searches += 1
        self._searched_at, self.found = seconds, found
        self.over = bool(found) or self._searches == PROBES_PER_ATTEMPT


def _gated(mean: Reading) -> Reading:
    if mean.refusal is None:
        return mean
    quality = replace(mean.quality, texture=contrast_above_noise(mean.eye, mean.strip))
    return replace(mean, quality=quality, refusal=quality.refusal)


def recogniser(gallery: Gallery) -> Recogniser:
    limit = threshold(len(gallery))
    return lambda probe: gallery.search(probe, limit)


def readings_match(one: Reading, other: Reading) -> bool:
    return distance(one.code, other.code) <= threshold(1)


def identify_frames(
    frames: Iterable[tuple[float, NDArray[np.uint8]]],
    gallery: Gallery,
    seconds: float = VISIT_SECONDS,
) -> Decision:
    """The door's decision on a video's frames and their times, without liveness or rules.

    The visit begins with the first good picture of an eye. All of a video is one attempt.
    """
    follower, attempt = Follower(), Attempt(recogniser(gallery), seconds)
    poor: Counter[Refusal] = Counter()
    for at, pixels in frames:
        readings = follower.see(pixels)
        best = next(iter(readings), None)
        if best and best.refusal:
            poor[best.refusal] += 1
        good = list(filter(can_be_averaged, readings))
        attempt.add(at, good, has_eye=bool(best if attempt.searched else good))
        if attempt.over:
            break
    attempt.finish()
    if attempt.searched:
        return Decision(attempt.found[0] if attempt.found else None, None)
    return Decision(None, commonest(poor))


def commonest(refusals: Counter[Refusal]) -> Refusal:
    return max(refusals, key=refusals.__getitem__, default=Refusal.NO_EYE)
