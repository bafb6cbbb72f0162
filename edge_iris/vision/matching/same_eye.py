"""Tells which of a few pictures, all said to be of one person, show the same eye."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from edge_iris.vision.encoding.iris_code import IrisCode, distance
from edge_iris.vision.threshold import threshold

T = TypeVar("T")


_LARGEST_GALLERY = 200_000


def same_eye(one: IrisCode, other: IrisCode, *, strictly: bool = False) -> bool:
    """`strictly` asks for the evidence that a door with the largest gallery would."""
    return distance(one, other) <= threshold(_LARGEST_GALLERY if strictly else 1)


def groups_of(items: Iterable[T], match: Callable[[T, T], bool]) -> list[list[T]]:
    """Items that match, directly or through others, form a group. All keep their order."""
    listed = list(items)
    free, groups = list(range(len(listed))), []
    while free:
        group = [free.pop(0)]
        for member in group:  # The group grows while this loop runs.
            joining = [n for n in free if match(listed[member], listed[n])]
            group += joining
            free = [n for n in free if n not in joining]
        groups.append([listed[n] for n in sorted(group)])
    return groups


def odd_ones_out(codes: Sequence[IrisCode]) -> list[int]:
    """The index of each code outside the largest group. It is empty if all show one eye."""
    groups = groups_of(range(len(codes)), lambda a, b: same_eye(codes[a], codes[b]))
    largest: list[int] = max(groups, key=len, default=[])
    return [n for n in range(len(codes)) if n not in largest]
