"""The second, closer comparison, in which each sector of the iris may move a little.

A real iris does not stretch like rubber, and its outline is never found exactly, so no one rotation
lines all of it up. Choosing the best place for each sector would favour strangers too. Instead,
every smooth way of placing the sectors is given a chance beforehand, and the likelihood ratios of
all of them are averaged by those chances (the forward algorithm of a hidden Markov model). For
strangers that average is about 1 for each rotation, as for a rigid comparison, so one model of
strangers and one threshold serve both. It is not exactly 1, because the strength of match that the
ratios expect is taken from the pair. docs/performance.md checks the model on real eyes.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.bit_planes import Planes, each_turned
from edge_iris.vision.encoding.unwrap import COLUMNS, ROWS
from edge_iris.vision.threshold import MAX_SHIFT

Words = NDArray[np.uint64]

_SECTORS = 16
_SECTOR_ORDER = np.roll(np.arange(_SECTORS), -_SECTORS // 4)  # From the top, which a lid hides.
_COLUMN_REACH, _ROW_REACH = 4, 2
_COLUMN_MOVES = np.arange(-_COLUMN_REACH, _COLUMN_REACH + 1)
_ROW_MOVES = np.arange(-_ROW_REACH, _ROW_REACH + 1)
_UNMOVED_ROWS = _ROW_MOVES.repeat(len(_COLUMN_MOVES)) == 0
_ROW_SPREAD = 0.8
_STEP_CHANCE = 0.11  # That a sector lies one column, or one row, to a given side of the one before.
_EXPECTED_GAIN = 0.7  # The ratios are those of a match with this much more evidence than is rigid.
_ONES = np.ones(COLUMNS // 2 // _SECTORS, np.float32)


def _steps(usual: NDArray[np.float64]) -> NDArray[np.float64]:
    """The chances of a random walk that visits each place as often as `usual` says (Metropolis)."""
    beside = np.eye(len(usual), k=1) + np.eye(len(usual), k=-1)
    steps = _STEP_CHANCE * beside * np.minimum(usual / usual[:, None], 1)
    return np.asarray(steps + np.diag(1 - steps.sum(axis=1)))


_ROW_CHANCES = np.exp(-np.square(_ROW_MOVES / _ROW_SPREAD) / 2)
_FIRST_CHANCES = (_ROW_CHANCES / _ROW_CHANCES.sum()).repeat(len(_COLUMN_MOVES))
_TRANSITIONS = np.kron(_steps(_ROW_CHANCES), _steps(np.ones(len(_COLUMN_MOVES))))


@dataclass(frozen=True, slots=True)
class Fit:
    """Each pair's evidence, and its rows' agreement with the sectors in their best places."""

    evidence: NDArray[np.float64]  # In strangers' spreads.
    surplus: NDArray[np.float32]  # Agreeing less disagreeing bits.
    compared: NDArray[np.float32]


def elastic_fit(
    ones: Planes, others: Planes, by_shift: NDArray[np.floating], weights: NDArray[np.floating]
) -> Fit:
    """Compares each of `ones` with its other, around the shift where its rigid evidence is best.

    `weights` holds the product of each pair's two weights.
    """
    shifts, rigid = by_shift.argmax(axis=1) - MAX_SHIFT, by_shift.max(axis=1)
    middles = shifts.clip(_COLUMN_REACH - MAX_SHIFT, MAX_SHIFT - _COLUMN_REACH)
    turns = each_turned(_as_words(ones).view(np.uint8), middles[:, None] + _COLUMN_MOVES)
    known, differing = _overlaid(turns[:, None], _moved_across_rows(others)[:, :, None])
    compared = _count(known)
    surplus = compared - 2 * _count(differing)
    bits = (
        compared[:, _UNMOVED_ROWS].sum(axis=-1).mean(axis=-1, dtype=np.float64)[:, None, None] + 1
    )
    expected = (rigid + _EXPECTED_GAIN)[:, None, None]
    logs = expected * (
        surplus * weights[:, None, None] / np.sqrt(bits) - compared * expected / (2 * bits)
    )
    log_ratio, places = _over_all_placings(logs)
    pairs, sectors = np.arange(len(ones))[:, None], np.arange(_SECTORS)
    row_compared, row_against = (
        _by_row(each[pairs, places, sectors]) for each in (known, differing)
    )
    return Fit(np.sqrt(2 * np.maximum(log_ratio, 0)), row_compared - 2 * row_against, row_compared)


def _over_all_placings(logs: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """From each sector's log ratio in each place: that of the whole, and the likeliest places."""
    peaks = logs.max(axis=1, keepdims=True)  # Taken out, so that a perfect match cannot overflow.
    ratios = np.exp(np.maximum(logs - peaks, -30)).transpose(2, 0, 1)
    chances = np.empty(ratios.shape)
    forward, backward = _FIRST_CHANCES, np.ones(ratios.shape[1:])
    for sector in _SECTOR_ORDER:
        forward = np.multiply(forward, ratios[sector], out=chances[sector]) @ _TRANSITIONS
    for sector in _SECTOR_ORDER[::-1]:
        chances[sector] *= backward
        backward = (backward * ratios[sector]) @ _TRANSITIONS.T
    return np.log(forward.sum(axis=1)) + peaks.sum(axis=(1, 2)), chances.argmax(axis=2).T


def _as_words(planes: Planes) -> NDArray[np.uint16]:
    """One word for each band of each column, so that shifting its bits moves across the rows."""
    return np.ascontiguousarray(planes).view(">u2").astype(np.uint16)


def _moved_across_rows(planes: Planes) -> Planes:
    words = _as_words(planes)
    moved = [words << move if move > 0 else words >> -move for move in _ROW_MOVES.tolist()]
    return np.stack(moved, axis=1).view(np.uint8)


def _overlaid(ones: Planes, others: Planes) -> tuple[Words, Words]:
    """The bits that both codes know, and those that differ, shaped (pair, place, sector, word)."""
    one, other = (each.reshape(*each.shape[:-2], -1).view(np.uint64) for each in (ones, others))
    known = (one[..., 0, :] | one[..., 1, :]) & (other[..., 0, :] | other[..., 1, :])
    differing = (one[..., 0, :] ^ other[..., 0, :]) & known
    shape = len(known), -1, _SECTORS, len(_ONES)
    return known.reshape(shape), differing.reshape(shape)


def _count(words: Words) -> NDArray[np.float32]:
    return np.asarray(np.bitwise_count(words).reshape(-1, len(_ONES)) @ _ONES).reshape(
        words.shape[:-1]
    )


def _by_row(words: Words) -> NDArray[np.float32]:
    bits = np.unpackbits(words.view(np.uint16).astype(">u2").view(np.uint8))
    by_column = bits.reshape(len(words), -1, ROWS)
    return np.asarray(np.ones(by_column.shape[1], np.float32) @ by_column)
