"""A quick search for the codes most like a new one: upright, turned by any angle, or mirrored.

Turning a picture rolls its code's columns, and mirroring it reverses them. So the cross-spectrum of
two codes gives their correlation at every angle. The few upright angles are worked out for every
code. The other angles are worked out only where the cross-spectrum's power, which no angle changes,
is high. This draws up shortlists, and `iris_code.distance` then decides.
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
_CYCLES = np.arange(8, 36)  # Round the iris. Finer detail needs a closer alignment than this has.
_UPRIGHT = np.arange(-MAX_SHIFT, MAX_SHIFT + 1)
_ANGLES = 2 * np.pi / COLUMNS * np.outer(_UPRIGHT[::2], _CYCLES)
_COSINES, _SINES = np.cos(_ANGLES, dtype=np.float32), np.sin(_ANGLES, dtype=np.float32)
_BLOCK = 1024  # Codes handled at a time, so that the work stays in the processor's cache.
_CANDIDATES_A_BLOCK = 32
_LISTED_UPRIGHT, _LISTED_TURNED = 24, 2  # For every 10,000 codes.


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
        # Complex products, written as real ones so that a block is read only once.
        probes = np.stack([straight, mirrored, 1j * straight, 1j * mirrored], 1).view(np.float32)
        upright, places, found = [], [], []
        for start, block in zip(range(0, self._count, _BLOCK), self._blocks, strict=True):
            products = probes @ block[..., : self._count - start]
            upright.append((_COSINES @ products[:, 0] - _SINES @ products[:, 2]).max(axis=0))
            power = np.einsum("cve,cve->ve", products, products)
            best = _largest((power[:2] + power[2:]).max(axis=0), _CANDIDATES_A_BLOCK)
            places += (start + best).tolist()
            found.append(products[..., best].T)
        parts = np.concatenate(found)
        turned = _turned_correlations(parts[:, :2] + 1j * parts[:, 2:])
        more = 1 + self._count // 10_000
        return Shortlists(
            _largest(np.concatenate(upright), more * _LISTED_UPRIGHT).tolist(),
            [places[n] for n in _largest(turned.max(axis=(1, 2)), more * _LISTED_TURNED)],
        )


def turned_onto(code: IrisCode, other: IrisCode) -> IrisCode:
    """The code that its picture would give if mirrored or turned to fit `other`, never upright."""
    signs = code.signs()
    spectrum, target = _spectrum(signs), _spectrum(other.signs())
    turned = _turned_correlations(np.sum([[target * spectrum.conj(), target * spectrum]], axis=-1))
    mirrored, shift = divmod(int(turned.argmax()), COLUMNS)
    columns = np.arange(COLUMNS) - shift
    moved = signs.take(-columns if mirrored else columns, axis=-1, mode="wrap")
    return IrisCode.of(moved, code.print_odds, code.clear_rows)


def _turned_correlations(cross_spectra: NDArray[np.complex64]) -> NDArray[np.float32]:
    """From each pair's straight and mirrored cross-spectra, its correlation at each shift.

    The upright shifts are left out.
    """
    padded = np.zeros((*cross_spectra.shape[:2], COLUMNS // 2 + 1), np.complex64)
    padded[..., _CYCLES] = cross_spectra
    by_shift = np.fft.irfft(padded).astype(np.float32, copy=False)
    by_shift[:, 0, _UPRIGHT] = -np.inf
    return by_shift


def _largest(scores: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    count = min(count, len(scores))
    return np.argpartition(scores, -count)[-count:]


def _spectrum(signs: NDArray[np.int8]) -> NDArray[np.complex64]:
    """Shaped (cycles, rings), of unit length, and flattened so that no frequency dominates."""
    bands = np.ascontiguousarray(signs).reshape(len(signs), _RINGS, -1, COLUMNS)
    spectrum = np.fft.rfft(bands.sum(axis=(0, 2), dtype=np.int8).astype(np.float32))[:, _CYCLES].T
    spectrum /= np.sqrt(np.linalg.norm(spectrum, axis=1, keepdims=True) + 1e-6)
    return np.ascontiguousarray(spectrum / (np.linalg.norm(spectrum) + 1e-6), np.complex64)
