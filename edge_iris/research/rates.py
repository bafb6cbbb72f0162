"""Error rates from owners' and strangers' distances, in the terms of ISO/IEC 19795-1.

Each pair of images counts once. Two images of one eye are an owners' (mated) pair; all others,
a person's two eyes included, are strangers' (non-mated) pairs. An owners' pair that could not be
compared is a miss, and a strangers' pair that could not be compared is left out.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

FALSE_MATCH_RATES = {"1e-3": 1e-3, "1e-4": 1e-4, "1e-5": 1e-5}
# A false match rate is only measured if at least this many strangers' pairs pass at it.
LEAST_FALSE_MATCHES = 5


@dataclass(frozen=True, slots=True)
class Scores:
    """Sorted distances, lower being closer. An owners' pair that was not compared is infinite."""

    owners: NDArray[np.floating[Any]]
    strangers: NDArray[np.floating[Any]]

    @classmethod
    def of(cls, owners: ArrayLike, strangers: ArrayLike) -> Self:
        """From distances in any order, NaN where a pair could not be compared."""
        mated, others = np.ravel(owners), np.ravel(strangers)
        return cls(
            np.sort(np.where(np.isfinite(mated), mated, np.inf)),
            np.sort(others[np.isfinite(others)]),
        )

    @classmethod
    def of_all_pairs(cls, distance: NDArray[np.floating[Any]], eyes: ArrayLike) -> Self:
        """From an N x N matrix of distances and a label for each image's eye."""
        _, eye = np.unique(np.asarray(eyes), return_inverse=True)
        same = eye[:, None] == eye
        return cls.of(distance[np.triu(same, 1)], distance[np.triu(~same, 1)])

    def equal_error_rate(self) -> float | None:
        """The least that the larger of the two error rates can be; None without both kinds."""
        if not (self.owners.size and self.strangers.size):
            return None
        missed = 1 - np.searchsorted(self.owners, self.strangers) / self.owners.size
        admitted = np.arange(self.strangers.size) / self.strangers.size
        return float(np.maximum(missed, admitted).min())

    def missed_at(self, false_match_rate: float) -> float | None:
        """The false non-match rate there; None if too few strangers' pairs support that rate."""
        allowed = int(false_match_rate * self.strangers.size)
        if allowed < LEAST_FALSE_MATCHES or not self.owners.size:
            return None
        return float(1 - np.searchsorted(self.owners, self.strangers[allowed]) / self.owners.size)

    def admitted_where_owners_pass(self, share: float) -> float | None:
        """The strangers admitted by the strictest threshold that passes this share of owners."""
        if not (self.owners.size and self.strangers.size):
            return None
        limit = np.quantile(self.owners, share, method="inverted_cdf")
        return float(np.searchsorted(self.strangers, limit, side="right") / self.strangers.size)

    def summary(self) -> dict[str, float | None]:
        """The counts of pairs, the equal error rate and the misses at each false match rate."""
        return {
            "owner_pairs": self.owners.size,
            "stranger_pairs": self.strangers.size,
            "eer": self.equal_error_rate(),
            **{f"fnmr_at_{name}": self.missed_at(rate) for name, rate in FALSE_MATCH_RATES.items()},
        }
