"""Owners missed and strangers admitted on folders of real eyes, as taken or altered.

    python -m benchmarks.accuracy FOLDER... [--altered GROUP...] [--images N]

Pairs: every two images are compared at the threshold of `match`, whatever the quality gate said.
The strangers' pairs that pass at three modelled rates are set beside the model's prediction.

The door: every second person is enrolled from each eye's first 3 images, or 2 if it has no more
than 3. Every other image is one visit, and a refused image counts as a miss. A site of one is the
same with one person enrolled, so that no other eye of the site can tighten the threshold.

An alteration is made to every image, enrolment's too. It is a composite, not a photograph.
"""

import argparse
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks.alterations import DEGRADED, LENSES, SURROUNDINGS, Alteration
from edge_iris.images.parallel import map_in_parallel
from edge_iris.images.pictures import read_image
from edge_iris.research.folder import Sample, read_folder
from edge_iris.research.pairs import all_distances
from edge_iris.research.rates import Scores
from edge_iris.vision.channel import to_grey
from edge_iris.vision.encoding.fusion import fuse
from edge_iris.vision.encoding.template import EnrolledEye, Template
from edge_iris.vision.eye import Boundary
from edge_iris.vision.matching.same_eye import odd_ones_out
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.search import Gallery
from edge_iris.vision.threshold import distance_at, threshold

GROUPS = {"degraded": DEGRADED, "surroundings": SURROUNDINGS, "lenses": LENSES}
LARGE_SITE_EYES = 20_000
_SITES_OF_ONE = 12


@dataclass(frozen=True)
class Shot:
    sample: Sample
    iris: Boundary | None = None
    template: Template | None = None
    accepted: bool = False


def read(alteration: Alteration | None, numbered: tuple[int, Shot]) -> Shot:
    number, shot = numbered
    image = read_image(shot.sample.path)
    if alteration and shot.iris:
        image = alteration(to_grey(image), shot.iris, np.random.default_rng(number))
    if (reading := read_eye(image)) is None:
        return Shot(shot.sample)
    return Shot(shot.sample, reading.eye.iris, reading.template, reading.refusal is None)


def report_pairs(shots: list[Shot]) -> None:
    eyes = np.array([shot.sample.eye for shot in shots])
    table = all_distances([shot.template and shot.template.code for shot in shots])
    scores = Scores.of_all_pairs(table, eyes)
    strangers = scores.strangers
    by_eye = (table[np.ix_(eyes == eye, eyes == eye)] for eye in np.unique(eyes))
    owners = [own[np.triu_indices(len(own), 1)] for own in by_eye if len(own) > 1]
    worst = max(np.mean(~(own <= threshold(1))) for own in owners)
    missed_at = scores.missed_at(1e-4)
    print(
        f"  owners' pairs missed: {_share(scores.owners > threshold(1))}; worst eye {worst:.0%}; "
        f"at a false match rate of 1e-4 {'unknown' if missed_at is None else f'{missed_at:.2%}'}"
    )
    print(f"  strangers' pairs that match: {_share(strangers <= threshold(1))}")
    counts = (
        f"{np.count_nonzero(strangers <= distance_at(rate))} ({rate * len(strangers):.1f})"
        for rate in (1e-3, 1e-4, 1e-5)
    )
    print(f"  passing at 1e-3, 1e-4 and 1e-5 (predicted): {', '.join(counts)}")


def enrolled(shots: list[Shot]) -> tuple[dict[str, EnrolledEye], list[Shot]]:
    """The eyes that could be enrolled from their first shots, and the shots that are left."""
    eyes, visits = {}, []
    for eye, group in groupby(shots, lambda shot: shot.sample.eye):
        own = list(group)
        first = 3 if len(own) > 3 else 2
        visits += own[first:]
        if templates := [shot.template for shot in own[:first] if shot.accepted]:
            odd = odd_ones_out([template.code for template in templates])
            eyes[eye] = fuse([each for n, each in enumerate(templates) if n not in odd])
    return eyes, visits


def admitted_as(shots: list[Shot], gallery: Gallery, limit: float) -> list[int | None]:
    matches = (gallery.search(shot.template, limit) if shot.accepted else None for shot in shots)
    return [match and match.index for match in matches]


def report_door(shots: list[Shot]) -> None:
    owners = sorted({shot.sample.person for shot in shots})[::2]
    eyes, visits = enrolled([shot for shot in shots if shot.sample.person in owners])
    strangers = [shot for shot in shots if shot.sample.person not in owners]
    names, gallery = list(eyes), Gallery.of(list(eyes.values()))
    found = admitted_as(visits, gallery, threshold(len(gallery)))
    strictly = admitted_as(visits, gallery, threshold(LARGE_SITE_EYES))
    own = [names.index(shot.sample.eye) if shot.sample.eye in eyes else -1 for shot in visits]
    wrong = sum(index not in (None, right) for index, right in zip(found, own, strict=True))
    front = max(1, round(0.02 * len(gallery)))
    ranked = sum(
        shot.accepted and right in gallery.rank(shot.template)[:front]
        for shot, right in zip(visits, own, strict=True)
    )
    let_in = admitted_as(strangers, gallery, threshold(len(gallery)))
    print(
        f"  door: owners in {_share(np.equal(found, own))}, and {np.equal(strictly, own).sum()} at "
        f"the threshold for {LARGE_SITE_EYES:,} eyes; {wrong} as another eye; {ranked} in the "
        f"ranking's first 2%; strangers in {_share(np.not_equal(let_in, None))}"
    )


def report_sites_of_one(shots: list[Shot]) -> None:
    owners_in, strangers_in = [], []
    people = sorted({shot.sample.person for shot in shots})
    for person in people[:: max(1, len(people) // _SITES_OF_ONE)]:
        eyes, visits = enrolled([shot for shot in shots if shot.sample.person == person])
        gallery = Gallery.of(list(eyes.values()))
        strangers = [shot for shot in shots if shot.sample.person != person]
        owners_in += admitted_as(visits, gallery, threshold(len(gallery)))
        strangers_in += admitted_as(strangers, gallery, threshold(len(gallery)))
    print(
        f"  sites of one: owners in {_share(np.not_equal(owners_in, None))}; "
        f"strangers in {_share(np.not_equal(strangers_in, None))}"
    )


def _share(flags: np.ndarray) -> str:
    return f"{flags.sum():,} of {flags.size:,} ({flags.sum() / max(flags.size, 1):.2%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--altered", choices=GROUPS, nargs="+", default=[])
    parser.add_argument("--images", type=int, help="the most to read of each folder")
    options = parser.parse_args()
    alterations = {name: each for group in options.altered for name, each in GROUPS[group].items()}
    for folder in options.folders:
        unread = [Shot(sample) for sample in read_folder(folder).samples[: options.images]]
        taken = list(map_in_parallel(partial(read, None), enumerate(unread)))
        for name, alteration in (alterations or {"as taken": None}).items():
            print(f"{folder.name}, {name}", flush=True)
            shots = taken
            if alteration:
                shots = [read(alteration, numbered) for numbered in enumerate(taken)]
            report_pairs(shots)
            if name not in DEGRADED:
                report_door(shots)
            if name in LENSES:
                report_sites_of_one(shots)


if __name__ == "__main__":
    main()
