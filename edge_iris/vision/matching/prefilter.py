"""A quick pass over every code in a large gallery, which picks those worth comparing in full.

It reads the coarse band alone, which changes slowly enough for every fourth column and a third of
the rotations to do. It only ever leaves eyes out: it cannot let a stranger in.
"""

import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.bit_planes import turned
from edge_iris.vision.encoding.iris_code import IrisCode
from edge_iris.vision.encoding.unwrap import ROWS
from edge_iris.vision.networks import best_products, unsigned
from edge_iris.vision.threshold import MAX_SHIFT

_LEAST_KEPT, _SHARE_KEPT = 16, 0.007
_COLUMN_STEP = 4
_SHIFTS = np.rint(np.linspace(1 - MAX_SHIFT, MAX_SHIFT - 1, 16)).astype(np.intp)
_CHUNK = 1024  # Eyes handled at a time, so that the work stays in the processor's cache.
# For each value of a byte, the sums of its four pairs of bits, packed as one word.
_PAIR_SUMS = (
    np.unpackbits(np.arange(256, dtype=np.uint8)).reshape(-1, 2).sum(axis=1, dtype=np.int8)
).view(np.uint32)


class Prefilter:
    def __init__(self, planes: NDArray[np.uint8]) -> None:
        self._count = len(planes)
        self._chunks: list[tuple[NDArray[np.uint8], NDArray[np.floating]]] = []
        for start in range(0, len(planes), _CHUNK):
            sketches = _sketch(planes[start : start + _CHUNK])
            squares = np.einsum("ev,ev->e", sketches, sketches, dtype=np.int16)
            self._chunks.append((unsigned(sketches), np.sqrt(squares + np.float32(1))))

    def shortlist(self, code: IrisCode) -> NDArray[np.intp]:
        """The indices, in order, of the codes most like this one."""
        kept = _LEAST_KEPT + int(_SHARE_KEPT * self._count)
        if kept >= self._count:
            return np.arange(self._count)
        probes = _sketch(turned(code.planes, _SHIFTS))
        likeness = [best_products(chunk, probes) / lengths for chunk, lengths in self._chunks]
        return np.sort(np.argpartition(np.concatenate(likeness), -kept)[-kept:])


def _sketch(planes: NDArray[np.uint8]) -> NDArray[np.int8]:
    """The coarse band's signs, summed over each pair of rows."""
    sums = _PAIR_SUMS.take(planes[:, :, ::_COLUMN_STEP, : ROWS // 8]).reshape(len(planes), 2, -1)
    positive, negative = sums.view(np.int8).swapaxes(0, 1)
    return np.asarray(positive - negative)
