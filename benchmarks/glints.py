"""Checks glint finding on folders of real eyes.

    python -m benchmarks.glints FOLDER... [--images 300]

Photographs do not answer a door's lamps. So besides counting the glints that they have, this
plants one where each lamp would put it, and reads pairs of moved, noisy copies as the door would.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from edge_iris.images.formats import IMAGE_SUFFIXES
from edge_iris.images.parallel import map_in_parallel
from edge_iris.images.pictures import read_image
from edge_iris.vision.channel import to_grey
from edge_iris.vision.liveness.glint_sequence import glint_jump
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.tracking.glints import read_cornea

OFFSET, RADIUS = 0.25, 0.035  # Of a planted glint, in iris radii: lamps 6 cm out, seen at 15 cm.
CENTRAL = 0.5  # Iris radii from the pupil's centre, within which a photograph's own glint lies.
COLUMNS = ("has glint", "jump read", "stay read", "false jump")


def copy_with_glint(grey, eye, side, rng, brightness=1.0):
    """The cornea of a new frame of this eye, with a glint planted on one side or on neither."""
    frame = grey.copy()
    if side:
        centre = round(eye.pupil.x + side * OFFSET * eye.iris.radius), round(eye.pupil.y)
        cv2.circle(frame, centre, round(RADIUS * eye.iris.radius), 255, cv2.FILLED, cv2.LINE_AA)
    shift = np.column_stack([np.eye(2), rng.uniform(-5, 5, 2)])
    frame = cv2.warpAffine(frame, shift, grey.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    noise = 2 * rng.standard_normal(frame.shape, np.float32)
    frame = cv2.addWeighted(frame, brightness, noise, 1, 0, dtype=cv2.CV_8U)
    found = read_eye(frame)
    return read_cornea(frame, found.eye if found else eye)


def measure(path: Path) -> tuple[bool, ...] | None:
    grey = to_grey(read_image(path))
    reading = read_eye(grey)
    if reading is None or reading.refusal:
        return None
    rng = np.random.default_rng(int(grey.sum()))
    left, right, right_again = (copy_with_glint(grey, reading.eye, s, rng) for s in (-1, 1, 1))
    own = read_cornea(grey, reading.eye)
    shaded_print = copy_with_glint(grey, reading.eye, 0, rng, brightness=0.7)
    return (
        any(np.hypot(glint.x, glint.y) <= CENTRAL for glint in own.glints),
        (glint_jump(left, right) or 0) > 0,
        bool(right.glints) and glint_jump(right, right_again) == 0,
        bool(glint_jump(own, shaded_print)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--images", type=int, default=300, help="at most, spread over each folder")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    print(f"{'folder':16}{'images':>7}" + "".join(f"{name:>12}" for name in COLUMNS))
    for folder in options.folders:
        paths = sorted(p for p in folder.rglob("*") if p.suffix.lower() in IMAGE_SUFFIXES)
        spread = paths[:: 1 + len(paths) // options.images]
        rows = [row for row in map_in_parallel(measure, spread) if row]
        if not rows:
            parser.error(f"{folder} holds no usable image of an eye")
        shares = "".join(f"{share:12.1%}" for share in np.mean(rows, axis=0))
        print(f"{folder.name:16}{len(rows):7}{shares}", flush=True)


if __name__ == "__main__":
    main()
