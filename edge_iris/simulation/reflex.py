"""A pupil's size in a given light, and its answer to the white LED.

Sizes follow Watson and Yellott, "A unified formula for light-adapted pupil size" (Journal of
Vision, 2012). The latency and the speed are typical of the literature. Nothing was measured here.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from edge_iris.simulation.camera import IRIS_RADIUS_MM

_SQUARE_DEGREES = (180 / math.pi) ** 2  # In a steradian.
_FIELD = math.pi * 30**2  # The formula holds for the middle 60 degrees of the view.
_NARROWING_SECONDS, _WIDENING_SECONDS = 0.2, 0.8  # Each is the time constant of two equal lags.
_UNREST = 0.012  # The slow swing of a resting pupil, as a share of its radius.
_NARROWEST = 0.17


def pupil_mm(flux: float, age: float) -> float:
    """The diameter under a corneal flux density, in cd/m² times square degrees."""
    saturation = (flux / 846) ** 0.41
    diameter = 7.75 - 5.75 * saturation / (saturation + 2)
    return float(diameter + (age - 28.58) * (0.02132 - 0.009562 * diameter))


@dataclass(frozen=True, slots=True)
class Reflex:
    resting: float  # Pupil radius over iris radius, before the light.
    amplitude: float  # The share of that which the light takes off; 0 where there is no reflex.
    latency: float  # Seconds.
    slowness: float = 1.0
    phase: float = 0.0  # Of the resting pupil's swing.

    @classmethod
    @lru_cache(maxsize=16)
    def of(cls, seed: int, age: float, ambient_lux: float, white_lux: float) -> "Reflex":
        """A person of `age` years, with so much light on their face and so much from the LED."""
        rng = np.random.default_rng([seed, 13])
        aged = min(max((age - 20) / 65, 0.0), 1.0)
        ambient = ambient_lux / math.pi * _FIELD
        before, after = pupil_mm(ambient, age), pupil_mm(ambient + white_lux * _SQUARE_DEGREES, age)
        return cls(
            resting=max(rng.uniform(0.85, 1.25) * before / (2 * IRIS_RADIUS_MM), _NARROWEST),
            amplitude=rng.uniform(0.8, 1.2) * (1 - after / before),
            latency=rng.uniform(0.2, 0.28) + 0.07 * aged,
            slowness=rng.uniform(0.85, 1.15) + 0.25 * aged,
            phase=rng.uniform(0, math.tau),
        )

    def dilation(self, seconds: float, lit: Iterable[tuple[float, float]] = ()) -> float:
        """The pupil's radius over the iris's. `lit` holds the times of each switching on and off.

        A light that is still on goes off at `math.inf`.
        """
        since = seconds - self.latency
        narrowed = sum(
            _risen(min(since, off) - on, _NARROWING_SECONDS * self.slowness)
            * (1 - _risen(since - off, _WIDENING_SECONDS * self.slowness))
            for on, off in lit
        )
        swing = math.sin(1.9 * seconds + self.phase) + 0.5 * math.sin(4.3 * seconds - self.phase)
        return self.resting * (1 + _UNREST * swing) * (1 - self.amplitude * min(narrowed, 1))


def _risen(seconds: float, time_constant: float) -> float:
    lags = max(seconds, 0) / time_constant
    return 1 - (1 + lags) * math.exp(-lags)
