"""Finds a visitor among the enrolled eyes: the GLCM vector ranks, and the iris code decides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.iris_code import IrisCode, distances
from edge_iris.vision.encoding.template import (
    EYE_RECORD,
    EnrolledEye,
    EyeRecords,
    Template,
    records_of,
)
from edge_iris.vision.matching.prefilter import Prefilter
from edge_iris.vision.matching.ranking import Ranking
from edge_iris.vision.matching.tightening import tightened, tightenings
from edge_iris.vision.pipeline import Reading, read_eyes
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.threshold import threshold

Probe = Template | Reading  # A reading works out its GLCM features only if they are asked for.

_FIRST_CANDIDATES = 4
_CLOSER_LOOKS = 6  # At most so many of a shortlist are compared elastically.
# Up to here, a quick pass over every code takes less time than the visitor's GLCM features do.
_MOST_EYES_UNRANKED = 3000


@dataclass(frozen=True, slots=True)
class Match:
    index: int
    distance: float
    ranked: int | Callable[[], int] = field(compare=False, repr=False)
    code: IrisCode = field(repr=False)  # The enrolled eye's.

    @property
    def rank(self) -> int:
        """The eye's place in the GLCM ranking, from 1. A small gallery ranks only when asked."""
        return self.ranked() if callable(self.ranked) else self.ranked


class Gallery:
    """Enrolled eyes, known by their place in the sequence that they were given in."""

    def __init__(self, records: EyeRecords) -> None:
        self._records = records
        self._ranking, self._prefilter = Ranking(records["centroids"]), Prefilter(records["planes"])

    @classmethod
    def of(cls, eyes: Sequence[EnrolledEye]) -> "Gallery":
        """A gallery that asks for more evidence wherever these eyes' own pairs require it."""
        records = records_of(eyes)
        return cls(tightened(records, tightenings(records)))

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> "Gallery":
        """A gallery that lives in `data` itself, which must not change afterwards."""
        return cls(np.frombuffer(data, EYE_RECORD))

    def to_bytes(self) -> bytes:
        return self._records.tobytes()

    def __len__(self) -> int:
        return len(self._records)

    def eye(self, index: int) -> EnrolledEye:
        return EnrolledEye.from_bytes(self._records[index].tobytes())

    def rank(self, probe: Probe) -> NDArray[np.intp]:
        """Every eye's index, nearest centroid first."""
        return np.argsort(self._ranking.remoteness(probe.vectors), kind="stable")

    def search(self, probe: Probe, threshold: float) -> Match | None:
        """A large gallery tries the first few eyes of the ranking, and then all the others."""
        if len(self) > _MOST_EYES_UNRANKED:
            remoteness = self._ranking.remoteness(probe.vectors)
            first = np.argpartition(remoteness, _FIRST_CANDIDATES)[:_FIRST_CANDIDATES]
            if match := self._closest(probe, first, threshold):
                return match
        return self._closest(probe, self._prefilter.shortlist(probe.code), threshold)

    def matching(self, code: IrisCode, threshold: float) -> NDArray[np.intp]:
        """The index of each of the few closest eyes that is within `threshold` of `code`."""
        eyes = self._prefilter.shortlist(code)
        return eyes[distances(code, self._records[eyes], _CLOSER_LOOKS) <= threshold]

    def distances(self, code: IrisCode) -> NDArray[np.float32]:
        return distances(code, self._records)

    def _closest(self, probe: Probe, eyes: NDArray[np.intp], threshold: float) -> Match | None:
        apart = distances(probe.code, self._records[eyes], _CLOSER_LOOKS)
        if apart.min(initial=np.inf) > threshold:
            return None
        index = int(eyes[apart.argmin()])
        ranked = partial(self._place_of, index, probe)
        return Match(index, float(apart.min()), ranked, self.eye(index).code)

    def _place_of(self, index: int, probe: Probe) -> int:
        remoteness = self._ranking.remoteness(probe.vectors)
        return 1 + int(np.count_nonzero(remoteness < remoteness[index]))


@dataclass(frozen=True, slots=True)
class Decision:
    """With neither a match nor a refusal, the picture was a good one of a stranger."""

    match: Match | None
    refusal: Refusal | None


def identify(image: NDArray[np.uint8], gallery: Gallery) -> Decision:
    """The door's decision on one picture, without liveness or rules."""
    readings = read_eyes(image)
    for reading in readings:
        if not reading.refusal:
            match = gallery.search(reading, threshold(len(gallery)))
            if match:
                return Decision(match, None)
    return Decision(None, readings[0].refusal if readings else Refusal.NO_EYE)
