"""Every experiment of the paper, on one draw of ten people, and then over many draws."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from edge_iris.research.draws import OWNERS_PASSING, People, Spread, draw_people, people_of
from edge_iris.research.folder import Sample
from edge_iris.research.kadim import features
from edge_iris.research.kadim.features import NAMES, PRINTED_ORDER, SIX
from edge_iris.research.kadim.matching import Floats
from edge_iris.research.kadim.trials import Trial, distances_to_people
from edge_iris.research.rates import Scores
from edge_iris.research.run import Run
from edge_iris.vision.eye import Eye

Indices = NDArray[np.intp]

PEOPLE = 10
DRAWS = 100
SWEPT_LEVELS = (2, 4, 8, 16, 32, 64)

STRICT = "One patch an image; tested image not enrolled"
QUERY_BY_SUM = "A query divided by its sum, as printed"
_NEIGHBOURS = "Ten neighbouring patches; tested image not enrolled"
_RING = "Ten patches around the iris; tested image not enrolled"
_BOTH_EYES = "Both eyes as one person; tested image not enrolled"
_NEIGHBOURS_ENROLLED = "Ten neighbouring patches; tested on the enrolled patches"
_BOTH_EYES_ENROLLED = "Both eyes as one person; tested on the enrolled images"

_CODES_A_PERSON = 10
_NEIGHBOUR_DEGREES = np.linspace(-18, 18, _CODES_A_PERSON)
_RING_DEGREES = np.linspace(0, 360, _CODES_A_PERSON, endpoint=False)

# Where each reading of an image stands among its codes.
_BY_LEVELS = {levels: index for index, levels in enumerate(SWEPT_LEVELS)}
_CHOSEN = _BY_LEVELS[features.LEVELS]
_USUAL, _STRETCHED, _FIRST_NEIGHBOUR = range(len(SWEPT_LEVELS), len(SWEPT_LEVELS) + 3)
_FIRST_OF_RING = _FIRST_NEIGHBOUR + _CODES_A_PERSON
_LEFT = _FIRST_OF_RING + _CODES_A_PERSON // 2


@dataclass(frozen=True, slots=True)
class Templates:
    """The share recognised with each kind of template, and what k-means adds in the same draw."""

    mean_template: Spread
    k_means: Spread
    gain: Spread


@dataclass(frozen=True, slots=True)
class Curves:
    """The three experiments on features, under one protocol."""

    each_alone: dict[str, Spread]
    forward_selection: dict[int, Spread]
    printed_order: dict[int, Spread]
    levels: dict[int, Spread]


@dataclass(frozen=True, slots=True)
class Findings:
    """Everything measured. `splits` has each draw's images, a list for each person drawn."""

    sessions_apart: bool
    protocols: dict[str, Templates]
    first_draw: dict[str, dict[str, list[float]]]
    curves: dict[str, Curves]
    share_of_selections_in_first_six: dict[str, float]
    readings: dict[str, Spread]
    strangers_admitted: Spread | None
    equal_error_rate: Spread | None
    splits: list[list[list[str]]]


@dataclass(frozen=True, slots=True)
class _Draw:
    images: Indices
    per_person: dict[str, tuple[Floats, Floats]]
    curves: dict[str, tuple[Floats, Floats, Floats, Floats]]
    orders: list[list[int]]
    readings: dict[str, float]
    scores: Scores


def describe(image: NDArray[np.uint8], eye: Eye) -> Floats:
    """An image's 30 features under every reading that the experiments try, one row each."""
    bands = features.to_ihs(features.cut_patch(image, eye))
    finest = features.matrices(bands, max(SWEPT_LEVELS))
    codes = [features.iris_code(features.coarsened(finest, levels)) for levels in SWEPT_LEVELS]
    codes.append(features.iris_code(features.coarsened(finest, features.LEVELS), as_printed=False))
    codes.append(features.iris_code(features.matrices(features.stretch(bands), features.LEVELS)))
    for degrees in (*_NEIGHBOUR_DEGREES, *_RING_DEGREES):
        bands = features.to_ihs(features.cut_patch(image, eye, degrees))
        codes.append(features.iris_code(features.matrices(bands, features.LEVELS)))
    return np.array(codes)


def measure(samples: Sequence[Sample], described: Sequence[Floats], run: Run) -> Findings:
    """Run the experiments on what `describe` gave for each sample."""
    people, sessions = _in_sessions(samples, people_of(samples))
    codes = np.array(described)
    with_two_eyes = {name: eyes for name, eyes in people.items() if len(eyes) > 1}
    # Every draw must offer the same protocols, or their figures would not be comparable.
    pairs = with_two_eyes if len(with_two_eyes) >= min(PEOPLE, len(people)) else None
    draws = run.over_draws("Drawing people", partial(_draw, codes, people, pairs, sessions), DRAWS)
    first = draws[0]
    selected = Counter(index for draw in draws for order in draw.orders for index in order[:6])
    selections = sum(len(draw.orders) for draw in draws)
    return Findings(
        sessions_apart=sessions is not None,
        protocols={name: _templates(draws, name) for name in first.per_person},
        first_draw={
            name: {"mean_template": mean.tolist(), "k_means": k_means.tolist()}
            for name, (mean, k_means) in first.per_person.items()
        },
        curves={name: _curves(draws, name) for name in first.curves},
        share_of_selections_in_first_six={
            name: selected[index] / selections for index, name in enumerate(NAMES)
        },
        readings={name: Spread.of([d.readings[name] for d in draws]) for name in first.readings},
        strangers_admitted=Spread.of_known(
            draw.scores.admitted_where_owners_pass(OWNERS_PASSING) for draw in draws
        ),
        equal_error_rate=Spread.of_known(draw.scores.equal_error_rate() for draw in draws),
        splits=[[[samples[i].name for i in row] for row in draw.images] for draw in draws],
    )


def _in_sessions(samples: Sequence[Sample], people: People) -> tuple[People, Indices | None]:
    """If eyes were photographed in sessions: those who have the usual ones, and each image's."""

    def sessions(eye: Sequence[int]) -> tuple[int, ...]:
        return tuple(samples[image].session or 0 for image in eye[:_CODES_A_PERSON])

    usual, count = Counter(sessions(eyes[0]) for eyes in people.values()).most_common(1)[0]
    sizes = Counter(usual).values()
    # Selecting features inside one session takes two of its photographs.
    if count < 2 or len(sizes) < 2 or min(sizes) < 2:
        return people, None
    kept = {name: eyes[:1] for name, eyes in people.items() if sessions(eyes[0]) == usual}
    return kept, np.array(usual)


def _templates(draws: Sequence[_Draw], protocol: str) -> Templates:
    mean, k_means = np.array([draw.per_person[protocol] for draw in draws]).mean(axis=-1).T
    return Templates(Spread.of(mean), Spread.of(k_means), Spread.of(k_means - mean))


def _curves(draws: Sequence[_Draw], protocol: str) -> Curves:
    alone, selected, printed, levels = (
        [Spread.of(column) for column in np.transpose(experiment)]
        for experiment in zip(*(draw.curves[protocol] for draw in draws), strict=True)
    )
    return Curves(
        dict(zip(NAMES, alone, strict=True)),
        dict(enumerate(selected, start=2)),
        dict(enumerate(printed, start=2)),
        dict(zip(SWEPT_LEVELS, levels, strict=True)),
    )


def _draw(
    codes: Floats,
    people: People,
    pairs: People | None,
    sessions: Indices | None,
    rng: np.random.Generator,
) -> _Draw:
    drawn = draw_people(people, rng)
    images = _equally_many([eyes[0] for eyes in drawn[:PEOPLE]], _CODES_A_PERSON)
    photographs = np.arange(images.shape[1])
    slots = np.arange(_CODES_A_PERSON)
    source = slots % len(photographs)

    def one_patch(reading: int) -> Trial:
        return Trial(codes[images, reading], photographs, sessions)

    def ten_patches(first: int) -> Trial:
        of_source = None if sessions is None else sessions[source]
        return Trial(codes[images[:, source], first + slots], source, of_source)

    trials = {
        STRICT: one_patch(_CHOSEN),
        _NEIGHBOURS: ten_patches(_FIRST_NEIGHBOUR),
        _RING: ten_patches(_FIRST_OF_RING),
    }
    trials[_NEIGHBOURS_ENROLLED] = Trial(trials[_NEIGHBOURS].codes, None)
    swept = {STRICT: [one_patch(reading) for reading in _BY_LEVELS.values()]}
    if pairs:
        eyes = [eye for person in draw_people(pairs, rng)[:PEOPLE] for eye in person[:2]]
        both = _equally_many(eyes, _CODES_A_PERSON // 2).reshape(len(eyes) // 2, -1)
        trials[_BOTH_EYES] = Trial(codes[both, _CHOSEN], np.arange(both.shape[1]))
        trials[_BOTH_EYES_ENROLLED] = Trial(codes[both, _CHOSEN], None)
        swept[_BOTH_EYES_ENROLLED] = [Trial(codes[both, i], None) for i in _BY_LEVELS.values()]

    curves, orders = {}, {}
    printed = [NAMES.index(name) for name in PRINTED_ORDER]
    for name, by_levels in swept.items():
        trial = trials[name]
        orders[name], selected = trial.forward_selection(rng)
        curves[name] = (
            trial.recognised(np.arange(len(NAMES))[:, None], rng).mean(axis=-1),
            selected,
            np.array([trial.recognised([printed[:n]], rng).mean() for n in range(2, 11)]),
            np.array([each.recognised([SIX], rng).mean() for each in by_levels]),
        )
    strict = trials[STRICT]
    readings = {
        "The reading chosen": strict.recognised([SIX], rng),
        QUERY_BY_SUM: strict.recognised([SIX], rng, query_by_sum=True),
        "Usual cluster shade and prominence": one_patch(_USUAL).recognised([SIX], rng),
        "Levels spread over each patch's own range": one_patch(_STRETCHED).recognised([SIX], rng),
        "The patch on the left of the pupil": one_patch(_LEFT).recognised([SIX], rng),
        "All 30 features": strict.recognised([range(len(NAMES))], rng),
    }
    strangers = [image for person in drawn[PEOPLE:] for eye in person for image in eye]
    return _Draw(
        images,
        {
            name: (trial.recognised([SIX], rng, k_means=False)[0], trial.recognised([SIX], rng)[0])
            for name, trial in trials.items()
        },
        curves,
        orders[STRICT],
        {name: float(shares.mean()) for name, shares in readings.items()},
        _against_strangers(strict, codes[strangers, _CHOSEN], rng),
    )


def _equally_many(eyes: Sequence[Sequence[int]], most: int) -> Indices:
    count = min(most, *map(len, eyes))
    return np.array([eye[:count] for eye in eyes])


def _against_strangers(trial: Trial, strangers: Floats, rng: np.random.Generator) -> Scores:
    """Everybody's distance to the nearest template, which is all that a threshold could see."""
    owners, others = [], []
    for enrolled, tested in trial.folds():
        queries = np.vstack([*tested, strangers])
        nearest = distances_to_people(enrolled.codes, queries, [SIX], rng)[0].min(axis=-1)
        owners.append(nearest[: len(queries) - len(strangers)])
        others.append(nearest[len(queries) - len(strangers) :])
    return Scores.of(np.concatenate(owners), np.concatenate(others))
