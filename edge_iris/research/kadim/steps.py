"""From Kadim's six printed features to the door's method, one change at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.research import draws, plots
from edge_iris.research.draws import OWNERS_PASSING, People, Spread
from edge_iris.research.folder import Sample
from edge_iris.research.kadim import features, matching
from edge_iris.research.kadim.features import DIRECTIONS, LEVELS, SIX
from edge_iris.research.kadim.matching import Floats
from edge_iris.research.rates import Scores
from edge_iris.research.report import Section, Table, percent
from edge_iris.research.run import Run
from edge_iris.vision.encoding import glcm, glcm_vector
from edge_iris.vision.encoding.fusion import fuse
from edge_iris.vision.encoding.template import CENTROID_SCALE, Template, records_of
from edge_iris.vision.encoding.unwrap import COLUMNS, ROWS, sheet_points
from edge_iris.vision.eye import Eye
from edge_iris.vision.pipeline import Reading
from edge_iris.vision.search import Gallery

DRAWS = 20
_MIN_MAX_STEPS = (
    "The six features of one patch, as printed",
    "The whole unwrapped iris, lids and glints masked",
    f"The six features in each of {glcm_vector.RINGS * glcm_vector.SECTORS} tiles",
    "Three bands from the grey strip, for H, S and I",
    "Levels of equal frequency",
    "Usual cluster shade and prominence",
    "One direction, around the iris",
    "Pairs two columns apart",
)
_UPRIGHT, _TURNED, _CODE = (
    "Scaled within each image, not by min-max",
    "The best of several tilts: the door's ranking",
    "The iris code: the door's decision",
)
# Every image is compared with every eye, which grows with the square of the folder.
_MOST_IMAGES = 4000


@dataclass(frozen=True, slots=True)
class Described:
    """One image's vector at each step that scales by min-max, and the door's template."""

    vectors: list[NDArray[np.float32]]
    template: Template


@dataclass(frozen=True, slots=True)
class MeasuredStep:
    """A change, and the figures with it and all the changes before it."""

    change: str
    right_eye_first: Spread
    strangers_admitted: Spread | None


@dataclass(frozen=True, slots=True)
class Steps:
    """All steps. Each draw enrols the eyes listed for it, from their first `images_enrolled`."""

    steps: list[MeasuredStep]
    images_enrolled: int
    enrolled_eyes: list[list[str]]


def describe(image: NDArray[np.uint8], reading: Reading) -> Described:
    """Describe an image at every step."""
    eye, strip = reading.eye, reading.strip
    patch = features.matrices(features.to_ihs(features.cut_patch(image, eye)), LEVELS)
    colour = features.quantise(features.to_ihs(_unwrapped(image, eye)), LEVELS)
    # The door's bands 1, 2 and 3 stand in for H, S and I; the paper's order is I, H, S.
    grey = np.roll(glcm_vector.bands(strip.pixels), 1, axis=0)
    equal_steps = features.quantise(features.stretch(grey.astype(np.float64)), LEVELS)
    equal_shares = np.stack([glcm_vector.equal_levels(band, strip.usable) for band in grey])
    colour_counts, counts = _count(colour, strip.usable), _count(equal_shares, strip.usable)
    vectors = [
        features.iris_code(patch)[..., SIX],
        _six(colour_counts.sum(axis=0, keepdims=True)),
        _six(colour_counts),
        _six(_count(equal_steps, strip.usable)),
        _six(counts),
        _six(counts, as_printed=False),
        _six(counts[:, :, :1], as_printed=False),
        _six(_count(equal_shares, strip.usable, [(0, 2)]), as_printed=False),
    ]
    return Described([vector.astype(np.float32) for vector in vectors], reading.template)


def _unwrapped(image: NDArray[np.uint8], eye: Eye) -> NDArray[np.uint8]:
    """The door's strip, but in the image's own colours."""
    x, y = sheet_points(eye)
    fine = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(fine, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA), np.uint8)


def _count(
    levels: NDArray[np.uint8],
    usable: NDArray[np.bool_],
    offsets: Sequence[tuple[int, int]] = DIRECTIONS,
) -> Floats:
    """Pairs of usable pixels, as (tiles, bands, directions, levels, levels)."""
    row, column = np.indices(usable.shape)
    ring, sector = row * glcm_vector.RINGS // ROWS, column * glcm_vector.SECTORS // COLUMNS
    tile = np.asarray(ring * glcm_vector.SECTORS + sector)
    tiles, bands = glcm_vector.RINGS * glcm_vector.SECTORS, len(levels)
    counts = []
    for down, across in offsets:
        paired = usable & np.roll(usable, (-down, -across), (0, 1)) & (row + down >= 0)
        second = np.roll(levels, (-down, -across), (1, 2))[:, paired]
        region = tile[paired] * bands + np.arange(bands)[:, None]
        each = glcm.count_pairs(levels[:, paired], second, LEVELS, region, tiles * bands)
        counts.append(each.reshape(tiles, bands, LEVELS, LEVELS))
    return np.stack(counts, axis=2).astype(np.float64)


def _six(counts: Floats, *, as_printed: bool = True) -> Floats:
    """The six features of each tile; a tile that is mostly hidden takes the others' mean."""
    six = features.iris_code(np.asarray(glcm.normalise(counts), np.float64), as_printed=as_printed)[
        :, SIX
    ]
    pairs = counts[:, 0, 0].sum(axis=(-2, -1))
    filled = pairs >= pairs.max() / 2
    return np.where(filled[:, None], six, six[filled].mean(axis=0)).ravel()


def measure(samples: Sequence[Sample], described: Sequence[Described], run: Run) -> Steps:
    """Enrol one eye each of half the people; their other images and the other half then visit."""
    chosen = draws.some_people(samples, _MOST_IMAGES, np.random.default_rng(run.seed))
    samples, described = [samples[i] for i in chosen], [described[i] for i in chosen]
    people = draws.people_of(samples)
    eyes = [eye for person in people.values() for eye in person]
    enrolled = min(draws.images_to_enrol(eyes), *(len(eye) - 1 for eye in eyes))
    templates = [each.template for each in described]
    vectors = [np.array(step) for step in zip(*(each.vectors for each in described), strict=True)]
    doors = _door_distances(templates, [eye[:enrolled] for eye in eyes])
    column = {eye[0]: index for index, eye in enumerate(eyes)}
    draw = partial(_draw, vectors, doors, column, people, enrolled)
    owners, figures = zip(*run.over_draws("Stepping to the door", draw, DRAWS), strict=True)
    steps = [
        MeasuredStep(
            name, Spread.of([first for first, _ in step]), Spread.of_known(s for _, s in step)
        )
        for name, step in zip((*_MIN_MAX_STEPS, *doors), zip(*figures, strict=True), strict=True)
    ]
    return Steps(steps, enrolled, [[samples[image].eye for image in each] for each in owners])


def _door_distances(
    templates: Sequence[Template], eyes: Sequence[Sequence[int]]
) -> dict[str, Floats]:
    """From each image to each eye. The door enrols an eye alone, so all draws share these."""
    enrolled = [fuse([templates[image] for image in eye]) for eye in eyes]
    centroids = np.array([eye.centroids for eye in enrolled]) / CENTROID_SCALE
    gallery = Gallery(records_of(enrolled))
    upright, turned = [], []
    for template in templates:
        by_tilt = matching.distances(template.vectors.astype(np.float64), centroids)
        upright.append(by_tilt[len(by_tilt) // 2].copy())
        turned.append(by_tilt.min(axis=0))
    by_code = [gallery.distances(template.code) for template in templates]
    return {_UPRIGHT: np.array(upright), _TURNED: np.array(turned), _CODE: np.array(by_code)}


def _draw(
    vectors: Sequence[Floats],
    doors: dict[str, Floats],
    column: dict[int, int],
    people: People,
    enrolled: int,
    rng: np.random.Generator,
) -> tuple[list[int], list[tuple[float, float | None]]]:
    """The first image of each enrolled eye, and each step's two figures."""
    eyes = [person[0] for person in draws.draw_people(people, rng)]
    owners, strangers = eyes[: (len(eyes) + 1) // 2], eyes[(len(eyes) + 1) // 2 :]
    truth = np.repeat(np.arange(len(owners)), [len(eye) - enrolled for eye in owners])
    visits = np.concatenate([*(eye[enrolled:] for eye in owners), *strangers])
    distances = []
    for table in vectors:
        codes = table[[list(eye[:enrolled]) for eye in owners]].astype(np.float64)
        centroids = matching.two_means(matching.min_max(codes, codes), rng)
        distances.append(matching.distances(matching.min_max(table[visits], codes), centroids))
    columns = [column[eye[0]] for eye in owners]
    distances += [table[visits][:, columns] for table in doors.values()]
    figures = []
    for distance in distances:
        scores = Scores.of(*np.split(distance.min(axis=1), [len(truth)]))
        first = float(np.mean(distance[: len(truth)].argmin(axis=1) == truth))
        figures.append((first, scores.admitted_where_owners_pass(OWNERS_PASSING)))
    return [eye[0] for eye in owners], figures


def section(measured: Steps) -> Section:
    """The steps as a part of either paper's report."""
    steps = measured.steps
    admitted = f"Strangers admitted where {percent(OWNERS_PASSING)} of owners pass"
    names = [f"{number}. {step.change}" for number, step in enumerate(steps, start=1)]
    series = {"Right eye first": [step.right_eye_first for step in steps]}
    series[admitted] = [step.strangers_admitted for step in steps if step.strangers_admitted]
    return Section(
        "From Kadim's six features to the door",
        [
            f"Each row keeps the changes above it. Each of {len(measured.enrolled_eyes)} draws "
            f"enrols one eye of {len(measured.enrolled_eyes[0])} people from its first "
            f"{measured.images_enrolled} images. Their other images are the owners' visits, and "
            "the other half of the people are the strangers. No image is refused for its quality.",
            plots.finished(plots.bars("", names, series), "Each step, with its interval."),
            Table(
                ["Step", *series],
                [
                    [name, step.right_eye_first, step.strangers_admitted]
                    for name, step in zip(names, steps, strict=True)
                ],
            ),
        ],
    )
