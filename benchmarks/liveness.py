"""Sends live people and fakes through the simulated doorway, one attempt each.

    python -m benchmarks.liveness [--visits 1000] [--kinds owner print ...]

The doorway's clock is simulated, so the seconds hold on any computer that keeps up with 14 frames
a second. In the kind `slow` it also moves on by 15 times the processor time that the door used
here, on frames of 1920x1080. Exits 1 if a target is missed.
"""

import argparse
import random
import sys
import time
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from rich.progress import track
from threadpoolctl import threadpool_limits

from edge_iris.door.hardware.camera import FRAMES_PER_SECOND
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.visit import attend
from edge_iris.images.parallel import map_in_parallel
from edge_iris.simulation import fakes
from edge_iris.simulation.doorway import (
    CONFIG,
    Sight,
    SimulatedCamera,
    Surroundings,
    nobody,
    simulated_doorway,
)
from edge_iris.simulation.eyes import photograph
from edge_iris.simulation.scene import FAINT
from edge_iris.simulation.visitors import arriving, person
from edge_iris.vision.encoding.fusion import fuse
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.search import Gallery
from edge_iris.vision.tracking.attempt import recogniser

ENROLLED = 50
TARGET_SECONDS, TARGET_SHARE, TARGET_MEDIAN = 3.0, 0.98, 2.0
SLOW_SECONDS, SLOWDOWN = 5.0, 15


@dataclass(frozen=True)
class Kind:
    sight: Callable[[int, int], Sight]
    daylight: float = Surroundings().daylight
    slow: bool = False
    waived: bool = False


OWNERS = {
    "owner": Kind(person),
    "blinking": Kind(partial(person, blinky=True)),
    "glasses": Kind(partial(person, glasses=True)),
    "old": Kind(partial(person, age=80)),
    "bright": Kind(person, daylight=1.5),
    "old-bright": Kind(partial(person, age=80), daylight=1.5),
    "faint": Kind(partial(person, look=FAINT)),
    "waived": Kind(partial(person, has_reflex=False), waived=True),
    "slow": Kind(person, slow=True),
}
FAKES = {
    "stranger": Kind(lambda identity, seed: person(ENROLLED + seed, seed)),
    "print": Kind(fakes.paper_print),
    "glossy-print": Kind(fakes.glossy_print),
    "shaded-print": Kind(fakes.shaded_print),
    "rolled-print": Kind(fakes.rolled_print),
    "screen": Kind(fakes.screen),
    "recording": Kind(fakes.recording),
    "swap": Kind(lambda identity, seed: fakes.swap(identity, seed, stranger=ENROLLED + seed)),
    "spliced-swap": Kind(
        lambda identity, seed: fakes.swap(identity, seed, stranger=ENROLLED + seed, spliced=True)
    ),
    "print-over-eye": Kind(fakes.print_over_an_eye),
    "wide-hole": Kind(partial(fakes.print_over_an_eye, hole="wide")),
    "half-print": Kind(partial(fakes.print_over_an_eye, hole="half")),
    "print-in-lens": Kind(fakes.print_under_a_lens),
    "reflex-film": Kind(fakes.recorded_reflex),
}
KNOWN_TO_PASS = {"moving-paper": Kind(partial(fakes.recorded_reflex, glowing=False))}
KINDS = OWNERS | FAKES | KNOWN_TO_PASS


@dataclass(frozen=True)
class Result:
    outcome: str
    seconds: float
    processor_seconds: float


def enrol(identity: int):
    readings = [read_eye(photograph(identity, shot)) for shot in range(3)]
    return fuse([reading.template for reading in readings if reading])


def visit_of(
    gallery: Gallery, index: int, sight: Sight, seed: int, *, waived: bool = False, **camera_options
) -> Result:
    """One attempt by someone who steps into an empty doorway, claiming to be the eye at `index`."""
    started, arrival = time.process_time(), random.Random(seed).uniform(0.2, 0.8)
    camera = SimulatedCamera(arriving(arrival, sight), seed, **camera_options)
    doorway, recognise = simulated_doorway(camera, seed), recogniser(gallery)
    visit = None
    while visit is None and camera.now() < arrival + CONFIG.camera.visit_seconds:
        visit = attend(doorway, recognise, CONFIG, Feedback(), waived=lambda match: waived)
    if visit and visit.admitted:
        outcome = "in" if visit.admitted.index == index else "in as another"
    elif visit and visit.liveness:
        outcome = visit.liveness.name.lower().replace("_", " ")
    else:
        outcome = str(visit.reason) if visit else "not seen"
    return Result(outcome, camera.now() - arrival, time.process_time() - started)


def one_visit(gallery: Gallery, name: str, seed: int) -> Result:
    kind, identity = KINDS[name], seed % ENROLLED
    slow = {"slowdown": SLOWDOWN, "size": (1920, 1080)} if kind.slow else {}
    return visit_of(
        gallery,
        identity,
        kind.sight(identity, seed),
        zlib.crc32(f"{name} {seed}".encode()),
        waived=kind.waived,
        surroundings=Surroundings(kind.daylight),
        **slow,
    )


def print_heading() -> None:
    print(f"{'kind':15}{'visits':>7}{'in':>6}{'in 3 s':>8}{'median s':>9}  why not")


def print_row(name: str, results: tuple[Result, ...]) -> None:
    others = Counter(result.outcome for result in results if result.outcome != "in")
    why = ", ".join(f"{outcome} {count}" for outcome, count in others.most_common())
    counts = f"{len(results):7}{admitted(results):6}{admitted(results, TARGET_SECONDS):8}"
    print(f"{name:15}{counts}{median_seconds(results):9.2f}  {why}", flush=True)


def admitted(results: tuple[Result, ...], within: float = np.inf) -> int:
    return sum(result.outcome == "in" and result.seconds <= within for result in results)


def median_seconds(results: tuple[Result, ...]) -> float:
    return float(np.median([result.seconds for result in results]))


def meets_target(name: str, results: tuple[Result, ...]) -> bool:
    if any(result.outcome == "in as another" for result in results):
        return False
    if name not in OWNERS:
        return name in KNOWN_TO_PASS or not admitted(results)
    quick = admitted(results, SLOW_SECONDS if KINDS[name].slow else TARGET_SECONDS)
    usual = name != "owner" or median_seconds(results) <= TARGET_MEDIAN
    return usual and quick >= TARGET_SHARE * len(results)


def empty_doorway(gallery: Gallery, seconds: int = 60) -> None:
    lamps = []
    camera = SimulatedCamera(lambda at, now: (lamps.append(now.lamp), nobody(at, now))[1])
    doorway = simulated_doorway(camera)
    started = time.process_time()
    while camera.now() < seconds:
        attend(doorway, recogniser(gallery), CONFIG, Feedback())
    busy = (time.process_time() - started) / camera.now()
    lit = np.mean([lamp is not None for lamp in lamps])
    print(f"Empty doorway: {busy:.1%} of one core, simulation included; lamps on {lit:.0%}.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--visits", type=int, default=1000, help="of each kind")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    options = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    gallery = Gallery.of([enrol(identity) for identity in range(ENROLLED)])
    # All kinds of one seed go together, since they share their rendered pictures.
    rounds = map_in_parallel(
        lambda seed: [one_visit(gallery, kind, seed) for kind in options.kinds],
        range(options.visits),
        few=2,
    )
    by_kind = zip(*track(rounds, "Visiting", options.visits, transient=True), strict=True)
    results = dict(zip(options.kinds, by_kind, strict=True))
    print_heading()
    for name in results:
        print_row(name, results[name])
    print()
    if "slow" in results:
        quick = admitted(results["slow"], SLOW_SECONDS)
        print(f"{SLOWDOWN} times slower: {quick} of {options.visits} in {SLOW_SECONDS:g} s.")
    empty_doorway(gallery)
    if paced := [result for name in results if name != "slow" for result in results[name]]:
        frames = sum(result.seconds for result in paced) * FRAMES_PER_SECOND
        each = 1000 * sum(result.processor_seconds for result in paced) / frames
        print(f"During a visit: {each:.1f} ms of one core a frame, simulation included.")
    missed = [name for name in results if not meets_target(name, results[name])]
    print(f"A target was MISSED: {', '.join(missed)}." if missed else "All targets met.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
