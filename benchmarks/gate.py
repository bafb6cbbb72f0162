"""Whether the quality gate tells the truth: what it passes matches, and what it refuses does not.

    python -m benchmarks.gate FOLDER... [--sharpened] [--images N] [--list]
    python -m benchmarks.gate FOLDER... --spoiled [--visits 100]
    python -m benchmarks.gate FOLDER... --loose

The first form compares each image with the others of its eye, at the threshold of `match`. An
image is wrongly refused if it matches most of them, and wrongly passed if it matches under a
fifth. With `--spoiled`, every eye is enrolled from its first images and the others come back
smoothed, too bright or out of focus. `--loose` only counts the gate's answers, for pictures of
things or of eyes with no names.
"""

import argparse
from collections import Counter
from itertools import chain, groupby
from pathlib import Path

import cv2
import numpy as np

from benchmarks.alterations import Alteration, degraded
from benchmarks.hard_frames import Shot, enrol_first, read_shots
from edge_iris.images.pictures import read_image
from edge_iris.research.folder import read_folder
from edge_iris.research.pairs import all_distances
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


def sharpen(image: np.ndarray) -> np.ndarray:
    """An unsharp mask of 150% at 1.2 pixels, as a camera with strong sharpening applies."""
    return cv2.addWeighted(image, 2.5, cv2.GaussianBlur(image, (0, 0), 1.2), -1.5, 0)


def report_both_sides(folder: Path, most: int | None, *, sharpened: bool, listed: bool) -> None:
    samples = read_folder(folder).samples[:most]
    refusals: Counter[str] = Counter()
    wrong: dict[str, list[str]] = {"wrongly refused": [], "wrongly passed": []}
    for _, group in groupby(samples, lambda sample: sample.eye):
        paths = [sample.path for sample in group]
        readings = [read_eye(sharpen(im) if sharpened else im) for im in map(read_image, paths)]
        matches = all_distances([each and each.code for each in readings]) <= threshold(1)
        np.fill_diagonal(matches, False)
        others = len(paths) - 1
        for path, reading, matched in zip(paths, readings, matches.sum(axis=1), strict=True):
            line = f"{path}: matches {matched} of {others}"
            if refusal := refusal_of(reading):
                refusals[refusal.value] += 1
                if matched > others / 2:
                    wrong["wrongly refused"].append(f"{line}, {refusal}")
            elif matched < others / 5:
                wrong["wrongly passed"].append(line)
    shares = (f"{len(of)} {side} ({len(of) / len(samples):.2%})" for side, of in wrong.items())
    print(f"{folder.name}, of {len(samples)}: {', '.join(shares)}; refused: {dict(refusals)}")
    for line in chain(*wrong.values()) if listed else ():
        print(f"  {line}")


def report_spoiled(folder: Path, most: int, visit_count: int) -> None:
    enrolled, visits = enrol_first(read_shots(folder, most))
    gallery = Gallery.of(list(enrolled.values()))
    some = [visits[n] for n in np.random.default_rng(0).permutation(len(visits))[:visit_count]]
    for name, alter in SPOILED.items():
        report(name, alter, some, gallery)
    for cm in DISTANCES_CM:
        report(f"at {cm} cm", at_distance(cm), some, gallery, radius_at(cm))


def report_loose(folder: Path) -> None:
    pictures = (read_image(path) for path in folder.rglob("*") if path.is_file())
    answers = Counter(str(refusal_of(read_eye(picture)) or "good") for picture in pictures)
    print(f"{folder.name}: {dict(answers)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="+")
    kind = parser.add_mutually_exclusive_group()
    for flag in "--sharpened", "--spoiled", "--loose":
        kind.add_argument(flag, action="store_true")
    parser.add_argument("--list", action="store_true", help="name each image that is misjudged")
    parser.add_argument("--visits", type=int, default=100, help="for each way of spoiling")
    parser.add_argument("--images", type=int, help="the most to read from a folder")
    options = parser.parse_args()
    for folder in options.folders:
        if options.loose:
            report_loose(folder)
        elif options.spoiled:
            report_spoiled(folder, options.images or 450, options.visits)
        else:
            sharpened, listed = options.sharpened, options.list
            report_both_sides(folder, options.images, sharpened=sharpened, listed=listed)


if __name__ == "__main__":
    main()
