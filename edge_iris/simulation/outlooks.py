"""What a door looks out on, as every visitor's cornea mirrors it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import cv2
import numpy as np

from edge_iris.simulation.fields import Field, blurred, clouds, step

OutlookKind = Literal["window", "blinds", "railings", "trees", "lamps"]
OUTLOOK_KINDS: tuple[OutlookKind, ...] = ("window", "blinds", "railings", "trees", "lamps")
OUTLOOK_PIXELS_PER_RADIUS = 64
_SIDE = 160
# A cornea mirrors 2.5% of the daylight, which can rival the 0.17 of a lamp-lit iris.
_LIGHT = {"window": 0.1, "blinds": 0.035, "railings": 0.05, "trees": 0.07, "lamps": 0.25}


@dataclass(frozen=True, slots=True)
class Outlook:
    """The same `kind` and `seed` give the same view: one door's."""

    kind: OutlookKind
    seed: int = 0
    strength: float = 1.0  # Against what is usual for the kind.


@lru_cache(maxsize=16)
def mirror_image(outlook: Outlook) -> Field:
    """The light that a cornea returns, centred on its centre of curvature."""
    rng = np.random.default_rng([outlook.seed, 12])
    axis = (np.arange(_SIDE, dtype=np.float32) - (_SIDE - 1) / 2) / OUTLOOK_PIXELS_PER_RADIUS
    x, y = np.meshgrid(axis, axis)
    bulge = 1 + rng.uniform(0, 0.25) * (x * x + y * y)  # A convex mirror bends straight lines.
    x, y = x * bulge, y * bulge
    match outlook.kind:
        case "window":
            aside = rng.choice([-1, 1]) * rng.uniform(0.15, 0.5)
            view = _box(x - aside, y + 0.05, rng.uniform(0.28, 0.4), rng.uniform(0.4, 0.55))
            view *= _bars(x, rng.uniform(0.2, 0.3), 0.75) * _bars(y, rng.uniform(0.3, 0.42), 0.78)
        case "blinds":
            view = _box(x - rng.uniform(-0.1, 0.1), y, rng.uniform(0.65, 0.85), 0.6)
            view *= _bars(y, rng.uniform(0.11, 0.18), 0.5)
        case "railings":
            view = _box(x, y + rng.uniform(-0.1, 0.2), 0.9, rng.uniform(0.35, 0.6))
            view *= _bars(x + rng.uniform(-0.3, 0.3) * y, rng.uniform(0.1, 0.25), 0.65)
        case "trees":
            leaves = clouds(rng, x.shape, rng.uniform(4, 9)) + clouds(rng, x.shape, 25)
            view = step(leaves, 0.3) * step(rng.uniform(0.1, 0.6) - y, 0.1)
        case "lamps":
            view = np.zeros_like(x)
            for across, down in rng.uniform(-0.7, 0.7, (rng.integers(2, 7), 2)):
                view += _box(x - across, y - down, rng.uniform(0.03, 0.2), rng.uniform(0.02, 0.05))
    view = blurred(view.astype(np.float32), 0.9) * np.float32(
        _LIGHT[outlook.kind] * outlook.strength
    )
    view.flags.writeable = False
    return view


def mirrored(
    outlook: Outlook, centre: tuple[float, float], iris_radius: float, shape: tuple[int, ...]
) -> Field:
    """The mirror image in a picture of `shape`, around `centre`. It does not tilt with the head."""
    scale = iris_radius / OUTLOOK_PIXELS_PER_RADIUS
    left, top = (at - scale * (_SIDE - 1) / 2 for at in centre)
    place = np.array([[scale, 0, left], [0, scale, top]])
    return np.asarray(cv2.warpAffine(mirror_image(outlook), place, (shape[1], shape[0])))


def _box(x: Field, y: Field, half_width: float, half_height: float) -> Field:
    return step(np.minimum(half_width - np.abs(x), half_height - np.abs(y)), 0.01)


def _bars(along: Field, period: float, share: float) -> Field:
    return step((share / 2 - np.abs(along / period % 1 - 0.5)) * period, 0.008)
