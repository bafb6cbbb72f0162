"""Tells which of a few pictures, all said to be of one person, show the same eye."""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import TypeVar

import numpy as np

from edge_iris.vision.encoding.iris_code import IrisCode, code_records, distances
from edge_iris.vision.threshold import threshold

T = TypeVar("T")

_LARGEST_GALLERY = 200_000


def matches(
    code: IrisCode, others: Iterable[IrisCode], strictly: bool | Sequence[bool] = False
) -> list[bool]:
    """Whether each of the others shows the same eye as `code`.

    `strictly`, for all or for each, asks for the evidence that the largest gallery would need.
    """
    limits = np.where(strictly, threshold(_LARGEST_GALLERY), threshold(1))
    return list(map(bool, distances(code, code_records(others)) <= limits))


def groups_of(items: Iterable[T], match: Callable[[T, list[T]], Iterable[bool]]) -> list[list[T]]:
    """Items that match, directly or through others, form a group. All keep their order.

    `match` judges one item against many, which costs little more than judging one pair.
    """
    listed = list(items)
    free, groups = list(range(len(listed))), []
    while free:
        group = [free.pop(0)]
        for member in group:  # The group grows while this loop runs.
            if free:
                group += compress(free, match(listed[member], [listed[n] for n in free]))
                free = sorted(set(free).difference(group))
        groups.append([listed[n] for n in sorted(group)])
    return groups


def group_by_eye(items: Iterable[T], code_of: Callable[[T], IrisCode]) -> list[list[T]]:
    return groups_of(items, lambda one, others: matches(code_of(one), map(code_of, others)))


def odd_ones_out(codes: Sequence[IrisCode]) -> list[int]:
    """The index of each code outside the largest group. It is empty if all show one eye."""
    groups = group_by_eye(range(len(codes)), codes.__getitem__)
    largest: list[int] = max(groups, key=len, default=[])
    return [n for n in range(len(codes)) if n not in largest]
