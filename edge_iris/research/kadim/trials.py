"""One identification trial in the paper's manner, and forward selection of features by trials."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edge_iris.research.kadim.matching import Floats, distances, mean_template, min_max, two_means

MOST_FEATURES = 10


@dataclass(frozen=True, slots=True)
class Trial:
    """Codes of shape (people, codes, features), and the photograph that each column came from.

    Each photograph is tested in turn while the others are enrolled, or each session if columns
    have `sessions`. With `photographs` None, every code is enrolled and then tested.
    """

    codes: Floats
    photographs: NDArray[np.intp] | None
    sessions: NDArray[np.intp] | None = None

    def folds(self) -> Iterator[tuple[Self, Floats]]:
        """What is enrolled, as a trial of its own, and the codes that are tested against it."""
        if self.photographs is None:
            yield self, self.codes
            return
        groups = self.photographs if self.sessions is None else self.sessions
        for group in np.unique(groups):
            tested = groups == group
            enrolled = type(self)(self.codes[:, ~tested], self.photographs[~tested])
            yield enrolled, self.codes[:, tested]

    def recognised(
        self,
        subsets: ArrayLike,
        rng: np.random.Generator,
        *,
        k_means: bool = True,
        query_by_sum: bool = False,
    ) -> Floats:
        """The share of each person's tests that name them, for each row of feature indices."""
        hits = [
            _hits(enrolled.codes, tested, subsets, rng, k_means, query_by_sum)
            for enrolled, tested in self.folds()
        ]
        return np.asarray(np.concatenate(hits, axis=-1).mean(axis=-1))

    def forward_selection(self, rng: np.random.Generator) -> tuple[list[list[int]], Floats]:
        """Each fold's order of features, and the share recognised with its first 2, 3, ... 10.

        A fold chooses from what it enrols, so a photograph that is held out has no say.
        """
        orders, hits = [], []
        for enrolled, tested in self.folds():
            order = _select(self.codes.shape[-1], enrolled.recognised, rng)
            sizes = range(2, len(order) + 1)
            orders.append(order)
            hits.append([_hits(enrolled.codes, tested, [order[:n]], rng)[0] for n in sizes])
        return orders, np.concatenate(hits, axis=-1).mean(axis=(1, 2))


def distances_to_people(
    enrolled: Floats,
    queries: Floats,
    subsets: ArrayLike,
    rng: np.random.Generator,
    k_means: bool = True,
    query_by_sum: bool = False,
) -> Floats:
    """Enrol (people, codes, features), then measure (queries, features) against each person.

    The result is (subsets, queries, people). `query_by_sum` scales a query as the paper's
    section 3.2 says, by its own sum, rather than as the templates were scaled.
    """
    subsets = np.asarray(subsets)
    codes = np.moveaxis(min_max(enrolled, enrolled)[..., subsets], -2, 0)
    if query_by_sum:
        scaled = queries[:, subsets] / queries[:, subsets].sum(axis=-1, keepdims=True)
    else:
        scaled = min_max(queries, enrolled)[:, subsets]
    templates = two_means(codes, rng) if k_means else mean_template(codes)
    return distances(np.moveaxis(scaled, -2, 0), templates)


def _hits(
    enrolled: Floats,
    tested: Floats,
    subsets: ArrayLike,
    rng: np.random.Generator,
    k_means: bool = True,
    query_by_sum: bool = False,
) -> NDArray[np.bool_]:
    people, tests, features = tested.shape
    queries = tested.reshape(-1, features)
    named = distances_to_people(enrolled, queries, subsets, rng, k_means, query_by_sum).argmin(-1)
    return np.asarray(named.reshape(-1, people, tests) == np.arange(people)[:, None])


def _select(
    features: int,
    recognised: Callable[[ArrayLike, np.random.Generator], Floats],
    rng: np.random.Generator,
) -> list[int]:
    """The best pair, then the best one more, and so on."""
    candidates = [list(pair) for pair in combinations(range(features), 2)]
    while True:
        shares = recognised(candidates, rng).mean(axis=-1)
        # Few tests make many ties, and taking the first would always favour the same features.
        best = candidates[rng.choice(np.flatnonzero(np.isclose(shares, shares.max())))]
        if len(best) == min(MOST_FEATURES, features):
            return best
        candidates = [[*best, extra] for extra in range(features) if extra not in best]
