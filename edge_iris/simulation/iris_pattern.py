"""The pattern that makes one rendered iris unlike all others."""

from functools import lru_cache

import cv2
import numpy as np

from edge_iris.simulation.fields import Field, blurred, bump, step

ROWS, COLUMNS = 64, 512


@lru_cache(maxsize=256)
def iris_pattern(identity: int) -> Field:
    """Polar texture of zero mean and unit spread: rows run pupil to limbus."""
    rng = np.random.default_rng([identity, 0])
    depth = np.linspace(0, 1, ROWS, dtype=np.float32)[:, None]
    collarette = rng.uniform(0.25, 0.45) + 0.05 * _around(rng, 1, 28)
    inner = step(collarette - depth, 0.04)

    mottling = 0.5 * _around(rng, 4, 12) + 0.6 * _around(rng, 7, 36) + _around(rng, 12, 72)
    fibres = rng.uniform(0.3, 0.9) * (_around(rng, 4, 128) + 0.7 * _around(rng, 5, 256))
    furrows = rng.uniform(0, 0.6) * _around(rng, 32, 10) * step(depth - 0.6, 0.1)
    pattern = (mottling + fibres) * (1 + rng.uniform(0, 0.6) * inner) + furrows
    pattern += rng.uniform(-1, 1) * inner + rng.uniform(0, 1) * bump(depth - collarette, 0.04)
    pattern -= rng.uniform(1.5, 3) * _crypts(rng)
    pattern = ((pattern - pattern.mean()) / pattern.std()).astype(np.float32)
    pattern.flags.writeable = False
    return np.asarray(pattern)


def _around(rng: np.random.Generator, rows: int, columns: int) -> Field:
    """Smooth noise of `rows` by `columns` cells that joins up around the circle."""
    cells = np.tile(rng.standard_normal((rows, columns), dtype=np.float32), 3)
    wide = cv2.resize(cells, (3 * COLUMNS, ROWS), interpolation=cv2.INTER_CUBIC)
    return np.asarray(wide[:, COLUMNS : 2 * COLUMNS])


def _crypts(rng: np.random.Generator) -> Field:
    pits = np.zeros((ROWS, COLUMNS), np.float32)
    for _ in range(rng.integers(4, 40)):
        centre = int(rng.integers(COLUMNS)), int(ROWS * rng.uniform(0.1, 0.8))
        axes = int(rng.integers(1, 6)), int(rng.integers(2, 7))
        cv2.ellipse(pits, centre, axes, rng.uniform(-15, 15), 0, 360, rng.uniform(0.4, 1), -1)
    return blurred(pits, 0.9)
