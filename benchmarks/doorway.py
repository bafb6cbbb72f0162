"""Reflections and distance in the simulated doorway, judged by the door's own code.

    python -m benchmarks.doorway reflections [--doors 5] [--visits 40]
    python -m benchmarks.doorway distance [--visits 20]

Every second person has a faint iris, which a mirrored scene drowns most easily. Exits 1 if a
target is missed.
"""

import argparse
import sys
from collections import Counter
from contextlib import suppress

import cv2
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from benchmarks.liveness import TARGET_SHARE, enrol, visit_of
from edge_iris.door.config import LightsConfig
from edge_iris.door.cues import Cue
from edge_iris.door.scanner.capture import EyeMissed, take_eye
from edge_iris.door.scanner.doorway import Doorway
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.visit import NOT_LIVE, NOT_RECOGNISED, attend
from edge_iris.images.parallel import map_in_parallel
from edge_iris.simulation.doorway import CONFIG, SimulatedCamera, Surroundings, simulated_doorway
from edge_iris.simulation.outlooks import Outlook
from edge_iris.simulation.scene import FAINT
from edge_iris.simulation.visitors import person
from edge_iris.vision.encoding.fusion import fuse
from edge_iris.vision.search import Gallery
from edge_iris.vision.tracking.attempt import recogniser
from edge_iris.vision.tracking.guided_capture import GuidedCapture

PEOPLE = 10
DAYLIGHT = 0.3
SCENES = {"window": 1.5, "blinds": 2.0}  # Strengths.
DISTANCES_CM = (8, 10, 11, 13, 15, 17, 21, 25, 30, 35, 40)
_NO_UNLIT_FRAMES = replace(CONFIG, lights=LightsConfig())


def someone(identity: int, seed: int):
    return person(identity, seed, look=FAINT if identity % 2 else None)


def doorway_at(place: Surroundings, identity: int, seed: int, *, cleared: bool) -> Doorway:
    camera = SimulatedCamera(someone(identity, seed), seed, place)
    doorway = simulated_doorway(camera, seed)
    return doorway if cleared else Doorway(camera, camera, _NO_UNLIT_FRAMES, doorway.randomness)


def captured(place: Surroundings, *, cleared: bool) -> dict:
    eyes = {}
    for identity in range(PEOPLE):
        with suppress(EyeMissed):
            doorway = doorway_at(place, identity, 10_000 + identity, cleared=cleared)
            eye = take_eye(doorway, GuidedCapture(), Feedback())
            eyes[identity] = fuse([each.reading.template for each in eye.kept])
    return eyes


def strangers_probes(place: Surroundings, seed: int, *, cleared: bool) -> list:
    """A stranger is live, so gets in wherever one of these is recognised."""
    probes = []
    attend(doorway_at(place, 1000 + seed, seed, cleared=cleared), probes.append, CONFIG, Feedback())
    return probes


def one_door(kind: str, door: int, visits: int) -> Counter:
    place = Surroundings(DAYLIGHT, Outlook(kind, door, SCENES[kind]))
    seeds = range(door * visits, (door + 1) * visits)
    eyes = {cleared: captured(place, cleared=cleared) for cleared in (True, False)}
    probes = {
        cleared: [strangers_probes(place, seed, cleared=cleared) for seed in seeds]
        for cleared in (True, False)
    }
    counts = Counter()
    site = Gallery.of(list(eyes[True].values()))
    for seed in seeds:
        if (identity := seed % PEOPLE) in eyes[True]:
            index = list(eyes[True]).index(identity)
            result = visit_of(site, index, someone(identity, seed), seed, surroundings=place)
            counts["owners"] += result.outcome == "in"
    for enrolled, visiting in ((True, True), (False, True), (False, False)):
        some = list(eyes[enrolled].values())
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


def distance(visits: int) -> bool:
    gallery, met = Gallery.of([enrol(identity) for identity in range(visits)]), True
    print(f"{'cm':>3}{'visits':>8}{'in':>5}{'failed':>8}{'closer':>8}{'further':>9}{'no cue':>8}")
    for cm in DISTANCES_CM:
        counts = Counter()
        for seed in range(visits):
            camera, cues = SimulatedCamera(person(seed, seed, distance_cm=cm), seed), []
            doorway, feedback = simulated_doorway(camera, seed), Feedback(guide=cues.append)
            visit = attend(doorway, recogniser(gallery), CONFIG, feedback, wait_seconds=2)
            counts["in"] += bool(visit and visit.admitted)
            counts["failed"] += bool(visit and visit.reason in (NOT_RECOGNISED, NOT_LIVE))
            counts[max(cues, key=cues.count, default=None)] += 1
        print(
            f"{cm:3}{visits:8}{counts['in']:5}{counts['failed']:8}"
            f"{counts[Cue.CLOSER]:8}{counts[Cue.FURTHER]:9}{counts[None]:8}",
            flush=True,
        )
        wrong_way = Cue.CLOSER if cm < CONFIG.camera.focus_cm else Cue.FURTHER
        met &= counts["failed"] + counts[None] <= 0.05 * visits and not counts[wrong_way]
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["reflections", "distance"])
    parser.add_argument("--doors", type=int, default=5, help="each with a view of its own")
    parser.add_argument("--visits", type=int, help="at each door or distance")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    if options.what == "distance":
        met = distance(options.visits or 20)
    else:
        met = reflections(options.doors, options.visits or 40)
    print("All targets met." if met else "A target was MISSED.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
