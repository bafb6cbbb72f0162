"""Every image against every other: the DET curve, the strangers' model and the worst pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge_iris.research.door.resampling import RESAMPLES, Floats, Indices, Resamples, around
from edge_iris.research.door.shots import Shot
from edge_iris.research.draws import Spread, some_people
from edge_iris.research.pairs import all_distances
from edge_iris.research.rates import FALSE_MATCH_RATES, LEAST_FALSE_MATCHES, Scores
from edge_iris.research.run import Run
from edge_iris.vision.threshold import distance_at

# Pairs grow with the square of the images, and this many already give 8 million.
MOST_IMAGES = 4000
# The model of strangers holds while at most this multiple of the predicted pairs pass.
MODEL_TOLERANCE = 2

_WORST_PAIRS = 6
_CURVE_POINTS = 120


@dataclass(frozen=True, slots=True)
class Pair:
    first: str
    second: str
    distance: float


@dataclass(frozen=True, slots=True)
class ModelCheck:
    """Strangers' pairs at the distance where the model expects a rate. None: too few to tell."""

    distance: float
    predicted: float
    passed: int
    holds: bool | None


@dataclass(frozen=True, slots=True)
class PairFigures:
    """`det` pairs each false match rate with the false non-match rate there."""

    images: int
    owner_pairs: int
    stranger_pairs: int
    eer: Spread | None
    fnmr_at: dict[str, Spread | None]
    across_sessions: dict[str, float | None] | None
    model: dict[str, ModelCheck]
    strangers_within_threshold: int
    det: list[tuple[float, Spread]]
    farthest_owners: list[Pair]
    closest_strangers: list[Pair]
    people_not_paired: list[str]


def measure(everything: Sequence[Shot], threshold: float, run: Run) -> tuple[PairFigures, Scores]:
    rng = np.random.default_rng(run.seed)
    shots = [everything[i] for i in some_people([s.sample for s in everything], MOST_IMAGES, rng)]
    samples = [shot.sample for shot in shots]
    matrix = all_distances([shot.code for shot in shots], run.track)
    _, eye = np.unique([sample.eye for sample in samples], return_inverse=True)
    same = eye[:, None] == eye
    owners = np.nonzero(np.triu(same, 1))
    strangers = np.nonzero(np.triu(~same & np.isfinite(matrix), 1))
    scores = Scores.of(matrix[owners], matrix[strangers])

    eer, det = None, {}
    if (equal := scores.equal_error_rate()) is not None:
        resamples = Resamples([sample.person for sample in samples], run.draws or RESAMPLES, rng)
        ranks = np.geomspace(1, scores.strangers.size, _CURVE_POINTS).astype(np.intp) - 1
        thresholds = np.unique(scores.strangers[ranks])
        missed = 1 - resamples.pairs_under(owners[0], owners[1], matrix[owners], thresholds)
        admitted = resamples.pairs_under(strangers[0], strangers[1], matrix[strangers], thresholds)
        eer = around(equal, np.maximum(missed, admitted).min(axis=0), scores.owners.size)
        for rate in sorted({*np.logspace(-6, -0.1, 60).round(9), *FALSE_MATCH_RATES.values()}):
            if (figure := scores.missed_at(rate)) is not None:
                resampled = np.where(admitted <= rate, missed, 1).min(axis=0)
                det[float(rate)] = around(figure, resampled, scores.owners.size)

    session = np.array([sample.session or 0 for sample in samples])
    apart = session[owners[0]] != session[owners[1]]
    accepted = np.array([not shot.refusal for shot in shots])
    at_a_door = Scores.of([], matrix[strangers][accepted[strangers[0]] & accepted[strangers[1]]])
    paired = {sample.person for sample in samples}
    figures = PairFigures(
        images=len(shots),
        owner_pairs=scores.owners.size,
        stranger_pairs=scores.strangers.size,
        eer=eer,
        fnmr_at={name: det.get(rate) for name, rate in FALSE_MATCH_RATES.items()},
        across_sessions=(
            Scores.of(matrix[owners][apart], scores.strangers).summary() if apart.any() else None
        ),
        model={name: check_model(at_a_door, rate) for name, rate in FALSE_MATCH_RATES.items()},
        strangers_within_threshold=int(np.sum(at_a_door.strangers <= threshold)),
        det=list(det.items()),
        farthest_owners=_worst(shots, matrix, owners, sign=-1),
        closest_strangers=_worst(shots, matrix, strangers, sign=1),
        people_not_paired=sorted({shot.sample.person for shot in everything} - paired),
    )
    return figures, scores


def check_model(scores: Scores, rate: float) -> ModelCheck:
    """Compare the strangers' pairs that pass with the number that the threshold's model allows."""
    distance, predicted = distance_at(rate), rate * scores.strangers.size
    passed = int(np.searchsorted(scores.strangers, distance, side="right"))
    # Few pairs cannot confirm the model, but many false matches among them still refute it.
    if passed > MODEL_TOLERANCE * max(predicted, LEAST_FALSE_MATCHES):
        return ModelCheck(distance, predicted, passed, False)
    return ModelCheck(distance, predicted, passed, predicted >= LEAST_FALSE_MATCHES or None)


def _worst(
    shots: Sequence[Shot], matrix: Floats, pairs: tuple[Indices, ...], sign: int
) -> list[Pair]:
    """The most extreme pairs, with no eye twice so that one bad image cannot fill the list."""
    badness = sign * matrix[pairs]
    worst: list[Pair] = []
    seen: set[str] = set()
    for index in np.argsort(badness, kind="stable")[:10_000]:
        one, other = (shots[side[index]].sample for side in pairs)
        if len(worst) == _WORST_PAIRS or np.isnan(badness[index]):
            break
        if seen.isdisjoint({one.eye, other.eye}):
            seen |= {one.eye, other.eye}
            worst.append(Pair(one.name, other.name, float(sign * badness[index])))
    return worst
