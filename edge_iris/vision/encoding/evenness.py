"""The rule that a match must hold across the iris.

A patterned contact lens gives all who wear that make the same outer iris, but it leaves the middle
clear so that they can see. The inner iris must therefore bear out what the outer iris says.
"""

import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.bit_planes import BANDS, Planes
from edge_iris.vision.encoding.elastic import Fit
from edge_iris.vision.encoding.unwrap import ROWS, rows_within

Rows = NDArray[np.bool_]  # For each pair, which of its rows are meant.

# In iris radii. A print fades in between these two.
_CLEAR_RADIUS, _INNER_RADIUS = 0.56, 0.61
_LEAST_INNER_ROWS, _MOST_INNER_ROWS = 4, 7
_ROW_MIDDLES = np.arange(ROWS) + 0.5
_OUTER_ROWS = (_ROW_MIDDLES > _MOST_INNER_ROWS) & (_ROW_MIDDLES < 13)  # Lids spoil those beyond.
_ZONES = np.tile([_ROW_MIDDLES < _LEAST_INNER_ROWS, _OUTER_ROWS], BANDS)
_ZONE_WORDS = np.packbits(_ZONES).view(np.uint32)

# Agreement runs from 0 for strangers to 1 for copies.
_LEAST_AGREEMENT, _LEAST_SHARE, _PLAIN_SHARE = 0.22, 0.55, 0.85
_FOR_OUTER_AGREEMENT, _FOR_EVIDENCE, _ALLOWANCE = 2.0, 0.05, 0.43


def holds_across_iris(fit: Fit, dilation: NDArray[np.floating]) -> NDArray[np.bool_]:
    """For each pair, given the wider of its two pupils.

    The inner iris must always agree somewhat. Round a wide pupil a print reaches the inner rows
    too, so more is asked where the outer iris looks printed. A print agrees almost bit for bit and
    yet gives little evidence, because it has few sound bits and does not stretch with the iris.
    """
    count = rows_within(_INNER_RADIUS, dilation).clip(_LEAST_INNER_ROWS, _MOST_INNER_ROWS)
    inner, outer = _agreement(fit, count[:, None] > _ROW_MIDDLES), _agreement(fit, _OUTER_ROWS)
    always = np.minimum(_LEAST_AGREEMENT, _LEAST_SHARE * outer)
    if_printed = _FOR_OUTER_AGREEMENT * outer - _FOR_EVIDENCE * fit.evidence - _ALLOWANCE
    return np.asarray(inner >= np.maximum(always, if_printed))


def plainly_holds(one: Planes, other: Planes) -> bool:
    """Whether two lined-up codes agree about as well beside the pupil as in the outer iris."""
    (positive, negative), theirs = one.view(np.uint32), np.ascontiguousarray(other).view(np.uint32)
    known = (positive | negative) & (theirs[0] | theirs[1]) & _ZONE_WORDS
    compared, differing = np.bitwise_count([known, (positive ^ theirs[0]) & known]).sum(axis=1)
    inner, outer = (compared - 2.0 * differing) / (compared + 10)
    return bool(inner >= _PLAIN_SHARE * outer)


def clear_rows(dilation: NDArray[np.floating]) -> Rows:
    """The rows that a lens leaves clear, by which its wearer can still be known."""
    return np.asarray(rows_within(_CLEAR_RADIUS, dilation)[:, None] > _ROW_MIDDLES)


def _agreement(fit: Fit, rows: Rows) -> NDArray[np.floating]:
    return np.asarray((fit.surplus * rows).sum(axis=1) / ((fit.compared * rows).sum(axis=1) + 1))
