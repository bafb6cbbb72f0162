"""Iris patterns as varied as real ones, from smooth with a few small crypts to densely fibrous."""

from functools import lru_cache

import cv2
import numpy as np

from edge_iris.simulation.fields import Field, blurred, bump, step
from edge_iris.simulation.iris_pattern import COLUMNS, ROWS
from training.optics import Rng, spread

_DEPTH = np.linspace(0, 1, ROWS, dtype=np.float32)[:, None]
_CYCLES_OUT = np.fft.fftfreq(2 * ROWS, 1 / ROWS)[:, None]  # From the pupil to the limbus.
_CYCLES_AROUND = np.fft.rfftfreq(COLUMNS, 1 / COLUMNS)


@lru_cache(maxsize=4)
def varied_pattern(identity: int) -> Field:
    """Takes the place of `iris_pattern`. Its spread is about 1 where it is boldest."""
    rng = np.random.default_rng([identity, 17])
    collarette = rng.uniform(0.17, 0.45) + rng.uniform(0.025, 0.07) * _noise(rng, 1, 9, 1.5)[:1]
    inner = step(collarette - _DEPTH, rng.uniform(0.03, 0.12))
    mottling = _noise(rng, rng.uniform(1.5, 3.5), rng.uniform(12, 30), rng.uniform(1.5, 2.3))
    mottling += rng.uniform(0, 0.9) * _noise(rng, 1.5, 7, 3)
    fibres = _swayed(_ridges(rng, rng.uniform(0.8, 2), rng.uniform(35, 90)), rng)
    folds = _ridges(rng, rng.uniform(1.5, 4), rng.uniform(30, 70))
    furrows = np.maximum(_noise(rng, 12, 5, 4) - 1, 0) * step(_DEPTH - 0.55, 0.1)
    pattern = mottling + spread(rng, 0.1, 1.5) * fibres + rng.normal(0, 0.7) * furrows
    if rng.uniform() < 0.65:
        pattern *= 1 - rng.uniform(0, 0.65) * (1 - inner)
        pattern += spread(rng, 0.3, 1.6) * folds * bump(_DEPTH - 0.05, rng.uniform(0.1, 0.35))
    else:  # A light iris is often plainest beside the pupil, and must not be taken for a print.
        strands = bump(_noise(rng, 1.5, rng.uniform(10, 25), 4), rng.uniform(0.15, 0.5))
        pattern += rng.uniform(0, 4) * strands * bump(_DEPTH - collarette - 0.15, 0.4)
        pattern *= 1 - rng.uniform(0.1, 0.8) * (inner if rng.uniform() < 0.6 else 1 - _DEPTH)
    pattern *= np.exp(rng.uniform(0.1, 0.35) * _noise(rng, 1.5, 6, 4))
    pattern += rng.normal(0, 0.7) * inner + rng.uniform(0, 2) * bump(_DEPTH - collarette, 0.035)
    pattern -= rng.uniform(1.5, 5) * _spots(rng, collarette[0])
    pattern -= pattern.mean()
    return (pattern / max(pattern[: ROWS // 2].std(), pattern.std())).astype(np.float32)


def _noise(rng: Rng, out: float, around: float, steepness: float) -> Field:
    """Noise of unit spread, whose strength falls beyond so many cycles outward and around."""
    gain = (1 + (_CYCLES_OUT / out) ** 2 + (_CYCLES_AROUND / around) ** 2) ** (-steepness / 2)
    white = np.fft.rfft2(rng.standard_normal((2 * ROWS, COLUMNS), np.float32))
    field = np.fft.irfft2(white * gain)[:ROWS]
    return ((field - field.mean()) / field.std()).astype(np.float32)


def _ridges(rng: Rng, out: float, around: float) -> Field:
    field = _noise(rng, out, 1.5 * around, 4)
    field -= cv2.blur(field, (int(COLUMNS / around) | 1, 1))
    return field / field.std()


def _swayed(field: Field, rng: Rng) -> Field:
    rows, columns = np.indices(field.shape, np.float32)
    columns += np.float32(rng.uniform(0.3, 2)) * _noise(rng, 3, 20, 4)
    return cv2.remap(field, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def _spots(rng: Rng, collarette: Field) -> Field:
    """Crypts, most of them small and beside the collarette, and a few freckles."""
    spots, size = np.zeros((2 * ROWS, 2 * COLUMNS), np.float32), spread(rng, 1.5, 5)
    for column in rng.integers(COLUMNS, size=int(spread(rng, 8, 120))).tolist():
        depth = rng.normal(collarette[column], 0.11) if rng.uniform() < 0.8 else rng.uniform()
        axes = (size * rng.lognormal(0, 0.35) * rng.uniform((0.7, 1), (1.4, 2.4))).astype(int)
        centre, turn = (2 * column, int(2 * ROWS * depth)), rng.normal(0, 15)
        cv2.ellipse(spots, centre, axes.tolist(), turn, 0, 360, rng.uniform(0.3, 1), -1)
    return blurred(cv2.resize(spots, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA), 0.6)
