"""The paper's Table 1 under four protocols, other readings of its text, and its strangers."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from numpy.typing import NDArray

from edge_iris.research.azizi import classifiers, strip
from edge_iris.research.azizi.classifiers import CLASSIFIERS, RBF, ClassedVectors, Floats
from edge_iris.research.azizi.features import PARTS, coefficient_matrices, vector
from edge_iris.research.contourlet import decompose
from edge_iris.research.draws import OWNERS_PASSING, People, Spread, draw_people, people_of
from edge_iris.research.folder import Sample
from edge_iris.research.rates import Scores
from edge_iris.research.run import Run
from edge_iris.vision.channel import to_grey
from edge_iris.vision.eye import Eye

CLASSES = (20, 40, 60, 80, 100)
DRAWS = 20
CHOSEN = "The reading chosen"
TILED = "Beyond the paper: features for each of 8 tiles"

SESSIONS_APART = "Sessions apart"
HELD_OUT = "Random split"
ONE_TESTED = "One image tested"
TRAINING_TESTED = "Training images tested too"

# The paper's percentages fit 3 test images a class, of CASIA's 7.
_TESTED_SHARE = 3 / 7
# An SVM's cost grows with the square of its classes, so tuning uses this many at most.
_TUNING_CLASSES = 40

# An image's vectors, by reading and by the length that the paper gives that kind of vector.
Vectors = dict[tuple[str, int], Floats]
# A class's training images and tested images.
_Split = tuple[list[int], list[int]]
# Protocol, reading, length, classifier and classes.
_Key = tuple[str, str, int, str, int]


@dataclass(frozen=True, slots=True)
class Figure:
    """The share of tested images that were put in their own class."""

    protocol: str
    reading: str
    length: int
    classifier: str
    classes: int
    recognised: Spread


@dataclass(frozen=True, slots=True)
class Strangers:
    """Strangers against the fewest classes, under the strictest protocol."""

    length: int
    classifier: str
    admitted: Spread | None
    equal_error_rate: Spread | None


@dataclass(frozen=True, slots=True)
class Findings:
    """Everything measured; protocols run strictest first. A run of n classes takes the first n."""

    protocols: list[str]
    classes: list[int]
    figures: list[Figure]
    strangers: list[Strangers]
    splits: list[dict[str, list[dict[str, list[str]]]]]


@dataclass(frozen=True, slots=True)
class _Draw:
    splits: dict[str, list[_Split]]
    recognised: dict[_Key, float]
    scores: dict[tuple[int, str], Scores]


def describe(image: NDArray[np.uint8], eye: Eye) -> Vectors:
    """An image's two vectors under every reading that the experiments try."""
    centred = strip.centre(to_grey(image), eye)
    noise = strip.noise(centred)
    sheets = {
        CHOSEN: strip.rubber_sheet(centred, noise),
        "Rows 5-12 of the whole iris": strip.rubber_sheet(centred, noise, band=1),
        "Lids and lashes left in": strip.rubber_sheet(centred, np.zeros_like(noise)),
    }
    # Matrix 1 is also the size of the pyramid's first coarse image, so it may have been that.
    coarse = vector([decompose(sheets[CHOSEN][strip.MIDDLE_ROWS], [2]).lowpass / 255], "unit range")
    vectors: Vectors = {}
    for length in PARTS:
        matrices = {
            reading: coefficient_matrices(sheet[strip.MIDDLE_ROWS], length)
            for reading, sheet in sheets.items()
        }
        chosen = matrices[CHOSEN]
        readings = {reading: vector(each) for reading, each in matrices.items()} | {
            "Levels over half the fixed range": vector([2 * each for each in chosen]),
            "Levels over each matrix's own range": vector(chosen, "own range"),
            "Levels of equal frequency": vector(chosen, "equal frequency"),
            "Levels from 0 to 1, as MATLAB's default": vector(chosen, "unit range"),
            "Features of the coarse image too": np.append(vector(chosen), coarse),
            "Features for each direction": vector(chosen, directions_apart=True),
            TILED: vector(chosen, tiles=8),
        }
        vectors |= {(reading, length): values for reading, values in readings.items()}
    return vectors


def measure(samples: Sequence[Sample], described: Sequence[Vectors], run: Run) -> Findings:
    """Run the experiments on what `describe` gave for each sample."""
    people = people_of(samples)
    sessions = [sample.session for sample in samples]
    in_sessions = {
        name: kept
        for name, eyes in people.items()
        if (kept := [eye for eye in eyes if _by_session(eye, sessions)])
    }
    # Mixing sessions is the looser protocol, so people with one session give way to those with two.
    apart = len(in_sessions) >= max(2, len(people) / 2)
    people = in_sessions if apart else people
    classes = [count for count in CLASSES if count <= len(people)] or [len(people)]
    vectors = {key: np.array([each[key] for each in described]) for key in described[0]}
    draw = partial(_draw, vectors, people, sessions if apart else None, classes)
    draws = run.over_draws("Drawing people", draw, DRAWS)

    def names(images: list[int]) -> list[str]:
        return [samples[image].name for image in images]

    return Findings(
        list(draws[0].splits),
        classes,
        [
            Figure(*key, Spread.of([d.recognised[key] for d in draws]))
            for key in draws[0].recognised
        ],
        [
            Strangers(
                *key,
                Spread.of_known(
                    d.scores[key].admitted_where_owners_pass(OWNERS_PASSING) for d in draws
                ),
                Spread.of_known(d.scores[key].equal_error_rate() for d in draws),
            )
            for key in draws[0].scores
        ],
        [
            {
                protocol: [{"training": names(a), "tested": names(b)} for a, b in splits]
                for protocol, splits in each.splits.items()
            }
            for each in draws
        ],
    )


def _by_session(eye: Sequence[int], sessions: Sequence[int | None]) -> _Split | None:
    """Train on the session with the most images and test the rest; None if that cannot be done."""
    longest, count = Counter(sessions[image] for image in eye).most_common(1)[0]
    if count < 2 or count == len(eye) or any(sessions[image] is None for image in eye):
        return None
    return [i for i in eye if sessions[i] == longest], [i for i in eye if sessions[i] != longest]


def _splits(
    eyes: Sequence[Sequence[int]], sessions: Sequence[int | None] | None, rng: np.random.Generator
) -> dict[str, list[_Split]]:
    shuffled = [rng.permutation(eye).tolist() for eye in eyes]
    cuts = [round(len(eye) * _TESTED_SHARE) for eye in eyes]
    splits = {
        HELD_OUT: [(eye[cut:], eye[:cut]) for eye, cut in zip(shuffled, cuts, strict=True)],
        ONE_TESTED: [(eye[1:], eye[:1]) for eye in shuffled],
        TRAINING_TESTED: [(eye[1:], eye) for eye in shuffled],
    }
    if sessions is None:
        return splits
    return {SESSIONS_APART: [s for eye in eyes if (s := _by_session(eye, sessions))], **splits}


def _labelled(vectors: Floats, images: Sequence[list[int]]) -> ClassedVectors:
    classes = np.repeat(np.arange(len(images)), [len(each) for each in images])
    return ClassedVectors(vectors[np.concatenate(images)], classes)


def _draw(
    vectors: Vectors,
    people: People,
    sessions: Sequence[int | None] | None,
    classes: Sequence[int],
    rng: np.random.Generator,
) -> _Draw:
    eyes = [person[0] for person in draw_people(people, rng)]
    splits = _splits(eyes[: classes[-1]], sessions, rng)
    strictest = next(iter(splits))
    strangers = [image for eye in eyes[classes[0] :] for image in eye]
    draw = _Draw(splits, {}, {})

    def trial(protocol: str, reading: str, length: int, classifier: str) -> None:
        table = vectors[reading, length]
        training, tested = (_labelled(table, part) for part in zip(*splits[protocol], strict=True))
        settings: dict[int, float] = {}
        for count in classes if reading == CHOSEN else classes[-1:]:
            if (tuned := min(count, _TUNING_CLASSES)) not in settings:
                peek_at = tested.first(tuned) if protocol == TRAINING_TESTED else None
                settings[tuned] = classifiers.tune(classifier, training.first(tuned), peek_at)
            known, asked = training.first(count), tested.first(count)
            model = classifiers.fit(classifier, settings[tuned], known)
            key = (protocol, reading, length, classifier, count)
            draw.recognised[key] = classifiers.recognised(model, asked)
            if (protocol, reading, count) == (strictest, CHOSEN, classes[0]):
                visits = np.vstack([asked.vectors, table[strangers]])
                distance = classifiers.distance_to_named_class(model, known, visits)
                draw.scores[length, classifier] = Scores.of(
                    *np.split(distance, [len(asked.classes)])
                )

    with warnings.catch_warnings():
        # With few images a class, scikit-learn suspects that the classes are really numbers.
        warnings.filterwarnings("ignore", "The number of unique classes")
        for reading, length in vectors:
            if reading == CHOSEN:
                for classifier, protocol in product(CLASSIFIERS, splits):
                    trial(protocol, reading, length, classifier)
            else:
                trial(strictest, reading, length, RBF)
    return draw
