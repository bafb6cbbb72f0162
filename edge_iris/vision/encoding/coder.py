"""From a strip to the signs of its band-passed texture (after Daugman).

A small network, the coder, first clears the strip of lashes and reflections. It also says how far
to trust each part of it, and whether a patterned contact lens covers it.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision import networks
from edge_iris.vision.encoding.unwrap import COLUMNS, ROWS, Strip, log_brightness, smooth_around
from edge_iris.vision.eye import directions

Signs = NDArray[np.int8]  # (bands, ROWS, COLUMNS) of +1, -1, and 0 for a bit that is not known.

MARGIN = 8  # Columns that are repeated at each end, so that the network sees a whole circle.
_MOST_CONTRAST = 5.0
_LEAST_CONTRAST = 1e-3
# Lashes hang down, so their slope in the strip depends on twice the angle.
_COS, _SIN = directions(COLUMNS)
_BEARINGS = np.stack([_COS**2 - _SIN**2, 2 * _COS * _SIN])[:, None]


@dataclass(frozen=True, slots=True)
class Band:
    wavelengths: tuple[float, float]  # In columns, at the pupil and at the limbus.
    octaves: float  # The sigma of its log-Gabor filter.
    smoothing: float  # Each row takes this share from either neighbour, against noise.
    sharpening: float  # It loses this share of the mean of 7 rows, so that rows repeat less.
    # Noise flips a response under this share of the band's mean, so such a bit is left unknown.
    fragile: tuple[float, float]  # At the pupil and at the limbus.

    def gains(self) -> NDArray[np.float64]:
        """Each row's, at each place of OpenCV's packed spectrum: 0, then two for each frequency."""
        frequencies = np.fft.rfftfreq(COLUMNS)[1:].repeat(2)[:-1]
        octaves = np.log2(np.outer(np.geomspace(*self.wavelengths, ROWS), frequencies))
        return np.pad(np.exp(-np.square(octaves / self.octaves) / 2), [(0, 0), (1, 0)])

    def across_rows(self) -> NDArray[np.float64]:
        sharper = np.eye(ROWS) - self.sharpening * _radial_mean([1 / 7] * 7)
        return sharper @ _radial_mean([self.smoothing, 1 - 2 * self.smoothing, self.smoothing])


def _radial_mean(taps: list[float]) -> NDArray[np.float64]:
    """The matrix that averages each row with those around it."""
    rows = np.arange(ROWS)[:, None] + np.arange(len(taps)) - len(taps) // 2
    return np.asarray(taps @ np.eye(ROWS)[rows.clip(0, ROWS - 1)])


def filters_of(*bands: Band) -> tuple[NDArray[np.float32], ...]:
    """The bands' gains around the circle, their matrices across the rows, and their fragility."""
    parts = ((b.gains(), b.across_rows(), np.geomspace(*b.fragile, ROWS)[:, None]) for b in bands)
    return tuple(np.array(part, np.float32) for part in zip(*parts, strict=True))


_GAINS, _ACROSS_ROWS, _FRAGILE = filters_of(
    Band((26, 17.5), octaves=1.5, smoothing=0.06, sharpening=0.5, fragile=(0.22, 0.14)),
    Band((6.2, 7.6), octaves=0.8, smoothing=0.11, sharpening=-0.2, fragile=(0.14, 0.09)),
)


def signs_of(strip: Strip) -> tuple[Signs, NDArray[np.float32]]:
    """Also gives, for each row, the log odds that the print of a contact lens covers it."""
    cleared, trust, printed = networks.run("coder", coder_input(strip))
    spectra = cv2.dft(cleared.reshape(-1, COLUMNS), flags=cv2.DFT_ROWS).reshape(_GAINS.shape)
    filtered = (spectra * _GAINS).reshape(-1, COLUMNS)
    passed = cv2.idft(filtered, flags=cv2.DFT_ROWS | cv2.DFT_REAL_OUTPUT).reshape(_GAINS.shape)
    response = (_ACROSS_ROWS @ passed) * trust
    usual = np.abs(response).sum(axis=(1, 2)) / (trust.sum(axis=(1, 2)) + 1e-6)
    return balanced_signs(response / (usual[:, None, None] * _FRAGILE + 1e-6)), printed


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
