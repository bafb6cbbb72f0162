"""Sends photographs of real eyes through the whole visit, in the simulated doorway.

    python -m benchmarks.real_visits SET [--people N] [--visits 3] [--walk-up] [--others]

Each photograph is scaled to the door's size, and given an eyeball's shading, the lamps' glints and
a pupil that answers the white LED. So the texture, lids and lashes are real, and all that moves is
simulated. Only one eye is in view. Every second person is enrolled by the door's own capture, from
their first three photographs. Later photographs visit, at a Pi 5's speed. Exits 1 if under 98% of
owners get in, or any stranger does.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.liveness import (
    PI5,
    TARGET_SHARE,
    Result,
    Site,
    admitted,
    captured,
    print_heading,
    print_row,
    visit_of,
)
from edge_iris.images.formats import IMAGE_SUFFIXES
from edge_iris.images.parallel import map_in_parallel
from edge_iris.images.pictures import read_image
from edge_iris.simulation.doorway import Conditions, Sight, nobody
from edge_iris.simulation.face import PhotographedFace
from edge_iris.simulation.head import HALF_EYE_SPACING_CM, LEFT, Head
from edge_iris.simulation.visitors import Traits, at_distance, dilation_of
from edge_iris.vision.channel import to_grey
from edge_iris.vision.pipeline import read_eye

ENROLLED_PHOTOGRAPHS = 3
_SECONDS_EACH = 1.0


def brought_to_life(path: Path, head: Head) -> Sight:
    """A photograph in which no eye is found shows nobody, and counts as an owner shut out."""
    grey = to_grey(read_image(path))
    if (reading := read_eye(grey)) is None:
        return nobody
    face = PhotographedFace(grey, reading, head.seed, head.eye_place(LEFT))

    def light_of(seconds: float, now: Conditions):
        lit, unlit = (
            dilation_of(head.seed, Traits(), head.place, seconds, conditions)
            for conditions in (now, replace(now, white=()))
        )
        return face.live(now, reading.quality.dilation * lit / unlit)

    return head.showing([(face, light_of)])


def enrol(paths: list[Path], seed: int):
    sights = [brought_to_life(path, at_distance(15, seed)) for path in paths]

    def in_turn(seconds, *rest):
        return sights[int(seconds / _SECONDS_EACH) % len(sights)](seconds, *rest)

    return captured(in_turn, seed, sides=["left"])


def photographs_of(person: Path) -> list[Path]:
    """Those of the eye that has most."""
    eyes = [
        sorted(path for path in side.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES)
        for side in sorted(person.iterdir())
    ]
    return max(eyes, key=len)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("set", type=Path, help="a folder of PERSON/left/* and PERSON/right/*")
    parser.add_argument("--people", type=int, help="at most, spread over the set; or else all")
    parser.add_argument("--visits", type=int, default=3, help="of each owner, at most")
    parser.add_argument("--walk-up", action="store_true", help="visitors stop anywhere")
    parser.add_argument("--others", action="store_true", help="enrols the second, fourth, ...")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    folders = sorted(path for path in options.set.iterdir() if path.is_dir())
    folders = folders[:: max(1, len(folders) // (options.people or len(folders)))][: options.people]
    people = list(map(photographs_of, folders))
    owners = range(int(options.others), len(people), 2)
    eyes = map_in_parallel(lambda n: enrol(people[n][:ENROLLED_PHOTOGRAPHS], n), owners, few=2)
    site = Site(dict(zip(owners, eyes, strict=True)))

    def visit(which: tuple[int, Path]) -> Result:
        number, path = which
        seed = 100 * number + people[number].index(path)
        head = Head.anywhere(seed) if options.walk_up else Head(seed)
        if options.walk_up:  # The one eye that is shown must be the one that is in view.
            x, y, z = head.place
            head = Head(seed, (x - HALF_EYE_SPACING_CM, y, z))
        return visit_of(site, number, brought_to_life(path, head), seed, slowdown=PI5)

    def spread(paths: list[Path]) -> list[Path]:
        return paths[:: max(1, len(paths) // options.visits)][: options.visits]

    known = [(n, path) for n in owners for path in spread(people[n][ENROLLED_PHOTOGRAPHS:])]
    unknown = [(n, people[n][0]) for n in range(len(people)) if n not in owners]
    by_owners, by_strangers = (tuple(map_in_parallel(visit, v, few=2)) for v in (known, unknown))
    print(f"{len(site.people)} of {len(owners)} people were enrolled.")
    for (_, path), result in zip(known, by_owners, strict=True):
        if result.outcome != "in":
            print(f"{path.relative_to(options.set)}: {result.outcome}")
    print_heading()
    print_row("owners", by_owners)
    print_row("strangers", by_strangers)
    wrongly = [each for each in by_owners + by_strangers if each.outcome == "in as another"]
    met = admitted(by_owners) >= TARGET_SHARE * len(by_owners) and not wrongly
    print("All targets met." if met else "A target was MISSED.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
