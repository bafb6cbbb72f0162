"""The iris code that confirms a match: signs of the strip's band-passed texture (after Daugman)."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.threshold import MAX_SHIFT
from edge_iris.vision.unwrap import COLUMNS, ROWS, Strip

_WAVELENGTHS = (16, 8)  # In columns.
_BANDWIDTH = 0.45
BANDS = len(_WAVELENGTHS)
BITS = BANDS * ROWS * COLUMNS
PLANES_SHAPE = (2, COLUMNS, BANDS * ROWS // 8)
SHIFTS = np.arange(-MAX_SHIFT, MAX_SHIFT + 1)
LEAST_BITS = BITS // 10

Signs = NDArray[np.int8]  # (BANDS, ROWS, COLUMNS) of +1, -1, and 0 for a bit that is not known.


@dataclass(frozen=True, slots=True)
class IrisCode:
    planes: NDArray[np.uint8]  # Packed bits: where the sign is positive, and where negative.
    weight: float  # Under 1 where neighbouring bits repeat each other and so prove less.

    @classmethod
    def of(cls, signs: Signs) -> "IrisCode":
        by_column = signs.reshape(-1, COLUMNS).T
        return cls(np.packbits(np.stack([by_column > 0, by_column < 0]), axis=-1), 1.0)

    def signs(self) -> Signs:
        positive, negative = np.unpackbits(self.planes, axis=-1).astype(np.int8)
        return np.asarray((positive - negative).T.reshape(BANDS, ROWS, COLUMNS))


def _log_gabor(wavelength: float) -> NDArray[np.float32]:
    frequencies = np.fft.rfftfreq(COLUMNS)[1:]
    gain = np.exp(-(np.log(frequencies * wavelength) ** 2) / (2 * np.log(_BANDWIDTH) ** 2))
    return np.concatenate([[0], gain]).astype(np.float32)


_FILTERS = np.stack([_log_gabor(wavelength) for wavelength in _WAVELENGTHS])[:, None]


def encode(strip: Strip) -> IrisCode:
    response = np.fft.irfft(np.fft.rfft(strip.pixels) * _FILTERS)
    return IrisCode.of((np.sign(response) * strip.usable).astype(np.int8))


def distance(one: IrisCode, other: IrisCode) -> float:
    """0.5 for unrelated eyes, and lower the more surely they are the same."""
    return float(distances_by_shift(one, other.planes[None], np.array([other.weight])).min())


def best_shift(code: IrisCode, reference: IrisCode) -> int:
    """The columns by which to roll `code` to line it up with `reference`."""
    by_shift = distances_by_shift(code, reference.planes[None], np.array([reference.weight]))
    return int(SHIFTS[by_shift.argmin()])


def distances_by_shift(
    code: IrisCode, planes: NDArray[np.uint8], weights: NDArray[np.floating]
) -> NDArray[np.float32]:
    """From `code` to each of many codes (rows), at each shift (columns)."""
    surplus, compared = agreement(turned(code.planes, SHIFTS), planes)
    evidence = surplus / np.sqrt(np.maximum(compared, 1) * np.float32(BITS))
    evidence *= (np.float32(code.weight) * weights.astype(np.float32))[:, None]
    return np.where(compared >= LEAST_BITS, 0.5 - evidence / 2, 0.5).astype(np.float32)


def turned(planes: NDArray[np.uint8], shifts: NDArray[np.intp]) -> NDArray[np.uint8]:
    """A copy of the planes for each shift."""
    columns = (np.arange(COLUMNS) - shifts[:, None]) % COLUMNS
    return np.ascontiguousarray(planes.view(np.uint32)[:, columns].swapaxes(0, 1)).view(np.uint8)


def agreement(
    probes: NDArray[np.uint8], codes: NDArray[np.uint8]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Agreeing less disagreeing bits, and bits compared, for each code (rows) and probe.

    Plain Hamming distances, which OpenCV counts in vector code, are enough. With P the distance
    between planes and M between masks, (P - M) / 2 bits disagree, of (|mask| + |mask| - M) / 2.
    """
    probe_masks, masks = probes[:, 0] | probes[:, 1], codes[:, 0] | codes[:, 1]
    between_planes, between_masks = _hamming(codes, probes), _hamming(masks, probe_masks)
    nothing = np.zeros_like(masks[:1])
    compared = (_hamming(masks, nothing) + _hamming(nothing, probe_masks) - between_masks) / 2
    return compared - (between_planes - between_masks), compared


def _hamming(rows: NDArray[np.uint8], columns: NDArray[np.uint8]) -> NDArray[np.float32]:
    flat = rows.reshape(len(rows), -1), columns.reshape(len(columns), -1)
    # The binding sizes its second output by K, so K is given; its rows then come back sorted.
    found, order = cv2.batchDistance(*flat, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=len(columns))
    counts = np.empty(found.shape, np.float32)
    np.put_along_axis(counts, order, found, axis=1)
    return counts
