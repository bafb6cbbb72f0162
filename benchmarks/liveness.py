"""Sends live people and fakes through the simulated doorway, one attempt each.

    python -m benchmarks.liveness [--visits 1000] [--kinds owner print ...]

The doorway's clock is simulated, so the seconds hold on any computer that keeps up with 14 frames
a second. Exits 1 if a target is missed.
"""

import argparse
import random
import sys
import time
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
from edge_iris.enrollment.templates import enrol_eye
from edge_iris.parallel import map_in_parallel
from edge_iris.simulation import visitors
from edge_iris.simulation.doorway import CONFIG, Sight, SimulatedCamera, nobody, simulated_doorway
from edge_iris.simulation.eyes import photograph
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.search import Gallery

ENROLLED = 50
TARGET_SECONDS, TARGET_SHARE = 3.0, 0.98

Kind = Callable[[int, int], Sight]
OWNERS: dict[str, Kind] = {
    "owner": visitors.person,
    "blinking": partial(visitors.person, blinky=True),
    "glasses": partial(visitors.person, glasses=True),
}
FAKES: dict[str, Kind] = {
    "stranger": lambda identity, seed: visitors.person(ENROLLED + seed, seed),
    "print": visitors.paper_print,
    "glossy-print": visitors.glossy_print,
    "shaded-print": visitors.shaded_print,
    "rolled-print": visitors.rolled_print,
    "screen": visitors.screen,
    "recording": visitors.recording,
    "swap": lambda identity, seed: visitors.swap(identity, seed, stranger=ENROLLED + seed),
}
KNOWN_TO_PASS: dict[str, Kind] = {"print-over-eye": visitors.print_over_an_eye}
KINDS = OWNERS | FAKES | KNOWN_TO_PASS


@dataclass(frozen=True)
class Result:
    outcome: str
    seconds: float
    processor_seconds: float


def enrol(identity: int):
    readings = [read_eye(photograph(identity, shot)) for shot in range(3)]
    return enrol_eye([reading.template for reading in readings if reading])


def one_visit(gallery: Gallery, kind: str, seed: int) -> Result:
    identity, started = seed % ENROLLED, time.process_time()
    arrival = random.Random(seed).uniform(0.2, 0.8)
    camera = SimulatedCamera(visitors.arriving(arrival, KINDS[kind](identity, seed)), seed)
    doorway = simulated_doorway(camera, seed * len(KINDS) + list(KINDS).index(kind))
    visit = None
    while visit is None and camera.now() < arrival + CONFIG.camera.visit_seconds:
        visit = attend(doorway, gallery, CONFIG, Feedback())
    if visit is None or visit.match is None:
        outcome = visit.reason if visit else "not seen"
    else:
        outcome = "in" if visit.match.index == identity else "in as another"
    return Result(outcome, camera.now() - arrival, time.process_time() - started)


def report(kind: str, results: tuple[Result, ...]) -> bool:
    """Prints one row, and returns whether its target was met."""
    admitted = [result.seconds for result in results if result.outcome == "in"]
    quick = sum(seconds <= TARGET_SECONDS for seconds in admitted)
    others = Counter(result.outcome for result in results if result.outcome != "in")
    median = np.median([result.seconds for result in results])
    why = ", ".join(f"{outcome} {count}" for outcome, count in others.most_common())
    print(f"{kind:15}{len(results):7}{len(admitted):6}{quick:8}{median:9.2f}  {why}", flush=True)
    if "in as another" in others:
        return False
    return (
        quick >= TARGET_SHARE * len(results) if kind in OWNERS else not (kind in FAKES and admitted)
    )


def empty_doorway(gallery: Gallery, seconds: int = 60) -> None:
    lamps = []
    camera = SimulatedCamera(lambda at, lamp: (lamps.append(lamp), nobody(at, lamp))[1])
    doorway = simulated_doorway(camera)
    started = time.process_time()
    while camera.now() < seconds:
        attend(doorway, gallery, CONFIG, Feedback())
    busy = (time.process_time() - started) / camera.now()
    lit = np.mean([lamp is not None for lamp in lamps])
    print(f"\nEmpty doorway: {busy:.1%} of one core, simulation included; lamps on {lit:.0%}.")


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
    by_kind = list(zip(*track(rounds, "Visiting", options.visits, transient=True), strict=True))
    seconds = sum(result.seconds for results in by_kind for result in results)
    busy = sum(result.processor_seconds for results in by_kind for result in results)
    each = 1000 * busy / (seconds * FRAMES_PER_SECOND)
    print(f"{'kind':15}{'visits':>7}{'in':>6}{'in 3 s':>8}{'median s':>9}  why not")
    met = [report(kind, results) for kind, results in zip(options.kinds, by_kind, strict=True)]
    empty_doorway(gallery)
    print(f"During a visit: {each:.1f} ms of one core a frame, simulation included.")
    print("All targets met." if all(met) else "A target was MISSED.")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
