"""The contourlet transform: a Laplacian pyramid, then a directional filter bank on each scale.

The construction is Do and Vetterli's (2005), with periodic borders. The pyramid uses the CDF 9/7
filters. The directional bank is the critically sampled tree of two-channel fan filter banks, each
a pair of ladder steps on the 12-tap half-band filter of Phoong, Kim, Vaidyanathan and Ansari
(1995). The textbook tree shears and resamples its signal between levels. Here the samples stay
where they are and the filters are sheared instead, so a subband is a coset of the image's grid.

Every function works on the last two axes, so a stack of images costs one call.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import convolve1d

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# Symmetric filters, from the centre outwards.
_ANALYSIS = (0.602949018236, 0.266864118443, -0.078223266529, -0.016864118443, 0.026748757411)
_SYNTHESIS = (1.115087052457, 0.591271763114, -0.057543526229, -0.091271763114)
_HALF_BAND = (0.6300, -0.1930, 0.0972, -0.0526, 0.0272, -0.0144)
_ROOT_2 = float(np.sqrt(2))


@dataclass(frozen=True, slots=True)
class Contourlets:
    """The coarse image, and the directional subbands of each scale from coarsest to finest.

    With `fy` and `fx` a wave's frequency down and across, the first half of a scale's subbands
    hold |fy| > |fx| in equal steps of fx / fy from -1 to 1, and the second half hold |fx| > |fy|
    in equal steps of fy / fx.
    """

    lowpass: Floats
    scales: list[list[Floats]]


@dataclass(frozen=True, slots=True)
class _Split:
    """One two-channel bank: frequencies where `fan` is +1 end on `even`, the rest on `odd`."""

    even: Mask
    odd: Mask
    fan: Floats

    def across(self, samples: Floats, source: Mask) -> Floats:
        """Filter one coset; the filter's taps land on the other."""
        spectrum = np.fft.rfft2(samples * source) * self.fan
        return np.fft.irfft2(spectrum, samples.shape[-2:])


def decompose(image: ArrayLike, levels: Sequence[int]) -> Contourlets:
    """Split an image into `2 ** level` directions at each scale, `levels` being coarsest first."""
    current = np.asarray(image, np.float64)
    _check(current.shape, levels)
    scales = []
    for level in reversed(levels):
        coarse = _smooth(current, _ANALYSIS)[..., ::2, ::2]
        scales.append(_split_directions(current - _expand(coarse), level))
        current = coarse
    return Contourlets(current, scales[::-1])


def reconstruct(contourlets: Contourlets) -> Floats:
    """Undo `decompose`."""
    current = contourlets.lowpass
    for subbands in contourlets.scales:
        expanded = _expand(current)
        current = expanded + _join_directions(subbands, expanded.shape)
    return current


def _check(shape: tuple[int, ...], levels: Sequence[int]) -> None:
    if len(shape) < 2 or not levels or min(levels) < 1:
        raise ValueError("The contourlet transform needs an image and levels of at least 1.")
    multiple = max(2 ** (finer + max(level - 1, 1)) for finer, level in enumerate(levels[::-1]))
    if shape[-2] % multiple or shape[-1] % multiple:
        raise ValueError(
            f"Levels {list(levels)} need sides that are multiples of {multiple}, "
            f"but the image is {shape[-2]} x {shape[-1]}."
        )


def _smooth(image: Floats, half: Sequence[float]) -> Floats:
    taps = [*half[:0:-1], *half]
    down = convolve1d(image, taps, axis=-2, mode="wrap")
    return np.asarray(convolve1d(down, taps, axis=-1, mode="wrap"))


def _expand(coarse: Floats) -> Floats:
    spread = np.zeros((*coarse.shape[:-2], 2 * coarse.shape[-2], 2 * coarse.shape[-1]))
    spread[..., ::2, ::2] = coarse
    return _smooth(spread, _SYNTHESIS)


def _split_directions(detail: Floats, level: int) -> list[Floats]:
    splits, cosets = _tree(detail.shape[-2], detail.shape[-1], level)
    for split in splits:
        detail = np.where(split.even, (detail + split.across(detail, split.odd)) / _ROOT_2, detail)
        detail = np.where(split.odd, detail * _ROOT_2 - split.across(detail, split.even), detail)
    return [detail[..., rows, columns] for rows, columns in map(_packed, cosets)]


def _join_directions(subbands: Sequence[Floats], shape: tuple[int, ...]) -> Floats:
    splits, cosets = _tree(shape[-2], shape[-1], len(subbands).bit_length() - 1)
    detail = np.empty(shape)
    for subband, (rows, columns) in zip(subbands, map(_packed, cosets), strict=True):
        detail[..., rows, columns] = subband
    for split in reversed(splits):
        detail = np.where(split.odd, (detail + split.across(detail, split.even)) / _ROOT_2, detail)
        detail = np.where(split.even, detail * _ROOT_2 - split.across(detail, split.odd), detail)
    return detail


def _packed(coset: Mask) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Index a coset as a rectangle, by closing the gaps in each of its columns."""
    columns, rows = np.nonzero(coset.T)
    width = int(coset.any(axis=0).sum())
    return rows.reshape(width, -1).T, columns.reshape(width, -1).T


def _sign(angle: Floats) -> Floats:
    """The half-band filter shifted by pi: close to the sign of sin(angle)."""
    taps = [(-1) ** k * tap * np.sin((2 * k + 1) * angle) for k, tap in enumerate(_HALF_BAND)]
    return np.asarray(2 * np.sum(taps, axis=0))


def _tree(height: int, width: int, level: int) -> tuple[list[_Split], list[Mask]]:
    """The bank's splits in the order that they run, and the coset that each subband ends on."""
    y, x = np.indices((height, width))
    fy = 2 * np.pi * np.fft.fftfreq(height)[:, None]
    fx = 2 * np.pi * np.fft.rfftfreq(width)[None, :]
    steep = (y + x) % 2 == 0
    splits = [_Split(steep, ~steep, _sign((fy + fx) / 2) * _sign((fy - fx) / 2))]
    cosets = []
    for cone, position, minor, major in ((steep, x, fx, fy), (~steep, y, fy, fx)):
        wedges = [cone]
        for depth in range(level - 1):
            step, halves = 2**depth, []
            for index, wedge in enumerate(wedges):
                # This wedge is cut where minor / major = middle / step.
                middle = 2 * index + 1 - step
                even = wedge & (position // step % 2 == 0)
                odd = wedge & ~even
                splits.append(
                    _Split(even, odd, _sign(middle * major - step * minor) * _sign(major))
                )
                halves += [even, odd]
            wedges = halves
        cosets += wedges
    return splits, cosets
