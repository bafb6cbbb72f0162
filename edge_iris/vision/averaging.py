"""Several frames of one eye as one reading, with less noise than any of them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from edge_iris.vision.iris_code import best_shift, distance, encode
from edge_iris.vision.pipeline import Reading
from edge_iris.vision.threshold import threshold
from edge_iris.vision.unwrap import strip_of


def averaged(anchor: Reading, seen: Iterable[Reading]) -> Reading:
    """`anchor`, with the mean of its strip and those of `seen` that show the very same eye.

    `seen` may hold any readings of a visit, of either eye. Each must match `anchor` itself and not
    the growing mean, so a print and a live eye shown in turn never blend. No gallery has a say in
    the result, so searching with it costs one of an attempt's probes, like any other template.
    """
    code = anchor.code
    same = [
        reading
        for reading in seen
        if reading is not anchor and distance(reading.code, code) <= threshold(1)
    ]
    if not same:
        return anchor
    turns = [(anchor.strip, 0), *((r.strip, best_shift(r.code, code)) for r in same)]
    pixels = np.stack([np.roll(strip.pixels, shift, axis=1) for strip, shift in turns])
    usable = np.stack([np.roll(strip.usable, shift, axis=1) for strip, shift in turns])
    mean = pixels.mean(axis=0)
    strip = strip_of(mean, 2 * usable.sum(axis=0) > len(turns), anchor.strip.brightness)
    return replace(anchor, strip=strip, code=encode(strip))
