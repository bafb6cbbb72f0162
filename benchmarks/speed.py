"""Recognition's speed on one core, stage by stage and against the size of the gallery.

    python -m benchmarks.speed [--largest 100000] [--image FILE] [--open-iris PYTHON]

Times are medians of processor time, in milliseconds and in yardsticks: a Gaussian blur (sigma 5)
of a 640x480 float32 image, timed in turn with each piece of work. Exits 1 if a target is missed.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.crowd import crowd, rendered_eye
from edge_iris.door.hardware.camera import Frame
from edge_iris.door.scanner.proof import Proof
from edge_iris.door.scanner.watch import Watch
from edge_iris.images.parallel import ONE_THREAD
from edge_iris.images.pictures import read_image
from edge_iris.simulation.doorway import (
    Conditions,
    Sight,
    SimulatedCamera,
    Surroundings,
    nobody,
    photographed,
    simulated_doorway,
)
from edge_iris.simulation.eyes import photograph
from edge_iris.simulation.outlooks import Outlook
from edge_iris.simulation.reader_head import FRAME_SIZE, LONG_PASS_LUX, USUAL_GAIN
from edge_iris.simulation.rooms import render_face, render_no_eye
from edge_iris.simulation.visitors import at_distance, one_eye
from edge_iris.vision.channel import to_grey
from edge_iris.vision.encoding.glcm_vector import tile_features
from edge_iris.vision.encoding.iris_code import encode
from edge_iris.vision.encoding.quality import assess
from edge_iris.vision.encoding.template import EYE_RECORD
from edge_iris.vision.encoding.unwrap import unwrap
from edge_iris.vision.liveness.glint_sequence import Lamp
from edge_iris.vision.matching.tightening import tightenings
from edge_iris.vision.pipeline import read_eye, read_eyes, refusal_of
from edge_iris.vision.search import Gallery, identify
from edge_iris.vision.segmentation.locate import locate_irises
from edge_iris.vision.segmentation.segment import outline
from edge_iris.vision.tracking.picture import Region, WholePicture

OWNER, STRANGER = 0, 1
TARGETS = {
    "A frame with no eye": 1,
    "A glance at an eye": 2.5,
    "An owner among 100 eyes": 3.3,
    "A stranger among 100 eyes": 3.3,
    "An owner among 20,000 eyes": 5,
    "A stranger among 20,000 eyes": 8,
}
_YARDSTICK_IMAGE = np.random.default_rng(0).random((480, 640), np.float32)


class Table:
    def __init__(self) -> None:
        self.missed: list[str] = []
        print(f"{'':44}{'ms':>9}{'yardsticks':>12}{'target':>8}")

    def time(self, name: str, work: Callable[[], object], repeats: int = 100) -> None:
        work()
        pairs = [(_seconds(work), _seconds(yardstick)) for _ in range(repeats)]
        taken, stick = (statistics.median(column) for column in zip(*pairs, strict=True))
        target = TARGETS.get(name)
        if target and taken / stick > target:
            self.missed.append(name)
        print(f"{name:44}{1000 * taken:9.2f}{taken / stick:12.2f}{target or '':>8}", flush=True)


def yardstick() -> None:
    cv2.GaussianBlur(_YARDSTICK_IMAGE, (0, 0), 5)


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def time_stages(table: Table, image: np.ndarray) -> None:
    grey, reading = to_grey(image), read_eye(image)
    if refusal := refusal_of(reading):
        sys.exit(f"The image was refused: {refusal}.")
    place = locate_irises(grey)[0]
    table.time("Image to template", lambda: read_eye(image).template)
    table.time("  locate the iris", lambda: locate_irises(grey))
    table.time("  outline and refine it", lambda: outline(grey, place))
    table.time("  unwrap", lambda: unwrap(reading.eye, grey.shape))
    table.time("  quality", lambda: assess(reading.eye, reading.strip, image))
    table.time("  GLCM features", lambda: tile_features(reading.strip))
    table.time("  iris code", lambda: encode(reading.strip))


def time_door(table: Table) -> None:
    """The frames of a door with lamps, as a visit reads them, with and without a mirrored scene."""
    eye, whole = one_eye(OWNER, 0, head=at_distance(15)), Region.whole(FRAME_SIZE[::-1])
    optics = simulated_doorway(SimulatedCamera(nobody)).optics

    def frame(sight: Sight, lamp: Lamp | None, place: Surroundings) -> Frame:
        light = sight(0.5, Conditions(lamp, surroundings=place), whole)
        pixels = photographed(light, np.random.default_rng(0))
        return Frame(WholePicture(pixels), 0, 0, USUAL_GAIN, lamp)

    for name, sight, place in (
        ("an empty doorway", nobody, Surroundings()),
        ("an eye that mirrors a window", eye, Surroundings(200, Outlook("window"), LONG_PASS_LUX)),
        ("an eye", eye, Surroundings()),
    ):
        lit, unlit, watch = frame(sight, Lamp.LEFT, place), frame(sight, None, place), Watch(optics)
        watch.see(unlit)
        glance = partial(lambda watch, *frames: list(map(watch.see, frames)), watch, lit, unlit)
        table.time(f"A glance at {name}", glance)
    probe = glance()[-1].readings[0]
    proof = Proof(probe, probe.code, unlit, reflex=False, shading=True)
    proof.see(lit)  # The same frame again never decides the sequence, and is never shot again.
    table.time("A step of the lamps' sequence", lambda: proof.see(lit))


def time_gallery(table: Table, data: bytes) -> None:
    owner, stranger = photograph(OWNER, 9), photograph(STRANGER, 9)
    tracemalloc.start()
    gallery = Gallery.from_bytes(data)
    found = identify(owner, gallery).match
    if found is None or found.index != len(gallery) - 1 or identify(stranger, gallery).match:
        sys.exit("A wrong decision: these times would mean nothing.")
    megabytes = (len(data) + tracemalloc.get_traced_memory()[1]) / 1e6
    tracemalloc.stop()
    repeats = 100 if len(gallery) < 1000 else 15
    among = f"among {len(gallery):,} eyes"
    table.time(f"An owner {among}", lambda: identify(owner, gallery), repeats)
    table.time(f"A stranger {among}", lambda: identify(stranger, gallery), repeats)
    if len(gallery) == 20_000:
        template = read_eye(stranger).template
        table.time("  every code compared in full", lambda: gallery.distances(template.code), 5)
        records = np.frombuffer(data, EYE_RECORD)
        table.time("  the site's check of its strangers", lambda: tightenings(records), 1)
    print(f"  {megabytes:.0f} MB at the peak of a search")


def time_open_iris(python: Path) -> None:
    script = Path(__file__).with_name("open_iris_peer.py")
    one_core = os.environ | ONE_THREAD
    run = subprocess.run([python, script], stdout=subprocess.PIPE, check=True, env=one_core)
    peer = json.loads(run.stdout)
    stick = 1000 * statistics.median(_seconds(yardstick) for _ in range(100))
    for name, key in (("strip to code", "encode"), ("one comparison", "compare")):
        label = f"open-iris {peer['version']}: {name}"
        print(f"{label:44}{peer[key]:9.2f}{peer[key] / stick:12.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--largest", type=int, default=100_000, help="people in the last gallery")
    parser.add_argument("--image", type=Path, help="time the stages on this eye")
    parser.add_argument("--open-iris", type=Path, help="a Python that has open-iris installed")
    options = parser.parse_args()
    models, owner = [rendered_eye(identity) for identity in range(10, 30)], rendered_eye(OWNER)
    cv2.setNumThreads(1)
    threadpool_limits(1)

    table = Table()
    table.time("The yardstick", yardstick)
    time_stages(table, read_image(options.image) if options.image else photograph(OWNER, 9))
    rooms = [render_no_eye(seed) for seed in range(101)]
    table.time("A frame with no eye", lambda: read_eye(rooms.pop()))
    face = cv2.resize(render_face(OWNER, STRANGER, size=(1600, 1200)), (4000, 3000))
    table.time(
        "A face in 12 megapixels, both eyes",
        lambda: [each.template for each in read_eyes(face)],
        15,
    )
    time_door(table)
    for people in (50, 1_000, 10_000, 100_000):
        if people <= options.largest:
            time_gallery(table, crowd(models, 2 * people - 1) + owner.to_bytes())
    if options.open_iris:
        time_open_iris(options.open_iris)
    if table.missed:
        sys.exit(f"Missed: {'; '.join(table.missed)}.")


if __name__ == "__main__":
    main()
