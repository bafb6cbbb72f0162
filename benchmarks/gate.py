"""Whether the quality gate tells the truth: what it passes should match, and be an eye.

    python -m benchmarks.gate FOLDER [--visits 100]
    python -m benchmarks.gate --loose FOLDER_OF_PICTURES

Every eye of FOLDER is enrolled from its first images, and the others come back spoiled.
`--loose` only counts the gate's answers, for pictures of things or of eyes with no names.
"""

import argparse
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from benchmarks.alterations import Alteration, degraded
from benchmarks.hard_frames import Shot, enrol_first, read_shots
from edge_iris.images.pictures import read_image
from edge_iris.simulation.camera import Optics, defocus_at, develop, to_light
from edge_iris.simulation.drawing import add_glint
from edge_iris.vision.eye import Boundary
from edge_iris.vision.pipeline import read_eye, refusal_of
from edge_iris.vision.search import Gallery
from edge_iris.vision.threshold import threshold

FOCUS_CM, RADIUS_IN_FOCUS = 15, 137  # A Camera Module 3 at full resolution.
DISTANCES_CM = (8, 10, 12, 13, 15, 17, 18, 20, 25, 30, 40)
SIZE_TOLERANCE = 0.15


def radius_at(cm: float) -> float:
    return RADIUS_IN_FOCUS * FOCUS_CM / cm


def at_distance(cm: float) -> Alteration:
    def alter(grey, iris, rng):
        light = to_light(grey / np.float32(255))
        add_glint(light, (iris.x + 0.25 * iris.radius, iris.y), iris.radius, 0.03, strength=1.5)
        scale = radius_at(cm) / iris.radius
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        light = cv2.resize(light, None, fx=scale, fy=scale, interpolation=method)
        return develop(light, Optics(defocus_at(cm, FOCUS_CM) * radius_at(cm), blur=0), rng)

    return alter


def smoothed(noise: float) -> Alteration:
    """The iris keeps its shading and loses its texture."""

    def alter(grey, iris, rng):
        eye = read_eye(grey).eye
        y, x = np.indices(grey.shape, np.float32)
        shown = _inside(eye.iris, x, y) & ~_inside(eye.pupil, x, y)
        shown &= eye.visible.sample(x, y) > 0.2
        total, weight = (
            cv2.GaussianBlur(part.astype(np.float32), (0, 0), iris.radius / 5)
            for part in (grey * shown, shown)
        )
        smooth = np.where(shown, total / (weight + 1e-6), grey)
        return degraded(noise=noise)(smooth, iris, rng)

    return alter


def _inside(boundary: Boundary, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.hypot(x - boundary.x, y - boundary.y) < boundary.radius


SPOILED: dict[str, Alteration] = {
    "as taken": degraded(),
    "no texture, noise 2": smoothed(2),
    "no texture, noise 5": smoothed(5),
    "twice as bright": degraded(exposure=2),
    "three times as bright": degraded(exposure=3),
}


def report(
    name: str, alter: Alteration, visits: list[Shot], gallery: Gallery, radius: float | None = None
) -> None:
    """`radius` is the iris's true one after the alteration, where that changes it."""
    outcomes = Counter()
    for shot in visits:
        reading = read_eye(shot.altered(alter))
        if refusal := refusal_of(reading):
            outcomes[str(refusal)] += 1
        else:
            matched = gallery.search(reading.template, threshold(len(gallery)))
            outcomes["in" if matched else "GOOD BUT UNMATCHED"] += 1
        if radius and reading and abs(reading.eye.iris.radius / radius - 1) < SIZE_TOLERANCE:
            outcomes["(size right)"] += 1
    print(f"{name}, of {len(visits)}: {dict(sorted(outcomes.items()))}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--loose", action="store_true")
    parser.add_argument("--visits", type=int, default=100, help="for each alteration")
    parser.add_argument("--images", type=int, default=450, help="the most to read")
    options = parser.parse_args()
    if options.loose:
        pictures = (read_image(path) for path in options.folder.rglob("*") if path.is_file())
        print(dict(Counter(str(refusal_of(read_eye(picture)) or "good") for picture in pictures)))
        return
    enrolled, visits = enrol_first(read_shots(options.folder, options.images))
    gallery = Gallery.of(list(enrolled.values()))
    some = [visits[n] for n in np.random.default_rng(0).permutation(len(visits))[: options.visits]]
    for name, alter in SPOILED.items():
        report(name, alter, some, gallery)
    for cm in DISTANCES_CM:
        report(f"at {cm} cm", at_distance(cm), some, gallery, radius_at(cm))


if __name__ == "__main__":
    main()
