"""The second, closer comparison, in which each sector of the iris may move a little.

A real iris does not stretch like rubber, and its outline is never found exactly, so no one rotation
lines all of it up. Choosing the best place for each sector would favour strangers too. Instead,
every smooth way of placing the sectors is given a chance beforehand, and the likelihood ratios of
all of them are averaged by those chances (the forward algorithm of a hidden Markov model). For
strangers that average is about 1 for each rotation, as for a rigid comparison, so one model of
strangers and one threshold serve both. It is not exactly 1, because the strength of match that the
ratios expect is taken from the pair. docs/performance.md checks the model on real eyes.
"""

import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.bit_planes import Planes, each_turned
from edge_iris.vision.encoding.unwrap import COLUMNS
from edge_iris.vision.threshold import MAX_SHIFT

_SECTORS = 16
_SECTOR_ORDER = np.roll(np.arange(_SECTORS), -_SECTORS // 4)  # From the top, which a lid hides.
_COLUMN_REACH, _ROW_REACH = 4, 2
_COLUMN_MOVES = np.arange(-_COLUMN_REACH, _COLUMN_REACH + 1)
_ROW_MOVES = np.arange(-_ROW_REACH, _ROW_REACH + 1)
_UNMOVED_ROWS = _ROW_MOVES.repeat(len(_COLUMN_MOVES)) == 0
_ROW_SPREAD = 0.8
_STEP_CHANCE = 0.11  # That a sector lies one column, or one row, to a given side of the one before.
_EXPECTED_GAIN = 1.5  # The ratios are those of a match with this much more evidence than is rigid.
_ONES = np.ones(COLUMNS // 2 // _SECTORS, np.float32)


def _steps(usual: NDArray[np.float64]) -> NDArray[np.float64]:
    """The chances of a random walk that visits each place as often as `usual` says (Metropolis)."""
    beside = np.eye(len(usual), k=1) + np.eye(len(usual), k=-1)
    steps = _STEP_CHANCE * beside * np.minimum(usual / usual[:, None], 1)
    return np.asarray(steps + np.diag(1 - steps.sum(axis=1)))


_ROW_CHANCES = np.exp(-np.square(_ROW_MOVES / _ROW_SPREAD) / 2)
_FIRST_CHANCES = (_ROW_CHANCES / _ROW_CHANCES.sum()).repeat(len(_COLUMN_MOVES))
_TRANSITIONS = np.kron(_steps(_ROW_CHANCES), _steps(np.ones(len(_COLUMN_MOVES))))


def elastic_evidence(
    ones: Planes, others: Planes, by_shift: NDArray[np.floating], weights: NDArray[np.floating]
) -> NDArray[np.float64]:
    """Compares each of `ones` with its other, around the shift where its rigid evidence is best.

    `weights` holds the product of each pair's two weights. The result is in strangers' spreads.
    """
    shifts, rigid = by_shift.argmax(axis=1) - MAX_SHIFT, by_shift.max(axis=1)
    middles = shifts.clip(_COLUMN_REACH - MAX_SHIFT, MAX_SHIFT - _COLUMN_REACH)
    turns = each_turned(_as_words(ones).view(np.uint8), middles[:, None] + _COLUMN_MOVES)
    compared, differing = _counts(turns[:, None], _moved_across_rows(others)[:, :, None])
    bits = compared[:, _UNMOVED_ROWS].sum(axis=(1, 2)) / len(_COLUMN_MOVES) + 1
    # What each agreeing bit adds to the logarithm of the ratio, and each other bit takes away.
    gain = ((rigid + _EXPECTED_GAIN) / np.sqrt(bits))[:, None, None]
    logs = gain * ((compared - 2 * differing) * weights[:, None, None] - compared * (gain / 2))
    return np.asarray(np.sqrt(2 * np.maximum(_over_all_placings(logs), 0)))


def _over_all_placings(logs: NDArray[np.floating]) -> NDArray[np.float64]:
    """From each sector's log ratio in each place, that of the whole."""
    peaks = logs.max(axis=1, keepdims=True)  # Taken out, so that a perfect match cannot overflow.
    ratios = np.exp(np.maximum(logs - peaks, -30)).transpose(2, 0, 1).astype(np.float64, order="C")
    chances = _FIRST_CHANCES
    for sector in _SECTOR_ORDER:
        chances = (chances * ratios[sector]) @ _TRANSITIONS
    return np.asarray(np.log(chances.sum(axis=1)) + peaks.sum(axis=(1, 2)))


def _as_words(planes: Planes) -> NDArray[np.uint16]:
    """One word for each band of each column, so that shifting its bits moves across the rows."""
    return np.ascontiguousarray(planes).view(">u2").astype(np.uint16)


def _moved_across_rows(planes: Planes) -> Planes:
    words = _as_words(planes)
    moved = [words << move if move > 0 else words >> -move for move in _ROW_MOVES.tolist()]
    return np.stack(moved, axis=1).view(np.uint8)


def _counts(ones: Planes, others: Planes) -> NDArray[np.float32]:
    """The bits that both codes know, and those that differ, each shaped (pair, place, sector)."""
    one, other = (each.reshape(*each.shape[:-2], -1).view(np.uint64) for each in (ones, others))
    known = (one[..., 0, :] | one[..., 1, :]) & (other[..., 0, :] | other[..., 1, :])
    by_word = np.array(
        [np.bitwise_count(each) for each in (known, (one[..., 0, :] ^ other[..., 0, :]) & known)]
    )
    return np.asarray(by_word.reshape(-1, len(_ONES)) @ _ONES).reshape(2, len(known), -1, _SECTORS)
