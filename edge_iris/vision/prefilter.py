"""A quick pass over every code in a large gallery, which picks those worth comparing in full.

It reads every second column, and guesses the unknown bits instead of masking them, so that one
plain Hamming distance does. It only ever leaves eyes out: it cannot let a stranger in.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.iris_code import PLANES_SHAPE, SHIFTS, IrisCode, turned

_LEAST_KEPT, _SHARE_KEPT = 12, 0.08
_SKETCH_COLUMNS = PLANES_SHAPE[1] // 2
# The two sides guess differently, or else two hidden regions would seem to agree.
_GALLERY_GUESS, _PROBE_GUESS = np.random.default_rng(0).integers(
    2**32, size=(2, _SKETCH_COLUMNS), dtype=np.uint32
)


class Prefilter:
    def __init__(self, planes: NDArray[np.uint8]) -> None:
        self._sketches = _sketch(planes, _GALLERY_GUESS)

    def shortlist(self, code: IrisCode) -> NDArray[np.intp]:
        """The indices, in order, of the codes most like this one."""
        count = len(self._sketches)
        kept = _LEAST_KEPT + int(_SHARE_KEPT * count)
        if kept >= count:
            return np.arange(count)
        probes = _sketch(turned(code.planes, SHIFTS), _PROBE_GUESS)
        nearest, _ = cv2.batchDistance(
            self._sketches, probes, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=1
        )
        return np.sort(np.argpartition(nearest[:, 0], kept)[:kept])


def _sketch(planes: NDArray[np.uint8], guess: NDArray[np.uint32]) -> NDArray[np.uint8]:
    positive, negative = planes.view(np.uint32)[:, :, ::2, 0].swapaxes(0, 1)
    sketch = ~negative
    sketch &= guess
    sketch |= positive
    return np.ascontiguousarray(sketch).view(np.uint8)
