"""A folder of real eyes, made harder in the ways that a doorway would.

    python -m benchmarks.hard_frames FOLDER [--visits 60] [--images 760]

Every eye is enrolled from its first images. The others come back altered.
"""

import argparse
from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks.alterations import HARDER, USELESS, Alteration
from benchmarks.crowd import crowd
from edge_iris.images.parallel import map_in_parallel
from edge_iris.images.pictures import read_image
from edge_iris.research.folder import read_folder
from edge_iris.research.pairs import all_distances
from edge_iris.research.rates import Scores
from edge_iris.vision.channel import to_grey
from edge_iris.vision.encoding.fusion import fuse
from edge_iris.vision.encoding.iris_code import distance
from edge_iris.vision.encoding.template import EnrolledEye
from edge_iris.vision.pipeline import Reading, read_eye, refusal_of
from edge_iris.vision.search import Gallery, identify
from edge_iris.vision.threshold import threshold

LARGE_GALLERY = 20_000


@dataclass(frozen=True)
class Shot:
    number: int
    eye: str
    grey: np.ndarray
    reading: Reading

    def altered(self, alteration: Alteration) -> np.ndarray:
        return alteration(self.grey, self.reading.eye.iris, np.random.default_rng(self.number))


def read_shots(folder: Path, most: int) -> list[Shot]:
    def read(numbered):
        number, sample = numbered
        grey = to_grey(read_image(sample.path))
        return Shot(number, sample.eye, grey, read_eye(grey))

    samples = enumerate(read_folder(folder).samples[:most])
    return [shot for shot in map_in_parallel(read, samples) if not refusal_of(shot.reading)]


def enrol_first(shots: list[Shot]) -> tuple[dict[str, EnrolledEye], list[Shot]]:
    """Each eye, enrolled from its first shots, and the shots that are left to visit with."""
    enrolled, visits = {}, []
    for eye, group in groupby(shots, lambda shot: shot.eye):
        own = list(group)
        first = max(1, min(3, len(own) - 1))
        enrolled[eye] = fuse([shot.reading.template for shot in own[:first]])
        visits += own[first:]
    return enrolled, visits


def report_harder(visits: list[Shot], enrolled: dict[str, EnrolledEye]) -> None:
    names, gallery = list(enrolled), Gallery.of(list(enrolled.values()))
    for name, alteration in HARDER.items():
        outcomes = Counter()
        for shot in visits:
            decision = identify(shot.altered(alteration), gallery)
            if decision.match:
                outcomes["in" if names[decision.match.index] == shot.eye else "WRONG NAME"] += 1
            else:
                outcomes[str(decision.refusal or "no match")] += 1
        print(f"{name}: {dict(outcomes)}", flush=True)


def report_useless(visits: list[Shot], enrolled: dict[str, EnrolledEye]) -> None:
    gallery = Gallery.of(list(enrolled.values()))
    for name, alteration in USELESS.items():
        frames = [shot.altered(alteration) for shot in visits]
        admitted = sum(identify(frame, gallery).match is not None for frame in frames)
        readings = [read_eye(frame) for frame in frames]
        passed = sum(refusal_of(reading) is None for reading in readings)
        pairs = _pairs(readings, visits).strangers
        alike = np.count_nonzero(pairs <= threshold(1))
        print(
            f"{name}: of {len(frames)}, {passed} pass the gate and {admitted} are admitted; "
            f"with no gate, {alike} of {len(pairs)} strangers' pairs match"
        )


def report_large_gallery(visits: list[Shot], enrolled: dict[str, EnrolledEye]) -> None:
    """Whether ranking and screening lose an owner whom a full comparison would admit."""
    eyes, limit = list(enrolled.values()), threshold(LARGE_GALLERY)
    others = crowd(eyes, LARGE_GALLERY - len(eyes))
    gallery = Gallery.from_bytes(Gallery.of(eyes).to_bytes() + others)
    templates = [
        shot.reading.template
        for shot in visits
        if distance(shot.reading.code, enrolled[shot.eye].code) <= limit
    ]
    found = sum(gallery.search(template, limit) is not None for template in templates)
    print(f"among {LARGE_GALLERY:,} eyes: {found} found, of {len(templates)} that match in full")


def _pairs(readings: list[Reading | None], shots: list[Shot]) -> Scores:
    codes = [reading.code if reading else None for reading in readings]
    return Scores.of_all_pairs(all_distances(codes), [shot.eye for shot in shots])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--visits", type=int, default=60, help="for each alteration")
    parser.add_argument("--images", type=int, default=760, help="the most images to read")
    options = parser.parse_args()
    shots = read_shots(options.folder, options.images)
    enrolled, visits = enrol_first(shots)
    some = [visits[n] for n in np.random.default_rng(0).permutation(len(visits))[: options.visits]]
    report_harder(some, enrolled)
    report_useless(some, enrolled)
    report_large_gallery(visits, enrolled)


if __name__ == "__main__":
    main()
