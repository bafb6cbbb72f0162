"""Iris codes as packed bits, and the count of their agreement at each rotation."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.unwrap import COLUMNS, ROWS

BANDS = 2
# One plane marks the positive signs and the other the negative ones. A bit in neither is unknown.
PLANES_SHAPE = (2, COLUMNS, BANDS * ROWS // 8)

Planes = NDArray[np.uint8]  # The last three axes are PLANES_SHAPE.


def turned(planes: Planes, shifts: NDArray[np.intp]) -> Planes:
    """A copy of one code's planes for each shift."""
    return np.asarray(each_turned(planes[None], shifts[None])[0])


def each_turned(planes: Planes, shifts: NDArray[np.intp]) -> Planes:
    """The same for many codes, each with its own row of shifts."""
    twice_round = np.ascontiguousarray(np.concatenate([planes, planes], axis=2))
    by_code, by_plane, by_column, _ = twice_round.strides
    # A view of each code from every first column, with a column's four bytes as one word.
    strides = by_code, by_column, by_plane, by_column
    shape = len(planes), COLUMNS, 2, COLUMNS
    windows: NDArray[np.uint32] = np.ndarray(shape, np.uint32, twice_round, strides=strides)
    chosen = windows[np.arange(len(planes))[:, None], -shifts % COLUMNS]
    return np.ascontiguousarray(chosen)[..., None].view(np.uint8)


def only_rows(planes: Planes, rows: NDArray[np.bool_]) -> Planes:
    """Each code without the rows that are False in its line of `rows`."""
    return planes & np.packbits(np.tile(rows, BANDS), axis=-1)[..., None, None, :]


def agreement(turns: Planes, codes: Planes) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
    """Agreeing less disagreeing bits, and bits compared, for each code (rows) at each turn.

    Plain Hamming distances, which OpenCV counts in vector code, are enough. With P the distance
    between planes and M between masks, (P - M) / 2 bits disagree, of (|mask| + |mask| - M) / 2.
    """
    probe_masks, masks = turns[:, 0] | turns[:, 1], codes[:, 0] | codes[:, 1]
    between_planes, between_masks = _hamming(codes, turns), _hamming(masks, probe_masks)
    compared = (_count(masks)[:, None] + _count(probe_masks[:1]) - between_masks) / 2
    return compared - (between_planes - between_masks), compared


def _count(masks: NDArray[np.uint8]) -> NDArray[np.float32]:
    words = masks.reshape(len(masks), -1).view(np.uint64)
    return np.asarray(np.bitwise_count(words).sum(axis=1, dtype=np.uint16), np.float32)


def _hamming(rows: NDArray[np.uint8], columns: NDArray[np.uint8]) -> NDArray[np.float32]:
    flat = rows.reshape(len(rows), -1), columns.reshape(len(columns), -1)
    # The binding sizes its second output by K, so K is given; its rows then come back sorted.
    found, order = cv2.batchDistance(*flat, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=len(columns))
    counts = np.empty(found.shape, np.float32)
    counts[np.arange(len(rows))[:, None], np.asarray(order, np.intp)] = found
    return counts
