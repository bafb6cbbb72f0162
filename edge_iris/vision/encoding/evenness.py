"""The rule that a match must hold across the iris.

A patterned contact lens gives all who wear that make the same outer iris, but it leaves the middle
clear so that they can see. So where two eyes may share a print, only the rows beside the pupil
count. Two things suggest a print, and their log odds add up: the coder sees one in each picture,
and the outer iris agrees better than the inner.
"""

import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.bit_planes import BANDS, Planes
from edge_iris.vision.encoding.unwrap import ROWS, rows_within

# In iris radii. No print begins inside the first, and one that is not seen may begin at the second.
_CLEAR_RADII = 0.44, 0.56
_PRINTED_ROW_ODDS, _SURE_ODDS = -2.0, 3.0
_LEAST_CLEAR_ROWS = 2

_INNER_ROWS = 4
_ROW_NUMBERS = np.arange(ROWS)
_OUTER = (_ROW_NUMBERS >= 7) & (_ROW_NUMBERS < 13)  # Lids spoil the rows beyond.
_ZONE_WORDS = np.packbits(np.tile([_ROW_NUMBERS < _INNER_ROWS, _OUTER], BANDS)).view(np.uint32)
# Agreement runs from 0 for strangers to 1 for copies.
_OWNERS_INNER_SHARE, _ODDS_FOR_UNEVENNESS, _LEAST_ODDS = 0.8, 12.0, -0.5


def clear_rows(row_odds: NDArray[np.float32], dilation: float) -> int:
    """How many rows a print would leave clear, given the coder's log odds that it covers each."""
    seen = int(np.argmax(np.append(row_odds > _PRINTED_ROW_ODDS, True)))
    least, most = (round(rows_within(radius, dilation)) for radius in _CLEAR_RADII)
    return min(max(seen, least), most)


def print_hides_iris(odds: float, clear: int) -> bool:
    """Whether an eye surely wears a print, and one that leaves too little to know it by."""
    return odds > _SURE_ODDS and clear < _LEAST_CLEAR_ROWS


def may_share_print(
    ones: Planes, others: Planes, odds: NDArray[np.floating], clear: NDArray[np.integer]
) -> NDArray[np.bool_]:
    """For each lined-up pair, given the sum of its two log odds, and its number of clear rows."""
    one, other = (np.ascontiguousarray(p).view(np.uint32).swapaxes(2, 3) for p in (ones, others))
    known = (one[:, 0] | one[:, 1]) & (other[:, 0] | other[:, 1]) & _ZONE_WORDS[:, None]
    compared, differing = np.bitwise_count([known, (one[:, 0] ^ other[:, 0]) & known]).sum(axis=-1)
    inner, outer = ((compared - 2.0 * differing) / (compared + 10)).T
    # Round a wide pupil a print covers the inner rows too, so their agreement tells nothing.
    telling = np.minimum(clear / _INNER_ROWS, 1)
    unevenness = telling * np.maximum(_OWNERS_INNER_SHARE * outer - inner, 0)
    return np.asarray(odds + _ODDS_FOR_UNEVENNESS * unevenness > _LEAST_ODDS)
