"""Several frames of one eye as one reading, with less noise than any of them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from edge_iris.vision.encoding.iris_code import IrisCode, best_shift, distance, encode
from edge_iris.vision.encoding.unwrap import Strip, mean_strip
from edge_iris.vision.pipeline import Reading
from edge_iris.vision.threshold import distance_at

# Two noisy frames of a faint iris prove little of each other, and those gain the most.
_ALIKE = distance_at(0.01)


class Texture(NamedTuple):
    """All that a mean needs of a reading, in a third of its memory."""

    strip: Strip
    code: IrisCode


def averaged(anchor: Reading, seen: Iterable[Reading | Texture]) -> Reading:
    """`anchor`, with the mean of its strip and those of `seen` that show the very same eye.

    `seen` may hold any readings of a visit, of either eye. No gallery has a say in the result, so
    searching with it costs one of an attempt's probes, like any other template.
    """
    others = [reading for reading in seen if reading.strip is not anchor.strip]
    mean = anchor
    for _ in range(2):  # The first mean tells more of the frames from another eye's.
        mean = _mean(anchor, mean.code, others)
    return mean


def _mean(anchor: Reading, code: IrisCode, others: list[Reading | Texture]) -> Reading:
    same = [reading for reading in others if distance(reading.code, code) <= _ALIKE]
    if not same:
        return anchor
    shifts = [0, *(best_shift(reading.code, code) for reading in same)]
    strip = mean_strip([anchor.strip, *(reading.strip for reading in same)], shifts)
    return replace(anchor, strip=strip, code=encode(strip))
