"""A quick search for the codes most like a new one: upright, turned by any angle, or mirrored.

Turning a picture rolls its code's columns, and mirroring it reverses them. So one product of two
codes' spectra gives their correlation at every angle, both ways round. This only draws up a
shortlist; `iris_code.distance` decides.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.iris_code import IrisCode
from edge_iris.vision.encoding.unwrap import COLUMNS
from edge_iris.vision.threshold import MAX_SHIFT

# The number of ranges of tilt, each as wide as one comparison allows, that `turned_onto` tries.
TURNED_VIEWS = 2 * -(-COLUMNS // (2 * MAX_SHIFT + 1))

_RINGS = 8
_CYCLES = np.arange(8, 40)  # Round the iris. Finer detail needs a closer alignment than this has.
_SHIFTS = np.arange(0, COLUMNS // 2 + 1, 2)
_UPRIGHT = np.count_nonzero(_SHIFTS <= MAX_SHIFT)
_ANGLES = 2 * np.pi / COLUMNS * np.outer(_SHIFTS, _CYCLES)
_COS_AND_SIN = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)
_BLOCK = 512  # Codes handled at a time, so that the work stays in the processor's cache.
_LEAST_UPRIGHT, _SHARE_UPRIGHT = 12, 0.001
_LEAST_TURNED, _SHARE_TURNED = 2, 0.0002


@dataclass(frozen=True, slots=True)
class Shortlists:
    upright: list[int]
    turned: list[int]


class LookalikeIndex:
    """Codes are known by the order in which they were added."""

    def __init__(self) -> None:
        self._blocks: list[NDArray[np.float32]] = []
        self._count = 0

    def add(self, code: IrisCode) -> None:
        if not (place := self._count % _BLOCK):
            self._blocks.append(np.zeros((len(_CYCLES), 2 * _RINGS, _BLOCK), np.float32))
        self._blocks[-1][..., place] = _spectrum(code.signs()).view(np.float32)
        self._count += 1

    def search(self, code: IrisCode) -> Shortlists:
        if not self._count:
            return Shortlists([], [])
        straight = _spectrum(code.signs())
        mirrored = straight.conj()
        probes = np.stack([straight, mirrored, 1j * straight, 1j * mirrored], 1).view(np.float32)
        upright, turned = [], []
        for block in self._blocks:
            products = (probes @ block).reshape(len(_CYCLES), 2, -1).swapaxes(0, 1)
            even, odd = _COS_AND_SIN @ products
            # A shift to either side gives even + odd or even - odd, so half the circle is enough.
            even += np.abs(odd, out=odd)
            upright.append(even[:_UPRIGHT, :_BLOCK].max(axis=0))
            even[:_UPRIGHT, :_BLOCK] = 0
            turned.append(even.reshape(-1, _BLOCK).max(axis=0))
        return Shortlists(
            self._best(upright, _LEAST_UPRIGHT, _SHARE_UPRIGHT),
            self._best(turned, _LEAST_TURNED, _SHARE_TURNED),
        )

    def _best(self, blocks: list[NDArray[np.float32]], least: int, share: float) -> list[int]:
        scores = np.concatenate(blocks)[: self._count]
        kept = min(self._count, least + int(share * self._count))
        return sorted(np.argpartition(scores, -kept)[-kept:].tolist())


def turned_onto(code: IrisCode, other: IrisCode) -> IrisCode:
    """The code that its picture would give if mirrored or turned to fit `other`, never upright."""
    signs, target = code.signs(), _spectrum(other.signs())
    views = signs, signs[..., ::-1]
    products = np.zeros((2, COLUMNS // 2 + 1), np.complex64)
    products[:, _CYCLES] = [(target * _spectrum(view).conj()).sum(axis=1) for view in views]
    fit = np.fft.irfft(products)
    fit[0, np.arange(-MAX_SHIFT, MAX_SHIFT + 1)] = -np.inf
    mirrored, shift = divmod(int(fit.argmax()), COLUMNS)
    return IrisCode.of(np.roll(views[mirrored], shift, axis=-1))


def _spectrum(signs: NDArray[np.int8]) -> NDArray[np.complex64]:
    """Shaped (cycles, rings), of unit length, and flattened so that no frequency dominates."""
    rings = signs.reshape(len(signs), _RINGS, -1, COLUMNS).sum(axis=(0, 2), dtype=np.float32)
    spectrum = np.fft.rfft(rings)[:, _CYCLES].T
    spectrum /= np.sqrt(np.linalg.norm(spectrum, axis=1, keepdims=True) + 1e-6)
    return np.ascontiguousarray(spectrum / (np.linalg.norm(spectrum) + 1e-6), np.complex64)
