"""Finds a visitor among the enrolled eyes: the GLCM vector ranks, and the iris code decides."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.iris_code import IrisCode, distances_by_shift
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
from edge_iris.vision.pipeline import read_eyes
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.threshold import threshold

_FIRST_CANDIDATES = 4
_CHUNK = 512  # Eyes handled at a time, so that the work stays in the processor's cache.


@dataclass(frozen=True, slots=True)
class Match:
    index: int
    distance: float
    rank: int  # The eye's place in the GLCM ranking, from 1.
    code: IrisCode  # The enrolled eye's.


class Gallery:
    """Enrolled eyes, known by their place in the sequence that they were given in."""

    def __init__(self, records: EyeRecords) -> None:
        self._records = records
        self._planes, self._weights = records["planes"], records["weight"]
        self._ranking, self._prefilter = Ranking(records["centroids"]), Prefilter(self._planes)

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

    def rank(self, template: Template) -> NDArray[np.intp]:
        """Every eye's index, nearest centroid first."""
        return np.argsort(self._ranking.remoteness(template), kind="stable")

    def search(self, template: Template, threshold: float) -> Match | None:
        """Confirms the first few eyes of the ranking, and all the others if those fail."""
        if not len(self):
            return None
        remoteness = self._ranking.remoteness(template)
        first = min(_FIRST_CANDIDATES, len(self))
        candidates = np.argpartition(remoteness, first - 1)[:first]
        distances = self._distances(template.code, candidates)
        if distances.min() > threshold:
            candidates = self.matching(template.code, threshold)
            if not len(candidates):
                return None
            distances = self._distances(template.code, candidates)
        index = int(candidates[distances.argmin()])
        rank = 1 + np.count_nonzero(remoteness < remoteness[index])
        return Match(index, float(distances.min()), int(rank), self.eye(index).code)

    def matching(self, code: IrisCode, threshold: float) -> NDArray[np.intp]:
        """The index of each eye within `threshold` of `code`."""
        shortlist = self._prefilter.shortlist(code)
        return shortlist[self._distances(code, shortlist) <= threshold]

    def distances(self, code: IrisCode) -> NDArray[np.float32]:
        return self._distances(code, np.arange(len(self)))

    def _distances(self, code: IrisCode, eyes: NDArray[np.intp]) -> NDArray[np.float32]:
        distances = np.empty(len(eyes), np.float32)
        for start in range(0, len(eyes), _CHUNK):
            some = eyes[start : start + _CHUNK]
            by_shift = distances_by_shift(code, self._planes[some], self._weights[some])
            distances[start : start + _CHUNK] = by_shift.min(axis=1)
        return distances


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
            match = gallery.search(reading.template, threshold(len(gallery)))
            if match:
                return Decision(match, None)
    return Decision(None, readings[0].refusal if readings else Refusal.NO_EYE)
