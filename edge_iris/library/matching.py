"""Whether two images show the same eye."""

import math
from dataclasses import dataclass

from edge_iris.library.reading import EyeSource, templates_in
from edge_iris.vision.encoding.iris_code import distance
from edge_iris.vision.threshold import PROBES_PER_ATTEMPT, threshold


@dataclass(frozen=True, slots=True)
class MatchResult:
    """True if it is the `same_eye`. Strangers' eyes lie at a `distance` near 0.5."""

    same_eye: bool
    distance: float
    threshold: float

    def __bool__(self) -> bool:
        return self.same_eye

    def __repr__(self) -> str:
        figures = f"distance={self.distance:.3f}, threshold={self.threshold:.3f}"
        return f"MatchResult(same_eye={self.same_eye}, {figures})"


def match(a: EyeSource, b: EyeSource) -> MatchResult:
    """Whether two templates, image files or arrays show the same eye, as a door would judge it.

    Where an image holds several eyes, the closest pair counts. Raises as `read_template` does.
    """
    ones, others = templates_in(a), templates_in(b)
    distances = [distance(one.code, other.code) for one in ones for other in others]
    apart, limit = float(min(distances)), threshold(math.ceil(len(distances) / PROBES_PER_ATTEMPT))
    return MatchResult(apart <= limit, apart, limit)
