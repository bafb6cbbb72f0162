"""How an evaluation does its work: seeded, on all cores, with progress shown."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from edge_iris.images.parallel import map_in_parallel

Item = TypeVar("Item")
Result = TypeVar("Result")

# Wraps results as they arrive, given a label and their number.
Track = Callable[[Iterable[Any], str, int], Iterable[Any]]


def silently(results: Iterable[Any], label: str, total: int) -> Iterable[Any]:
    return results


@dataclass(frozen=True, slots=True)
class Run:
    """The seed, the number of draws (None leaves it to the method) and who hears of progress."""

    seed: int
    draws: int | None = None
    track: Track = silently

    def map(
        self, label: str, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        """Results in order."""
        return list(self.track(map_in_parallel(function, items, few=1), label, len(items)))

    def over_draws(
        self, label: str, function: Callable[[np.random.Generator], Result], default_draws: int
    ) -> list[Result]:
        """One result a draw. Each has its own generator, so the number of cores changes nothing."""
        draws = range(self.draws or default_draws)
        return self.map(label, partial(_seeded, function, self.seed), draws)


def _seeded(function: Callable[[np.random.Generator], Result], seed: int, draw: int) -> Result:
    return function(np.random.default_rng([seed, draw]))
