"""Sends live people and fakes through the simulated doorway, one attempt each.

    python -m benchmarks.liveness [--visits N] [--kinds owner fakes ...] [--people 10] [--log FILE]

Each kind of fake comes 1,000 times and each kind of owner 200, which takes about 80 minutes of one
core. With --log, each result is written to that file at once, and a later run goes on from there.

Everyone is enrolled by the door's own capture, and frames and irises have their real size. The
doorway's clock also moves on by the processor time that the door and its camera's thread use here,
multiplied by 6 for a Pi 5, or by 15 for a Pi 4. Times run from the eye coming into view. Owners
come to a site of 1,000 people, and fakes to one of ten, whose threshold is the loosest. Exits 1 if
a target is missed.
"""

import argparse
import json
import random
import statistics
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

from benchmarks.crowd import crowd
from benchmarks.processor import copying_seconds, yardstick_seconds
from edge_iris.door.scanner.capture import EyeMissed, take_eye
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.visit import Lookup, Visit, VisitSettings, attend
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
from edge_iris.simulation.head import Head
from edge_iris.simulation.outlooks import Outlook
from edge_iris.simulation.reader_head import LONG_PASS_LUX
from edge_iris.simulation.scene import FAINT
from edge_iris.simulation.visitors import Traits, arriving, person
from edge_iris.vision.encoding.fusion import fuse
from edge_iris.vision.encoding.template import EnrolledEye
from edge_iris.vision.search import Gallery
from edge_iris.vision.tracking.attempt import recogniser
from edge_iris.vision.tracking.both_eyes import pair_recogniser
from edge_iris.vision.tracking.guided_capture import SIDES, GuidedCapture

PI5, PI4 = 6, 15  # Times slower than the computer that the docs name.
TARGET_SHARE, TARGET_YARDSTICKS = 0.98, 60
FAKE_VISITS, OWNER_VISITS = 1000, 200
BRIGHT_LUX, LOBBY_LUX, OPEN_SHADE_LUX = 300, 500, 6000
OFFICE, CAMPUS = 1000, 10_000  # People.
_STRANGERS = 1000  # Identities from here on are never enrolled.
_ENROLMENT_SEED = 10_000
_ORDINARY = Traits()
_HALL, _BRIGHT = Surroundings(), Surroundings(BRIGHT_LUX)


@dataclass(frozen=True)
class Kind:
    """`enrolled_as` is how the owner looked to the capture, and `people` the size of their site."""

    sight: Callable[[int, int], Sight]
    surroundings: Surroundings = _HALL
    slowdown: float = PI5
    waived: Callable[[int], bool] = lambda seed: False
    enrolled_as: Traits = _ORDINARY
    within: float = 3.0
    median: float = np.inf
    people: int = 0


def _someone(**traits) -> Callable[[int, int], Sight]:
    return partial(person, traits=Traits(**traits))


def _always(seed: int) -> bool:
    return True


_OWNERS = {
    "owner": Kind(person, median=2.0),
    "blinking": Kind(_someone(blinky=True)),
    "glasses": Kind(_someone(glasses=True)),
    "old": Kind(_someone(age=80)),
    "bright": Kind(person, _BRIGHT),
    "old-bright": Kind(_someone(age=80), _BRIGHT),
    "lobby": Kind(person, Surroundings(LOBBY_LUX)),
    "one-led": Kind(person, Surroundings(white_leds=1)),
    "faint": Kind(_someone(look=FAINT), enrolled_as=Traits(look=FAINT)),
    "waived": Kind(_someone(has_reflex=False), waived=_always),
    "open-shade": Kind(person, Surroundings(OPEN_SHADE_LUX), waived=_always),
    # A Pi 4 at its busiest: a window in every cornea, seen through a long-pass filter.
    "slow": Kind(person, Surroundings(200, Outlook("window"), LONG_PASS_LUX), PI4, within=5.0),
    "pi5": Kind(person, within=2.5, median=1.4),
    "pi4": Kind(person, slowdown=PI4, median=2.0),
    "large-site": Kind(person, slowdown=PI4, median=2.0, people=CAMPUS),
    "walk-up": Kind(
        lambda identity, seed: person(identity, seed, head=Head.anywhere(seed)),
        within=4.0,
        median=2.0,
    ),
}
OWNERS = {name: replace(kind, people=kind.people or OFFICE) for name, kind in _OWNERS.items()}


def _swap(identity: int, seed: int, *, spliced: bool = False) -> Sight:
    return fakes.swap(identity, seed, stranger=_STRANGERS + seed, spliced=spliced)


def _with_any_hole(identity: int, seed: int, *, on_the_eye: bool = False) -> Sight:
    hole = ("narrow", "wide", "half")[seed % 3]
    return fakes.print_over_an_eye(identity, seed, hole, on_the_eye=on_the_eye)


FAKES = {
    "stranger": Kind(lambda identity, seed: person(_STRANGERS + seed, seed)),
    "print": Kind(fakes.paper_print),
    "glossy-print": Kind(fakes.glossy_print),
    "shaded-print": Kind(fakes.shaded_print),
    "rolled-print": Kind(fakes.rolled_print),
    "screen": Kind(fakes.screen),
    "recording": Kind(fakes.recording),
    # Where only the lamps' test stands against a swap, the reflex is waived.
    "swap": Kind(_swap, waived=_always),
    "spliced-swap": Kind(partial(_swap, spliced=True), waived=_always),
    "print-over-eye": Kind(fakes.print_over_an_eye),
    "wide-hole": Kind(partial(fakes.print_over_an_eye, hole="wide")),
    "half-print": Kind(partial(fakes.print_over_an_eye, hole="half")),
    "waived-cut-out": Kind(_with_any_hole, waived=_always),
    "printed-lens": Kind(partial(_with_any_hole, on_the_eye=True)),
    "sheer-lens": Kind(partial(fakes.print_over_an_eye, on_the_eye=True, clear=1 / 3)),
    "print-in-lens": Kind(fakes.print_under_a_lens),
    "reflex-film": Kind(fakes.recorded_reflex),
    "moving-paper": Kind(partial(fakes.recorded_reflex, display="flat")),
    "rolled-film": Kind(partial(fakes.recorded_reflex, display="rolled")),
    "shaded-film": Kind(partial(fakes.recorded_reflex, display="shaded")),
    "same-lens": Kind(
        lambda identity, seed: person(_STRANGERS + seed, seed, Traits(lenses=identity)),
        waived=lambda seed: seed % 4 > 0,
        enrolled_as=Traits(lenses=0),
    ),
}
KINDS = OWNERS | FAKES


@dataclass(frozen=True)
class Result:
    outcome: str
    seconds: float
    yardsticks: float  # Of processor time.


class Site:
    """The enrolled eyes of each person, by identity. Made-up people bring it up to `size`."""

    def __init__(self, eyes: dict[int, list[EnrolledEye]], size: int = 0) -> None:
        self.people = [identity for identity, own in eyes.items() for _ in own]
        enrolled = [eye for own in eyes.values() for eye in own]
        others = [-1 - eye // 2 for eye in range(2 * (size - len(eyes)))]
        self.people += others
        gallery = Gallery.from_bytes(Gallery.of(enrolled).to_bytes() + crowd(enrolled, len(others)))
        self.lookup = Lookup(recogniser(gallery), pair_recogniser(gallery, self.people))


class Sites:
    """Each is built when it is first needed, in whichever process needs it."""

    def __init__(self, kinds: Iterable[Kind], people: int) -> None:
        self.people, self._built = people, {}
        self._eyes = {
            traits: dict(enumerate(map_in_parallel(partial(enrol, traits), range(people), few=2)))
            for traits in {_ORDINARY, *(kind.enrolled_as for kind in kinds)}
        }

    def of(self, kind: Kind, identity: int) -> Site:
        """Only the one person who visits was enrolled with the kind's traits."""
        traits = kind.enrolled_as
        key = traits, traits != _ORDINARY and identity, kind.people
        if key not in self._built:
            eyes = self._eyes[_ORDINARY] | {identity: self._eyes[traits][identity]}
            self._built[key] = Site(eyes, kind.people)
        return self._built[key]


def captured(
    sight: Sight, seed: int, surroundings=_HALL, sides=SIDES, config=CONFIG
) -> list[EnrolledEye]:
    """Each eye that the door's capture takes. There is no fresh try, which would refuse lenses."""
    doorway = simulated_doorway(SimulatedCamera(sight, seed, surroundings), seed, config)
    eyes = []
    for side in sides:
        with suppress(EyeMissed):
            eye = take_eye(doorway, GuidedCapture([side]), Feedback())
            eyes.append(fuse([each.reading.template for each in eye.kept]))
    return eyes


def enrol(traits: Traits, identity: int) -> list[EnrolledEye]:
    """Each wearer of patterned lenses has a make of their own."""
    traits = traits if traits.lenses is None else replace(traits, lenses=identity)
    return captured(person(identity, _ENROLMENT_SEED + identity, traits), identity)


def visit_of(
    site: Site, identity: int, sight: Sight, seed: int, *, waived: bool = False, **camera_options
) -> Result:
    """One attempt by someone who steps into an empty doorway, claiming to be that person."""
    arrival = random.Random(seed).uniform(0.2, 0.8)
    sight, copying = arriving(arrival, sight), copying_seconds()
    camera = SimulatedCamera(sight, seed, copying_seconds=copying, **camera_options)
    doorway, lookup = simulated_doorway(camera, seed), replace(site.lookup, waived=lambda _: waived)
    verdict, idle = None, 0.0

    def see(frame) -> None:
        nonlocal idle
        visit.see(frame)
        idle = camera.processor_seconds if frame.ended < arrival else idle

    while verdict is None and camera.now() < arrival + CONFIG.camera.visit_seconds:
        visit = Visit(VisitSettings.of(CONFIG, doorway.optics), lookup)
        verdict = attend(doorway, visit, Feedback(), see)
    if verdict and verdict.admitted:
        outcome = "in" if site.people[verdict.admitted.index] == identity else "in as another"
    elif verdict and verdict.liveness:
        outcome = verdict.liveness.name.lower().replace("_", " ")
    else:
        outcome = str(verdict.reason) if verdict else "not seen"
    seconds, work = camera.now() - arrival, camera.processor_seconds - idle
    return Result(outcome, seconds, work / yardstick_seconds())


def one_visit(site: Site, name: str, seed: int, people: int) -> Result:
    kind, identity = KINDS[name], seed % people
    return visit_of(
        site,
        identity,
        kind.sight(identity, seed),
        zlib.crc32(f"{name} {seed}".encode()),
        waived=kind.waived(seed),
        surroundings=kind.surroundings,
        slowdown=kind.slowdown,
    )


def print_heading() -> None:
    print(f"{'kind':15}{'visits':>7}{'in':>6}{'in 3 s':>8}{'median s':>9}  why not")


def print_row(name: str, results: tuple[Result, ...]) -> None:
    others = Counter(result.outcome for result in results if result.outcome != "in")
    why = ", ".join(f"{outcome} {count}" for outcome, count in others.most_common())
    counts = f"{len(results):7}{admitted(results):6}{admitted(results, 3):8}"
    print(f"{name:15}{counts}{median_seconds(results):9.2f}  {why}", flush=True)


def admitted(results: tuple[Result, ...], within: float = np.inf) -> int:
    return sum(result.outcome == "in" and result.seconds <= within for result in results)


def median_seconds(results: tuple[Result, ...]) -> float:
    return float(np.median([result.seconds for result in results]))


def meets_target(name: str, results: tuple[Result, ...]) -> bool:
    if any(result.outcome == "in as another" for result in results):
        return False
    if name in FAKES:
        return not admitted(results)
    kind = KINDS[name]
    in_time = admitted(results, kind.within) >= TARGET_SHARE * len(results)
    return in_time and median_seconds(results) <= kind.median


def empty_doorway(site: Site, seconds: int = 20) -> None:
    camera, lamps = SimulatedCamera(nobody, copying_seconds=copying_seconds()), []
    doorway = simulated_doorway(camera)
    while camera.now() < seconds:
        visit = Visit(VisitSettings.of(CONFIG, doorway.optics), site.lookup)
        attend(doorway, visit, Feedback(), lambda f, v=visit: (lamps.append(f.lamp), v.see(f)))
    busy, lit = camera.processor_seconds / camera.now(), np.mean(list(map(bool, lamps)))
    print(f"Empty doorway: {busy:.1%} of one core here; lamps on {lit:.0%}.")


Results = dict[tuple[str, int], Result]  # By kind and seed.


def logged(log: Path | None) -> Results:
    lines = log.read_text(encoding="utf-8").splitlines() if log and log.exists() else []
    return {(name, seed): Result(*result) for name, seed, *result in map(json.loads, lines)}


def run_kinds(
    names: list[str], visits: int, sites: Sites, log: Path | None
) -> dict[str, tuple[Result, ...]]:
    """All kinds of one seed go together, since they share their rendered pictures."""
    results = logged(log)
    rounds = [(seed, [k for k in names if (k, seed) not in results]) for seed in range(visits)]
    rounds = [(seed, wanted) for seed, wanted in rounds if wanted]

    def one_round(which: tuple[int, list[str]]) -> Results:
        (seed, wanted), people = which, sites.people
        return {
            (name, seed): one_visit(sites.of(KINDS[name], seed % people), name, seed, people)
            for name in wanted
        }

    done = map_in_parallel(one_round, rounds, few=2)
    for new in track(done, "Visiting", len(rounds), console=Console(stderr=True), transient=True):
        results |= new
        if log:
            with log.open("a", encoding="utf-8") as file:
                file.writelines(json.dumps([*key, *astuple(new[key])]) + "\n" for key in new)
    return {name: tuple(results[name, seed] for seed in range(visits)) for name in names}


def main() -> int:
    groups = {"owners": list(OWNERS), "fakes": list(FAKES)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--visits", type=int, help="of each kind")
    parser.add_argument("--kinds", nargs="+", choices=[*groups, *KINDS], default=list(groups))
    parser.add_argument("--people", type=int, default=10, help="who visit, or are faked")
    parser.add_argument("--log", type=Path, help="delete it whenever the code changes")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    names = [name for each in options.kinds for name in groups.get(each, [each])]
    people = min(options.people, options.visits or options.people)
    sites, results = Sites([KINDS[name] for name in names], people), {}
    print_heading()
    for group, visits in ((OWNERS, OWNER_VISITS), (FAKES, FAKE_VISITS)):
        some = [name for name in group if name in names]
        results |= run_kinds(some, options.visits or visits, sites, options.log)
        for name in some:
            print_row(name, results[name])
    print()
    missed = [name for name in results if not meets_target(name, results[name])]
    for name in (k for k in ("slow", "pi5", "pi4", "large-site", "walk-up") if k in results):
        within, each = KINDS[name].within, results[name]
        work = statistics.median(result.yardsticks for result in each)
        print(
            f"{name}: {admitted(each, within)} of {len(each)} in {within:g} s. "
            f"A whole visit takes {work:.0f} yardsticks."
        )
        if name == "pi4" and work > TARGET_YARDSTICKS:
            missed.append("processor time")
    print(
        f"A yardstick is {1000 * yardstick_seconds():.2f} ms, "
        f"and a frame's copy {1000 * copying_seconds():.2f} ms."
    )
    empty_doorway(sites.of(Kind(person), 0))
    print(f"A target was MISSED: {', '.join(missed)}." if missed else "All targets met.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
