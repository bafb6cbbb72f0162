"""The threshold that keeps the promise: a stranger's attempt succeeds less than once in a million.

At one rotation, the distance between two strangers' codes is modelled as normal around 0.5. The
chances over every rotation, enrolled eye and frame of an attempt are added up, which overstates
their total. docs/performance.md shows how far real pairs confirm the model.
"""

import math
from statistics import NormalDist

FALSE_ACCEPT_RATE = 1e-6
PROBES_PER_ATTEMPT = 8  # The most templates that one attempt may compare with the gallery.
MAX_SHIFT = 20  # Code columns each way: 28 degrees.
STRANGER_SPREAD = 0.0125  # Distances are scaled so that strangers spread by this much.

# Eyes share a little (lid edges, the lamp), so the model allows for a wider spread than it expects.
_MODELLED_SPREAD = 1.04 * STRANGER_SPREAD
_SHIFTS = 2 * MAX_SHIFT + 1


def threshold(eyes: int, rate: float = FALSE_ACCEPT_RATE) -> float:
    """The largest distance that counts as a match in a gallery of `eyes`."""
    return distance_at(rate / (max(eyes, 1) * PROBES_PER_ATTEMPT))


def distance_at(pair_rate: float) -> float:
    """The distance that this share of strangers' pairs is modelled to reach."""
    return NormalDist(0.5, _MODELLED_SPREAD).inv_cdf(pair_rate / _SHIFTS)


def evidence_of(distance: float) -> float:
    """How far a distance lies under that of unrelated eyes, in strangers' spreads."""
    return (0.5 - distance) / STRANGER_SPREAD


def stranger_rate(distance: float) -> float:
    """The modelled share of strangers' pairs at or under `distance`."""
    return min(1.0, _SHIFTS * math.erfc((0.5 - distance) / (_MODELLED_SPREAD * math.sqrt(2))) / 2)
