"""Adds the evidence of a visitor's two eyes, when neither is enough by itself."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from edge_iris.vision.encoding.iris_code import distance
from edge_iris.vision.pipeline import Reading
from edge_iris.vision.search import Gallery, Match
from edge_iris.vision.threshold import MAX_SHIFT, threshold

PairRecogniser = Callable[[Reading, Reading], tuple[Match, Reading] | None]
"""Gives the better of the two eyes and its match, which is the eye that liveness must test."""


def joint_distance(one: float, other: float) -> float:
    """Two eyes' distances as one, on the same scale: strangers spread by as much."""
    return 0.5 - ((0.5 - one) + (0.5 - other)) / math.sqrt(2)


def joint_threshold(pairings: int) -> float:
    """Each eye is compared at its own best rotation, so a pairing has that many more chances."""
    return threshold(pairings * (2 * MAX_SHIFT + 1))


def pair_recogniser(gallery: Gallery, owners: Sequence[Hashable]) -> PairRecogniser:
    """`owners` says whose each eye of the gallery is."""
    eyes_of = defaultdict[Hashable, list[int]](list)
    for index, owner in enumerate(owners):
        eyes_of[owner].append(index)
    limit = joint_threshold(sum(len(eyes) * (len(eyes) - 1) for eyes in eyes_of.values()))
    # Of two eyes that pass together, the better one is at least this near.
    better_limit = 0.5 - (0.5 - limit) / math.sqrt(2)

    def recognise(one: Reading, other: Reading) -> tuple[Match, Reading] | None:
        found = []
        for better, lesser in ((one, other), (other, one)):
            for index in map(int, gallery.matching(better.code, better_limit)):
                code = gallery.eye(index).code
                near = distance(better.code, code)
                for partner in set(eyes_of[owners[index]]) - {index}:
                    far = distance(lesser.code, gallery.eye(partner).code)
                    if near <= far and joint_distance(near, far) <= limit:
                        found.append((joint_distance(near, far), index, code, better))
        if not found:
            return None
        joint, index, code, better = min(found, key=lambda each: each[0])
        rank = 1 + gallery.rank(better).tolist().index(index)
        return Match(index, joint, rank, code), better

    return recognise
