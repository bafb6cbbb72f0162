"""What the runs of both papers share: reading the folder, and judging a printed figure."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from edge_iris.errors import ImageError
from edge_iris.images.pictures import read_image
from edge_iris.research import draws
from edge_iris.research.draws import Spread
from edge_iris.research.folder import EyeFolder, Sample
from edge_iris.research.run import Run
from edge_iris.vision.channel import is_visible_light
from edge_iris.vision.eye import Eye
from edge_iris.vision.pipeline import Reading, read_eye
from edge_iris.vision.refusal import Refusal

Features = TypeVar("Features")
Described = TypeVar("Described")
Describe = Callable[[NDArray[np.uint8], Eye], Features]
DescribeSteps = Callable[[NDArray[np.uint8], Reading], Described]

INTERVALS = (
    "Each of our figures is the mean over seeded draws of people. Under it stands the interval "
    "that holds the middle 95% of the draws, which is where one experiment like the paper's would "
    "be expected to fall. A printed figure counts as reproduced if it is not above that interval."
)


@dataclass(frozen=True, slots=True)
class Survey(Generic[Features, Described]):
    """The images in which an iris was found, what was made of each, and why others are out."""

    samples: list[Sample]
    features: list[Features]
    for_steps: list[Described]
    in_colour: int
    left_out: dict[str, str]


def survey(
    folder: EyeFolder,
    describe: Describe[Features],
    describe_steps: DescribeSteps[Described],
    run: Run,
) -> Survey[Features, Described]:
    """Describe every image. The papers have no quality gate, so none is applied."""
    draws.people_of(folder.samples)  # Refuses a folder that is too small before the long work.
    outcomes = run.map("Reading eyes", partial(_read, describe, describe_steps), folder.samples)
    samples, features, for_steps, in_colour, left_out = [], [], [], 0, dict(folder.skipped)
    for sample, outcome in zip(folder.samples, outcomes, strict=True):
        if isinstance(outcome, str):
            left_out[sample.name] = outcome
        else:
            samples.append(sample)
            features.append(outcome[0])
            for_steps.append(outcome[1])
            in_colour += outcome[2]
    return Survey(samples, features, for_steps, in_colour, left_out)


def _read(
    describe: Describe[Features], describe_steps: DescribeSteps[Described], sample: Sample
) -> tuple[Features, Described, bool] | str:
    try:
        image = read_image(sample.path)
    except ImageError as error:
        return str(error)
    reading = read_eye(image)
    if reading is None or not reading.strip.usable.any():
        return Refusal.NO_EYE.value
    for_steps = describe_steps(image, reading)
    return describe(image, reading.eye), for_steps, is_visible_light(image)


def reaches(ours: Spread, printed: float) -> bool:
    """Whether a printed figure is within our interval or under it."""
    return printed <= ours.high + 1e-9
