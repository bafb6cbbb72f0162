"""Intervals that resample people, since one person's images are not independent trials."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from edge_iris.research.draws import Spread

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]

RESAMPLES = 1000


class Resamples:
    """People drawn with replacement, as a weight for each person in each resample."""

    def __init__(self, people: Sequence[str], count: int, rng: np.random.Generator) -> None:
        names, self._person = np.unique(np.array(people), return_inverse=True)
        even = np.full(len(names), 1 / len(names))
        self._weights = rng.multinomial(len(names), even, count).T.astype(np.float64)

    def share(self, happened: ArrayLike) -> Spread:
        """How often something happened, given once for each entry of `people`."""
        events = np.bincount(self._person, np.asarray(happened, np.float64))
        trials = np.bincount(self._person)
        resampled = (events @ self._weights) / (trials @ self._weights)
        return around(float(events.sum() / trials.sum()), resampled, int(trials.sum()))

    def pairs_under(
        self, first: Indices, second: Indices, distances: Floats, thresholds: Floats
    ) -> Floats:
        """The share of pairs closer than each rising threshold, as (thresholds, resamples).

        A pair of two people counts by the product of their weights, and a pair within one person
        by that person's weight. NaN marks a resample that has no pairs.
        """
        order = np.argsort(distances)
        ends = np.searchsorted(distances[order], thresholds)
        counts = []
        for pairs in np.split(order, ends):
            one, other = self._person[first[pairs]], self._person[second[pairs]]
            size, apart = len(self._weights), one != other
            between = csr_array((np.ones(apart.sum()), (one[apart], other[apart])), (size, size))
            within = np.bincount(one[~apart], minlength=size)[:, None]
            counts.append((self._weights * (between @ self._weights + within)).sum(axis=0))
        under = np.cumsum(counts, axis=0)
        return np.asarray(under[:-1] / np.where(under[-1] > 0, under[-1], np.nan))


def around(share: float, resampled: Floats, trials: int) -> Spread:
    """A measured share with the middle 95% of its resamples, widened to hold it if need be.

    Resampling can put no interval on what never or always happened. That case gets the exact
    binomial bound, as if the trials were independent.
    """
    spread = Spread.of_known(resampled[np.isfinite(resampled)]) or Spread(share, share, share)
    unseen = 1 - 0.025 ** (1 / trials)
    low = min(spread.low, share, 1 - unseen if share == 1 else 1)
    return Spread(share, low, max(spread.high, share, unseen if share == 0 else 0))
