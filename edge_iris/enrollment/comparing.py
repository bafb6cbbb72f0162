"""Whether two of one person's pictures show one eye, also if one is mirrored or turned."""

from dataclasses import replace

import numpy as np

from edge_iris.site.gallery.eyes import templates_in
from edge_iris.vision.encoding.iris_code import IrisCode, distance
from edge_iris.vision.encoding.unwrap import COLUMNS
from edge_iris.vision.threshold import threshold

EVERY_TURN = 8  # With the tilt that any comparison allows for, this many cover the circle.
_LARGEST_GALLERY = 200_000


def belong_together(one: IrisCode, other: IrisCode, opposite_sides: bool = False) -> bool:
    """A person's two eyes share lids, lashes and glints, and one chance match would cost an eye.

    So pictures that are said to be of opposite sides must match as at the strictest of doors.
    """
    return distance(one, other) <= threshold(_LARGEST_GALLERY if opposite_sides else 1)


def same_when_turned(one: IrisCode, other: IrisCode) -> bool:
    return any(belong_together(view, other, True) for view in other_views(one, EVERY_TURN))


def other_views(code: IrisCode, turns: int) -> list[IrisCode]:
    """The codes of the picture turned in even steps, and mirrored at each, with no new reading.

    Columns run round the iris, so a turn rolls them and a mirror reverses them.
    """
    return [
        replace(code, planes=np.roll(planes, turn * COLUMNS // turns, axis=1))
        for planes in (code.planes, code.planes[:, ::-1])
        for turn in range(turns)
    ][1:]


def codes_in(stored: bytes) -> list[IrisCode]:
    return [eye.code for eye in templates_in(stored)]
