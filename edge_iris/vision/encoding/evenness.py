"""The rule that a match must hold across the iris.

A patterned contact lens gives all who wear that make the same outer iris, but it leaves the middle
clear so that they can see. So where two eyes may share a print, only the rows beside the pupil
count. They may if the coder sees a print in them, or if the inner iris does not bear the outer out.
"""

import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.bit_planes import Planes, only_rows
from edge_iris.vision.encoding.unwrap import ROWS, rows_within

# In iris radii. No print begins inside the first, and one that is not seen may begin at the second.
_CLEAR_RADII = 0.44, 0.56
SURE_ODDS = 3.0
# A print begins at the first row whose odds come this near the highest, kept within the bounds.
_NEARLY_HIGHEST, _PRINTED_ROW_ODDS = 2.0, (-1.0, 2.0)
_LEAST_CLEAR_ROWS = 2

_SHARED_ODDS = -1.5  # For the sum of a pair's log odds.
_LEAST_AGREEMENT = 0.165  # Of the inner iris. It is about 0 for strangers, and 1 for copies.


def clear_rows(row_odds: NDArray[np.float32], dilation: float) -> int:
    """How many rows a print would leave clear, given the coder's log odds that it covers each."""
    printed = row_odds > np.clip(row_odds.max() - _NEARLY_HIGHEST, *_PRINTED_ROW_ODDS)
    seen = int(printed.argmax()) if printed.any() else ROWS
    least, most = (round(rows_within(radius, dilation)) for radius in _CLEAR_RADII)
    return min(max(seen, least), most)


def print_hides_iris(odds: float, clear: int) -> bool:
    """Whether an eye surely wears a print, and one that leaves too little to know it by."""
    return odds > SURE_ODDS and clear < _LEAST_CLEAR_ROWS


def may_share_print(
    ones: Planes, others: Planes, odds: NDArray[np.floating], clear: NDArray[np.integer]
) -> NDArray[np.bool_]:
    """For each lined-up pair (columns), given each of its two codes' odds and clear rows (rows)."""
    # A print is shared only in rows that it covers in both eyes, and it fades in over the first.
    inner = only_rows(ones, np.arange(ROWS) <= clear.max(axis=0)[:, None])
    one, other = (each.reshape(len(each), 2, -1).view(np.uint64) for each in (inner, others))
    known = (one[:, 0] | one[:, 1]) & (other[:, 0] | other[:, 1])
    compared, differing = np.bitwise_count([known, (one[:, 0] ^ other[:, 0]) & known]).sum(axis=-1)
    # A wide pupil squeezes the inner iris so much that even its owner's agrees poorly.
    telling = clear.min(axis=0) >= _LEAST_CLEAR_ROWS
    uneven = telling & (compared - 2.0 * differing < _LEAST_AGREEMENT * (compared + 10))
    return np.asarray(uneven | (odds.sum(axis=0) > _SHARED_ODDS))
