"""The soft edges and random fields that pictures are painted with."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.floating[Any]]


def step(distance: Field, softness: float) -> Field:
    """Rises smoothly from 0 to 1 as `distance` passes zero, over about twice `softness`."""
    ramp = np.clip(distance * np.float32(0.35 / softness) + np.float32(0.5), 0, 1)
    return np.asarray(ramp * ramp * (3 - 2 * ramp), np.float32)


def bump(distance: Field, width: float) -> Field:
    """1 where `distance` is zero, fading over `width`."""
    spread = 1 + np.square(distance * np.float32(0.7 / width))
    return np.asarray(1 / (spread * spread), np.float32)


def paint(canvas: Field, tone: Field | float, cover: Field) -> None:
    """Lays `tone` over `canvas` as far as `cover` (0 to 1) says."""
    canvas += (tone - canvas) * cover


def clouds(rng: np.random.Generator, shape: tuple[int, ...], grain: float) -> Field:
    """Smooth noise of about unit spread, with features `grain` pixels across."""
    height, width = shape
    grain = max(grain, 1.0)
    cells = (int(height / grain) + 2, int(width / grain) + 2)
    coarse = rng.standard_normal(cells, dtype=np.float32)
    return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC))


def blurred(canvas: Field, sigma: float) -> Field:
    return np.asarray(cv2.GaussianBlur(canvas, (0, 0), sigma)) if sigma > 0.2 else canvas


def to_bytes(canvas: Field) -> NDArray[np.uint8]:
    return np.asarray(np.clip(canvas * 255 + 0.5, 0, 255), np.uint8)
