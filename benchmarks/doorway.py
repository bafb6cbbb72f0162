"""Reflections, distance and daylight in the simulated doorway, at a Pi 5's speed.

    python -m benchmarks.doorway reflections [--doors 5] [--visits 40]
    python -m benchmarks.doorway distance [--visits 20]
    python -m benchmarks.doorway daylight [--visits 20]

In `reflections`, the door has a long-pass filter, and every second person has a faint iris, which a
mirrored scene drowns most easily. Exits 1 if a target is missed.
"""

import argparse
import sys
from collections import Counter

import cv2
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from benchmarks.liveness import PI5, TARGET_SHARE, Site, captured, enrol, visit_of
from edge_iris.door.config import Config, LightsConfig
from edge_iris.door.cues import Cue
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.visit import (
    NOT_LIVE,
    NOT_RECOGNISED,
    Lookup,
    Visit,
    VisitSettings,
    attend,
)
from edge_iris.images.parallel import map_in_parallel
from edge_iris.simulation.doorway import (
    CONFIG,
    Sight,
    SimulatedCamera,
    Surroundings,
    simulated_doorway,
)
from edge_iris.simulation.outlooks import Outlook
from edge_iris.simulation.reader_head import BAND_PASS_LUX, LONG_PASS_LUX, WORKING_CM
from edge_iris.simulation.scene import FAINT
from edge_iris.simulation.visitors import Traits, at_distance, one_eye, person
from edge_iris.vision.search import Gallery
from edge_iris.vision.tracking.attempt import recogniser

PEOPLE = 10
SCENE_LUX = 200
SCENES = {"window": 1.5, "blinds": 2.0}  # Strengths.
DISTANCES_CM = (7, 10, 12, 15, 22, 25, 30, 35, 40)
# The surroundings, and the visitor's age. Without an age, the reflex is not tested.
DAYLIGHTS = (
    *((Surroundings(lux), 35) for lux in (10, 500, 700, 1000)),
    (Surroundings(500), 80),
    *((Surroundings(lux, white_leds=1), 35) for lux in (200, 300, 500)),
    *((Surroundings(lux, white_leds=1), 80) for lux in (100, 300)),
    *((Surroundings(lux), None) for lux in (10_000, 20_000)),
    *((Surroundings(lux, None, LONG_PASS_LUX), None) for lux in (1000, 3000, 6000)),
)
_NO_UNLIT_FRAMES = replace(CONFIG, lights=LightsConfig())


def someone(identity: int, seed: int) -> Sight:
    return one_eye(identity, seed, Traits(look=FAINT if identity % 2 else None))


def strangers_probes(place: Surroundings, seed: int, config: Config) -> list:
    """A stranger is live, so gets in wherever one of these is recognised."""
    probes = []
    doorway = simulated_doorway(
        SimulatedCamera(someone(1000 + seed, seed), seed, place), seed, config
    )
    visit = Visit(VisitSettings.of(config, doorway.optics), Lookup(probes.append))
    attend(doorway, visit, Feedback())
    return probes


def one_door(kind: str, door: int, visits: int) -> Counter:
    place = Surroundings(SCENE_LUX, Outlook(kind, door, SCENES[kind]), LONG_PASS_LUX)
    seeds, configs = (
        range(door * visits, (door + 1) * visits),
        {True: CONFIG, False: _NO_UNLIT_FRAMES},
    )
    eyes = {
        cleared: {
            n: captured(someone(n, 10_000 + n), n, place, ["left"], config) for n in range(PEOPLE)
        }
        for cleared, config in configs.items()
    }
    probes = {
        cleared: [strangers_probes(place, seed, config) for seed in seeds]
        for cleared, config in configs.items()
    }
    counts, site = Counter(), Site(eyes[True])
    for seed in seeds:
        sight = someone(seed % PEOPLE, seed)
        result = visit_of(site, seed % PEOPLE, sight, seed, surroundings=place, slowdown=PI5)
        counts["owners"] += result.outcome == "in"
    for enrolled, visiting in ((True, True), (False, True), (False, False)):
        some = [eye for own in eyes[enrolled].values() for eye in own]
        together, alone = recogniser(Gallery.of(some)), [recogniser(Gallery.of([e])) for e in some]
        for visit in probes[visiting]:
            counts[enrolled, visiting, "ten"] += any(map(together, visit))
            counts[enrolled, visiting, "one"] += sum(any(map(one, visit)) for one in alone)
    return counts


def reflections(doors: int, visits: int) -> bool:
    total, met = doors * visits, True
    for kind in SCENES:
        each = map_in_parallel(
            lambda door, kind=kind: one_door(kind, door, visits), range(doors), few=2
        )
        counts = sum(each, Counter())
        print(f"{kind}: {counts['owners']} of {total} owners in. Strangers in:")
        print(f"  {'':38}{'site of ten':>16}{'sites of one':>16}")
        for name, case in {
            "the door as it is": (True, True),
            "captures that still hold the scene": (False, True),
            "no unlit frames at all, for comparison": (False, False),
        }.items():
            ten, one = counts[*case, "ten"], counts[*case, "one"]
            print(
                f"  {name:38}{f'{ten} of {total}':>16}{f'{one} of {PEOPLE * total}':>16}",
                flush=True,
            )
            met &= not (case[1] and ten + one)
        met &= counts["owners"] >= TARGET_SHARE * total
    return met


def site_of(people: int) -> Site:
    return Site({identity: enrol(Traits(), identity) for identity in range(people)})


def distance(visits: int) -> bool:
    site, met = site_of(min(visits, PEOPLE)), True
    print(f"{'cm':>3}{'visits':>8}{'in':>5}{'failed':>8}{'closer':>8}{'further':>9}{'no cue':>8}")
    for cm in DISTANCES_CM:
        counts = Counter()
        for seed in range(visits):
            sight, cues = person(seed % PEOPLE, seed, head=at_distance(cm, seed)), []
            doorway = simulated_doorway(SimulatedCamera(sight, seed, slowdown=PI5), seed)
            visit = Visit(VisitSettings.of(CONFIG, doorway.optics, wait_seconds=2), site.lookup)
            verdict = attend(doorway, visit, Feedback(guide=cues.append))
            counts["in"] += bool(verdict and verdict.admitted)
            counts["failed"] += bool(verdict and verdict.reason in (NOT_RECOGNISED, NOT_LIVE))
            counts[max(cues, key=cues.count, default=None)] += 1
        print(
            f"{cm:3}{visits:8}{counts['in']:5}{counts['failed']:8}"
            f"{counts[Cue.CLOSER]:8}{counts[Cue.FURTHER]:9}{counts[None]:8}",
            flush=True,
        )
        wrong_way = Cue.CLOSER if cm < WORKING_CM else Cue.FURTHER
        met &= counts["failed"] + counts[None] <= 0.05 * visits and not counts[wrong_way]
    return met


def daylight(visits: int) -> None:
    """It finds the limits, so it has no target."""
    site, counts = site_of(min(visits, PEOPLE)), Counter()
    for seed in range(visits):
        for place, age in DAYLIGHTS:
            sight = person(seed % PEOPLE, seed, Traits(age=age or 35))
            options = {"waived": age is None, "surroundings": place, "slowdown": PI5}
            result = visit_of(site, seed % PEOPLE, sight, seed, **options)
            counts[place, age] += result.outcome == "in"
    print(f"{'filter':11}{'white LEDs':>10}{'age':>5}{'lux':>7}{'visits':>8}{'in':>5}")
    for (place, age), count in counts.items():
        name = "band-pass" if place.filter_lux == BAND_PASS_LUX else "long-pass"
        reflex = f"{place.white_leds:10}{age:5}" if age else f"{'no reflex':>15}"
        print(f"{name:11}{reflex}{place.lux:7}{visits:8}{count:5}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["reflections", "distance", "daylight"])
    parser.add_argument("--doors", type=int, default=5, help="each with a view of its own")
    parser.add_argument("--visits", type=int, help="at each door, distance or brightness")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    if options.what == "daylight":
        daylight(options.visits or 20)
        return 0
    if options.what == "distance":
        met = distance(options.visits or 20)
    else:
        met = reflections(options.doors, options.visits or 40)
    print("All targets met." if met else "A target was MISSED.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
