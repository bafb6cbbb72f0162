"""Every image against every other, by the distance that the door thresholds."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from edge_iris.images.parallel import map_in_parallel
from edge_iris.library.reading import EyeSource, UnusableImage, read_templates
from edge_iris.research.run import Track, silently
from edge_iris.vision.encoding.iris_code import IrisCode
from edge_iris.vision.matching.all_pairs import distance_table

_ROWS_AT_ONCE = 320  # Enough to repay working out the spectra of all the later codes.


def distance_matrix(images: Iterable[EyeSource]) -> NDArray[np.float32]:
    """The distance between every two images or templates; NaN for one that a door would refuse."""
    read = read_templates(images)
    return all_distances([None if isinstance(each, UnusableImage) else each.code for each in read])


def all_distances(codes: Sequence[IrisCode | None], track: Track = silently) -> NDArray[np.float32]:
    """A symmetric matrix, NaN in the row and column of each image that gave no code."""
    distance = np.full((len(codes), len(codes)), np.nan, np.float32)
    found = np.flatnonzero([code is not None for code in codes])
    known = [code for code in codes if code is not None]

    def to_itself_and_later(start: int) -> NDArray[np.float32]:
        return distance_table(known[start : start + _ROWS_AT_ONCE], known[start:])

    starts = range(0, len(known), _ROWS_AT_ONCE)
    tables = map_in_parallel(to_itself_and_later, starts, few=3)
    for start, table in zip(starts, track(tables, "Comparing", len(starts)), strict=True):
        for n, row in enumerate(table):
            one, later = found[start + n], found[start + n :]
            distance[one, later] = distance[later, one] = row[n:]
    return distance
