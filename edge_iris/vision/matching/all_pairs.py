"""The distances from many codes to many.

The counts of agreeing bits at all shifts are a circular correlation, and so a product of spectra.
With many codes on both sides those are matrix products, which are several times faster than
counting bits. The counts are whole numbers, so rounding makes them exact.
"""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.iris_code import (
    SHIFTS,
    IrisCode,
    code_records,
    distances_given,
    rigid_evidence,
)
from edge_iris.vision.encoding.unwrap import COLUMNS

Floats = NDArray[np.float32]

_AT_ONCE = 64  # On each side, so that the work stays in the processor's cache.

_CYCLES = np.arange(COLUMNS // 2 + 1)
_ANGLES = 2 * np.pi / COLUMNS * np.outer(_CYCLES, SHIFTS)
# The inverse transform, for the wanted shifts alone. Inner frequencies stand for their mirror too.
_SHARES = np.where(_CYCLES % (COLUMNS // 2), 2, 1)[:, None, None] / COLUMNS
_INVERSE = (np.stack([np.cos(_ANGLES), -np.sin(_ANGLES)], 1) * _SHARES).astype(np.float32)


def distance_table(ones: Sequence[IrisCode], others: Sequence[IrisCode]) -> Floats:
    """What `iris_code.distance` gives for each pair. Memory grows with `ones`."""
    table = np.empty((len(ones), len(others)), np.float32)
    rows = {n: _Spectra(ones[n : n + _AT_ONCE]) for n in range(0, len(ones), _AT_ONCE)}
    for left in range(0, len(others), _AT_ONCE):
        columns = _Spectra(others[left : left + _AT_ONCE])
        for top, some in rows.items():
            table[top : top + _AT_ONCE, left : left + _AT_ONCE] = some.distances(columns)
    return table


class _Spectra:
    """The spectra of a few codes' signs, and of their masks."""

    def __init__(self, codes: Sequence[IrisCode]) -> None:
        self._records = code_records(codes)
        signs = np.array([code.signs() for code in codes]).reshape(len(codes), -1, COLUMNS)
        both = np.array([signs, np.abs(signs)], np.float32)
        whole = cv2.dft(both.reshape(-1, COLUMNS), flags=cv2.DFT_ROWS | cv2.DFT_COMPLEX_OUTPUT)
        spectra = whole.view(np.complex64).reshape(both.shape)[..., : len(_CYCLES)]
        self._spectra = np.ascontiguousarray(spectra.transpose(0, 3, 1, 2), np.complex64)

    @cached_property
    def _as_probes(self) -> Floats:
        """Real rows that give the real parts of the complex products, and then the imaginary."""
        return np.concatenate([self._spectra, 1j * self._spectra], axis=2).view(np.float32)

    def distances(self, others: "_Spectra") -> Floats:
        weights = np.outer(self._records["weight"], others._records["weight"])
        by_shift = rigid_evidence(*self._agreement(others), weights)
        return distances_given(self._records, others._records, by_shift)

    def _agreement(self, others: "_Spectra") -> tuple[Floats, Floats]:
        """Agreeing less disagreeing bits, and bits compared, shaped (own, other, shift)."""
        products = self._as_probes @ others._spectra.view(np.float32).swapaxes(2, 3)
        by_pair = products.reshape(2, 2 * len(_CYCLES), -1).swapaxes(1, 2)
        counts = np.rint(by_pair @ _INVERSE.reshape(-1, len(SHIFTS)))
        surplus, compared = counts.reshape(2, self._spectra.shape[2], -1, len(SHIFTS))
        return surplus, compared
