"""Times `edge-iris enroll` on a folder of many people, and checks that it still finds duplicates.

    python -m benchmarks.bulk_enrolment [--people 1000 10000] [--images 1]

Rendering each eye would take longer than enrolling it, so each is one of a few rendered eyes with
a random pattern of its own painted over the iris. The folder ends with some of those eyes again
under other names, half of them mirrored. One image an eye is the hardest case for scaling, because
the search for duplicates then has the largest share of the time.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from edge_iris.simulation.eyes import photograph
from edge_iris.vision.overlay import usable_mask
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.tracking.unlit import window_around

MODELS, DUPLICATES = 50, 40


@cache
def model(number):
    """A rendered eye with a blank iris, and how far each pixel belongs to that iris."""
    whole = photograph(number)
    image = whole[window_around(read_eye(whole).eye.iris, 2, 1.5)].copy()
    mask = (usable_mask(read_eye(image), image.shape) > 0).astype(np.float32)
    shade = cv2.GaussianBlur(image * mask, None, 12) / (cv2.GaussianBlur(mask, None, 12) + 1e-6)
    inside = cv2.GaussianBlur(mask, None, 1.5)
    return image * (1 - inside) + shade * inside, inside


def picture(eye, shot):
    blank, inside = model(eye % MODELS)
    height, width = blank.shape
    grain = np.random.default_rng(eye).standard_normal((height // 5, width // 5), np.float32)
    pattern = cv2.resize(grain, (width, height), interpolation=cv2.INTER_CUBIC)
    noise = np.random.default_rng([eye, shot + 1]).standard_normal(blank.shape, np.float32)
    return (blank * (1 + 0.1 * inside * pattern) + 2 * noise).clip(0, 255).astype(np.uint8)


def save(folder, name, image):
    folder.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(folder / f"{name}.jpg"), image, [cv2.IMWRITE_JPEG_QUALITY, 85])


def write_folder(folder, people, images):
    for eye in range(2 * people):
        for shot in range(images):
            side = ("left", "right")[eye % 2]
            save(folder / f"Person {eye // 2:05}" / side, shot, picture(eye, shot))
    for n, eye in enumerate(np.linspace(0, 2 * people - 1, DUPLICATES, dtype=int).tolist()):
        again = picture(eye, images)
        save(folder / f"Twice {n}" / "left", 0, np.fliplr(again) if n % 2 else again)


def edge_iris(*arguments):
    command = [sys.executable, "-c", "from edge_iris.cli.main import main; main()", *arguments]
    environment = os.environ | {"EDGE_IRIS_PASSPHRASE": "a benchmark's passphrase"}
    return subprocess.run(command, env=environment, check=True, capture_output=True).stdout


def measure(folder, people, images):
    write_folder(folder / "eyes", people, images)
    edge_iris("init", folder / "site")
    before = os.times()
    output = edge_iris("enroll", folder / "site", folder / "eyes", "--json")
    after = os.times()
    cpu = sum(after[2:4]) - sum(before[2:4])
    lines = [json.loads(line) for line in output.splitlines()]
    enrolled = sum(x["verdict"] == "enrolled" for x in lines if x["person"].startswith("Person"))
    caught = sum(
        '"Person ' in (x["reason"] or "") for x in lines if x["person"].startswith("Twice")
    )
    print(
        f"{people:,} people: {after.elapsed - before.elapsed:.1f} s, {cpu:.1f} s of CPU "
        f"({1000 * cpu / people:.1f} ms a person); {enrolled:,} of {2 * people * images:,} images "
        f"enrolled; {caught} of {DUPLICATES} duplicates caught",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--people", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--images", type=int, default=1, help="Of each eye.")
    options = parser.parse_args()
    for people in options.people:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), people, options.images)


if __name__ == "__main__":
    main()
