"""From a strip to the signs of its band-passed texture (after Daugman).

A small network, the coder, first clears the strip of lashes and reflections, and says how far to
trust each part of it.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision import networks
from edge_iris.vision.encoding.unwrap import COLUMNS, ROWS, Strip, log_brightness, smooth_around
from edge_iris.vision.eye import directions

Signs = NDArray[np.int8]  # (bands, ROWS, COLUMNS) of +1, -1, and 0 for a bit that is not known.

# Wavelengths in columns, at the pupil and at the limbus, and the filter's sigma in octaves.
_BANDS = (((23, 15.5), 1.0), ((6.6, 8.1), 0.8))
# Noise flips a response that is under this share of its band's mean, so such a bit is left unknown.
FRAGILE = np.geomspace([0.63, 0.42], [0.14, 0.09], ROWS, dtype=np.float32).T[..., None]
MARGIN = 8  # Columns that are repeated at each end, so that the network sees a whole circle.
_MOST_CONTRAST = 5.0
_LEAST_CONTRAST = 1e-3
# Lashes hang down, so their slope in the strip depends on twice the angle.
_COS, _SIN = directions(COLUMNS)
_BEARINGS = np.stack([_COS**2 - _SIN**2, 2 * _COS * _SIN])[:, None]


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


FILTERS = np.stack([_log_gabor(*band) for band in _BANDS])
# The coarse band is sharpened across rows, so that they repeat each other less; the fine band is
# smoothed, against noise.
ACROSS_ROWS = np.stack(
    [
        (_radial_mean([1]) - 0.5 * _radial_mean([1 / 7] * 7)) @ _radial_mean([0.1, 0.8, 0.1]),
        (_radial_mean([1]) + 0.2 * _radial_mean([1 / 7] * 7)) @ _radial_mean([0.15, 0.7, 0.15]),
    ]
)


def signs_of(strip: Strip) -> Signs:
    cleared, trust = networks.run("coder", coder_input(strip))
    spectra = cv2.dft(cleared.reshape(-1, COLUMNS), flags=cv2.DFT_ROWS).reshape(FILTERS.shape)
    filtered = (spectra * FILTERS).reshape(-1, COLUMNS)
    passed = cv2.idft(filtered, flags=cv2.DFT_ROWS | cv2.DFT_REAL_OUTPUT).reshape(FILTERS.shape)
    response = (ACROSS_ROWS @ passed) * trust
    usual = np.abs(response).sum(axis=(1, 2)) / (trust.sum(axis=(1, 2)) + 1e-6)
    return balanced_signs(response / (usual[:, None, None] * FRAGILE + 1e-6))


def coder_input(strip: Strip) -> NDArray[np.float32]:
    """Eight maps: each pixel's four fine samples, its shade, its visibility and its bearing."""
    shade = smooth_around(strip.pixels, (31, 1))
    usable = strip.usable.view(np.uint8)
    contrast = cv2.mean(cv2.absdiff(strip.pixels, shade), usable)[0] + _LEAST_CONTRAST
    fine = log_brightness(strip.fine).reshape(ROWS, 2, COLUMNS, 2).transpose(1, 3, 0, 2)
    maps = np.empty((8, ROWS, COLUMNS + 2 * MARGIN), np.float32)
    circle = maps[..., MARGIN:-MARGIN]
    circle[:4] = (fine.reshape(4, ROWS, COLUMNS) - shade) * np.float32(0.5 / contrast)
    np.clip(circle[:4], -_MOST_CONTRAST, _MOST_CONTRAST, out=circle[:4])
    circle[4] = 3 * (shade - cv2.mean(shade, usable)[0])
    circle[5] = 2 * strip.visibility - 1
    circle[6:] = _BEARINGS
    maps[..., :MARGIN], maps[..., -MARGIN:] = circle[..., -MARGIN:], circle[..., :MARGIN]
    return maps


def balanced_signs(strength: NDArray[np.float32]) -> Signs:
    """The signs of what is stronger than 1, but in each row no more of one sign than of the other.

    Dark spots are deeper than bright ones in every iris, so all eyes would otherwise share a bias.
    """
    rows = strength.reshape(-1, COLUMNS)
    ordered = np.sort(rows)
    # In order, a value is paired with its opposite number from the other end.
    half = COLUMNS // 2
    each = ((ordered[:, :half] < -1) & (ordered[:, : half - 1 : -1] > 1)).sum(axis=1)
    places = np.arange(len(rows))
    low, high = ordered[places, each][:, None], ordered[places, -1 - each][:, None]
    return np.asarray((rows > high).view(np.int8) - (rows < low).view(np.int8)).reshape(
        strength.shape
    )
