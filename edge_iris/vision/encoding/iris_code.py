"""The iris code that confirms a match: signs of the strip's band-passed texture (after Daugman)."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from edge_iris.vision.encoding.unwrap import COLUMNS, ROWS, Strip, smooth_around
from edge_iris.vision.threshold import MAX_SHIFT, STRANGER_SPREAD

# Wavelengths in columns, at the pupil and at the limbus, and the filter's sigma in octaves.
_BANDS = (((23, 15.5), 1.0), ((6.6, 8.1), 0.8))
BANDS = len(_BANDS)
BITS = BANDS * ROWS * COLUMNS
PLANES_SHAPE = (2, COLUMNS, BANDS * ROWS // 8)
SHIFTS = np.arange(-MAX_SHIFT, MAX_SHIFT + 1)
_SHADING_CYCLES = 7  # Fewer than this round the iris are more shading than texture.
# Noise flips a response that is under this share of its band's mean, so such a bit is left unknown.
_FRAGILE = np.geomspace([0.63, 0.42], [0.14, 0.09], ROWS, dtype=np.float32).T[..., None]
_BOLDEST = 2.05
_USUAL_OVERLAP = 0.4
LEAST_BITS = BITS // 16
_INNER_ROWS = np.packbits(np.tile(np.arange(ROWS) < ROWS // 2, BANDS))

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


def _log_gabor(wavelengths: tuple[float, float], bandwidth: float) -> NDArray[np.float32]:
    """Each row's gain at each place of OpenCV's packed spectrum: 0, then two for each frequency."""
    frequencies = np.fft.rfftfreq(COLUMNS)[1:].repeat(2)[:-1]
    octaves = np.log2(np.outer(np.geomspace(*wavelengths, ROWS), frequencies))
    gain = np.exp(-np.square(octaves / bandwidth) / 2)
    return np.pad(gain, [(0, 0), (1, 0)]).astype(np.float32)


def _radial_mean(taps: list[float]) -> NDArray[np.float32]:
    """The matrix that averages each row with those around it."""
    rows = np.arange(ROWS)[:, None] + np.arange(len(taps)) - len(taps) // 2
    return np.asarray(taps @ np.eye(ROWS)[rows.clip(0, ROWS - 1)], np.float32)


_FILTERS = np.stack([_log_gabor(*band) for band in _BANDS])
# The coarse band is sharpened across rows, so that they repeat each other less; the fine band is
# smoothed, against noise.
_ACROSS_ROWS = np.stack(
    [
        (_radial_mean([1]) - 0.5 * _radial_mean([1 / 7] * 7)) @ _radial_mean([0.1, 0.8, 0.1]),
        (_radial_mean([1]) + 0.2 * _radial_mean([1 / 7] * 7)) @ _radial_mean([0.15, 0.7, 0.15]),
    ]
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
    # The bands repeat each other too, the more so when a blur leaves the fine one nothing else.
    overlap = 2 * float(np.vdot(*padded)) / known
    repetition = float(np.mean(power * power)) * (1 + overlap**2) / (1 + _USUAL_OVERLAP**2)
    # What survives a blur is partly what all eyes share, such as the shading under a lid.
    by_cycles = power.reshape(-1, COLUMNS).sum(axis=0)
    shading = 2 * by_cycles[:_SHADING_CYCLES].sum() / by_cycles.sum()
    return float(repetition**-0.25 / (1 + 2 * shading**2))


def encode(strip: Strip) -> IrisCode:
    spectra = (cv2.dft(strip.pixels, flags=cv2.DFT_ROWS) * _FILTERS).reshape(-1, COLUMNS)
    passed = cv2.idft(spectra, flags=cv2.DFT_ROWS | cv2.DFT_REAL_OUTPUT).reshape(_FILTERS.shape)
    usable = strip.usable & ~_too_bold(np.abs(passed[0]), strip.usable.astype(np.float32))
    response = (_ACROSS_ROWS @ passed) * usable
    usual = np.abs(response).sum(axis=(1, 2), keepdims=True) / max(int(usable.sum()), 1)
    least = _FRAGILE * usual
    return IrisCode.of((response > least).view(np.int8) - (response < -least).view(np.int8))


def _too_bold(strength: NDArray[np.float32], usable: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Patches with far more contrast than their row: a reflection, a lash or a lid's shadow."""
    strength = strength * usable
    overall = strength.sum() / (usable.sum() + 1)
    row = (strength.sum(axis=1) + 10 * overall) / (usable.sum(axis=1) + 10)
    nearby = smooth_around(strength, (15, 5)) / (smooth_around(usable, (15, 5)) + 0.05)
    return np.asarray(nearby > _BOLDEST * row[:, None])


def distance(one: IrisCode, other: IrisCode) -> float:
    """0.5 for unrelated eyes, and lower the more surely they are the same."""
    return float(distances_by_shift(one, other.planes[None], np.array([other.weight])).min())


def best_shift(code: IrisCode, reference: IrisCode) -> int:
    """The columns by which to roll `code` to line it up with `reference`."""
    by_shift = distances_by_shift(code, reference.planes[None], np.array([reference.weight]))
    return int(SHIFTS[by_shift.argmin()])


def inner_distance(code: IrisCode, reference: IrisCode) -> float:
    """Of the inner half of the rows alone, at the rotation that suits the whole."""
    planes = np.stack([reference.planes, reference.planes & _INNER_ROWS])
    whole, inner = distances_by_shift(code, planes, np.full(2, reference.weight))
    return float(inner[whole.argmin()])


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
