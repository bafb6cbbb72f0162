"""Seeded draws of people, and how a figure spreads over them."""

import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from edge_iris.errors import EdgeIrisError
from edge_iris.research.folder import Sample

# Every method that enrols needs one image to test, one to enrol and one to tune on.
LEAST_IMAGES = 3
# The share of owners at which a method without a threshold is asked about strangers.
OWNERS_PASSING = 0.9

# For each person, for each of their eyes, the positions of its images in the list of samples.
People = Mapping[str, Sequence[Sequence[int]]]


@dataclass(frozen=True, slots=True)
class Spread:
    """A figure, with the interval that holds the middle 95% of its draws or resamples."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, values: ArrayLike) -> Self:
        """The mean and interval of one value for each draw."""
        draws = np.asarray(values, np.float64)
        low, high = np.percentile(draws, [2.5, 97.5])
        return cls(float(draws.mean()), float(low), float(high))

    @classmethod
    def of_known(cls, values: Iterable[float | None]) -> Self | None:
        """The same over the draws that gave a value; None if none did."""
        known = [value for value in values if value is not None]
        return cls.of(known) if known else None


def eyes_of(samples: Sequence[Sample]) -> dict[str, list[int]]:
    """For each eye, the positions of its images."""
    eyes: dict[str, list[int]] = {}
    for index, sample in enumerate(samples):
        eyes.setdefault(sample.eye, []).append(index)
    return eyes


def size_in_words(samples: Sequence[Sample]) -> str:
    """How much was measured, as a sentence."""
    eyes, people = len(eyes_of(samples)), len({sample.person for sample in samples})
    text = f"Images: {len(samples):,}. Eyes: {eyes:,}. People: {people:,}."
    if all(sample.side for sample in samples):
        return text
    return f"{text} Where no side is named, all of a person's images count as one eye."


def images_to_enrol(eyes: Iterable[Sequence[int]]) -> int:
    """How many images of each eye a door enrols: 3, unless that leaves most eyes none to test."""
    return int(np.clip(statistics.median_high(map(len, eyes)) - 1, 1, 3))


def people_of(samples: Sequence[Sample]) -> People:
    """The people who can be drawn: those with enough images of an eye."""
    people: dict[str, list[list[int]]] = {}
    for images in eyes_of(samples).values():
        if len(images) >= LEAST_IMAGES:
            people.setdefault(samples[images[0]].person, []).append(images)
    if len(people) < 2:
        raise EdgeIrisError(
            f"This method needs at least 2 people with {LEAST_IMAGES} images of one eye in which "
            f"an iris can be found, and the folder has {len(people)}. Add images or people."
        )
    return people


def some_people(samples: Sequence[Sample], images: int, rng: np.random.Generator) -> list[int]:
    """The positions of all images of people taken at random, until there are enough images."""
    counts = Counter(sample.person for sample in samples)
    people = rng.permutation(list(counts))
    before = np.cumsum([0, *(counts[person] for person in people[:-1])])
    kept = set(people[before < images])
    return [index for index, sample in enumerate(samples) if sample.person in kept]


def draw_people(people: People, rng: np.random.Generator) -> list[list[Sequence[int]]]:
    """Everybody in random order, their eyes too: the first eyes of any first n are a fair draw."""
    everyone = list(people.values())
    shuffled = [everyone[index] for index in rng.permutation(len(everyone))]
    return [[eyes[index] for index in rng.permutation(len(eyes))] for eyes in shuffled]
