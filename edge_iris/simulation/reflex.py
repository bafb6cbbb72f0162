"""A pupil's answer to white light. The figures are typical of the literature, not measured here."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

_NARROWING_SECONDS, _WIDENING_SECONDS = 0.2, 0.8  # Each is the time constant of two equal lags.
_UNREST = 0.012  # The slow swing of a resting pupil, as a share of its radius.


@dataclass(frozen=True, slots=True)
class Reflex:
    resting: float  # Pupil radius over iris radius, before the light.
    amplitude: float  # The share of that which the light takes off; 0 where there is no reflex.
    latency: float  # Seconds.
    slowness: float = 1.0
    phase: float = 0.0  # Of the resting pupil's swing.

    @classmethod
    def of(cls, seed: int, age: float = 35, brightness: float = 0.0) -> "Reflex":
        """A person of `age` years, in light from a dim hall's (0) to open daylight (1).

        Age and light both narrow the pupil, and leave it less to give: 10 to 40% in all.
        """
        rng = np.random.default_rng([seed, 13])
        aged = min(max((age - 20) / 65, 0.0), 1.0)
        resting = rng.uniform(0.42, 0.52) * (1 - 0.3 * aged) * (1 - 0.35 * brightness)
        amplitude = rng.uniform(0.28, 0.4) * (1 - 0.4 * aged) * (1 - 0.45 * brightness)
        return cls(
            resting=max(resting, 0.2),
            amplitude=max(amplitude, 0.1),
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
