"""The iris code that confirms a match: signs of the strip's band-passed texture (after Daugman)."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from edge_iris.vision.threshold import MAX_SHIFT, STRANGER_SPREAD
from edge_iris.vision.unwrap import COLUMNS, ROWS, Strip

_WAVELENGTHS = (14, 6)  # In columns.
_BANDWIDTH = 0.5
BANDS = len(_WAVELENGTHS)
BITS = BANDS * ROWS * COLUMNS
PLANES_SHAPE = (2, COLUMNS, BANDS * ROWS // 8)
SHIFTS = np.arange(-MAX_SHIFT, MAX_SHIFT + 1)
_SHARP_WEIGHT = 0.6
LEAST_BITS = BITS // 10

Signs = NDArray[np.int8]  # (BANDS, ROWS, COLUMNS) of +1, -1, and 0 for a bit that is not known.


@dataclass(frozen=True, slots=True)
class IrisCode:
    planes: NDArray[np.uint8]  # Packed bits: where the sign is positive, and where negative.
    weight: float  # Lower the more that neighbouring bits repeat each other, and so prove less.

    @classmethod
    def of(cls, signs: Signs) -> "IrisCode":
        by_column = signs.reshape(-1, COLUMNS).T.copy()
        planes = np.packbits([by_column > 0, by_column < 0]).reshape(PLANES_SHAPE)
        return cls(planes, _weight(signs))

    def signs(self) -> Signs:
        positive, negative = np.unpackbits(self.planes, axis=-1).astype(np.int8)
        return np.asarray((positive - negative).T.reshape(BANDS, ROWS, COLUMNS))


def _log_gabor(wavelength: float) -> NDArray[np.float32]:
    """The gain at each place of OpenCV's packed spectrum: 0, then two for each frequency."""
    frequencies = np.fft.rfftfreq(COLUMNS)[1:].repeat(2)[:-1]
    gain = np.exp(-(np.log(frequencies * wavelength) ** 2) / (2 * np.log(_BANDWIDTH) ** 2))
    return np.concatenate([[0], gain]).astype(np.float32)


def _radial_mean(taps: list[float]) -> NDArray[np.float32]:
    """The matrix that averages each row with those around it."""
    rows = np.arange(ROWS)[:, None] + np.arange(len(taps)) - len(taps) // 2
    return np.asarray(taps @ np.eye(ROWS)[rows.clip(0, ROWS - 1)], np.float32)


_FILTERS = np.stack([_log_gabor(wavelength) for wavelength in _WAVELENGTHS])[:, None]
# The coarse band is sharpened across rows, so that they repeat each other less; the fine band is
# smoothed, against noise.
_ACROSS_ROWS = np.stack(
    [_radial_mean([1]) - 0.4 * _radial_mean([1 / 7] * 7), _radial_mean([0.2, 0.6, 0.2])]
)


def _weight(signs: Signs) -> float:
    """The factor that gives strangers' evidence a spread of 1, whatever the sensor or blur.

    Over n bits of unrelated codes with autocorrelations a and b, the surplus of agreeing bits has
    variance n sum(a b), which is at most n sqrt(sum(a^2) sum(b^2)). So each code carries
    sum(a^2)^(-1/4), found from its power spectrum.
    """
    known = np.count_nonzero(signs)
    if not known:
        return 0.0
    padded = np.zeros((BANDS, 3 * ROWS // 2, COLUMNS), np.float32)
    padded[:, :ROWS] = signs
    spectra = [cv2.dft(band, flags=cv2.DFT_COMPLEX_OUTPUT) for band in padded]
    squares = sum(np.square(spectrum) for spectrum in spectra)
    power = np.asarray(squares).reshape(-1, 2) @ np.full(2, 1 / known, np.float32)
    weight = float(np.mean(power * power) ** -0.25)
    # What survives a blur is partly what all eyes share, such as the shading under a lid.
    return weight * math.pow(min(1, weight / _SHARP_WEIGHT), 0.35)


def encode(strip: Strip) -> IrisCode:
    spectra = _ACROSS_ROWS @ (cv2.dft(strip.pixels, flags=cv2.DFT_ROWS) * _FILTERS)
    response = cv2.idft(spectra.reshape(-1, COLUMNS), flags=cv2.DFT_ROWS | cv2.DFT_REAL_OUTPUT)
    signs = (response > 0).view(np.int8) - (response < 0).view(np.int8)
    return IrisCode.of(signs.reshape(BANDS, ROWS, COLUMNS) * strip.usable)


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
    evidence = surplus / np.sqrt(np.maximum(compared, 1)) * (compared >= LEAST_BITS)
    evidence *= (np.float32(code.weight) * weights.astype(np.float32))[:, None]
    return np.asarray(np.maximum(0.5 - STRANGER_SPREAD * evidence, 0), np.float32)


def turned(planes: NDArray[np.uint8], shifts: NDArray[np.intp]) -> NDArray[np.uint8]:
    """A copy of the planes for each shift."""
    twice_round = np.concatenate([planes, planes], axis=1).view(np.uint32)[..., 0]
    windows = sliding_window_view(twice_round, COLUMNS, axis=1).swapaxes(0, 1)
    return np.ascontiguousarray(windows[-shifts % COLUMNS])[..., None].view(np.uint8)


def agreement(
    turns: NDArray[np.uint8], codes: NDArray[np.uint8]
) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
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
    np.put_along_axis(counts, np.asarray(order, np.intp), found, axis=1)
    return counts
