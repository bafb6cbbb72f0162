"""Every image against every other, by the distance that the door thresholds."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from edge_iris.images.parallel import map_in_parallel
from edge_iris.library.reading import EyeSource, UnusableImage, read_templates
from edge_iris.research.run import Track, silently
from edge_iris.vision.encoding.iris_code import IrisCode, distances_by_shift


def distance_matrix(images: Iterable[EyeSource]) -> NDArray[np.float32]:
    """The distance between every two images or templates; NaN for one that a door would refuse."""
    read = read_templates(images)
    return all_distances([None if isinstance(each, UnusableImage) else each.code for each in read])


def all_distances(codes: Sequence[IrisCode | None], track: Track = silently) -> NDArray[np.float32]:
    """A symmetric matrix, NaN in the row and column of each image that gave no code."""
    distance = np.full((len(codes), len(codes)), np.nan, np.float32)
    found = np.flatnonzero([code is not None for code in codes])
    known = [code for code in codes if code is not None]
    planes = np.array([code.planes for code in known])
    weights = np.array([code.weight for code in known])

    def to_itself_and_later(start: int) -> NDArray[np.float32]:
        by_shift = distances_by_shift(known[start], planes[start:], weights[start:])
        return np.asarray(by_shift.min(axis=1))

    rows = map_in_parallel(to_itself_and_later, range(len(known)), few=500)
    for start, row in enumerate(track(rows, "Comparing", len(known))):
        distance[found[start], found[start:]] = distance[found[start:], found[start]] = row
    return distance
