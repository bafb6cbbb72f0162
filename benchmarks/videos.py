"""The door protocol on a folder of real eyes, with each visitor's image made into a poor video.

    python -m benchmarks.videos FOLDER [--enrol 3] [--noise 5]

Every second person is enrolled from each eye's first images, as they were taken. Every other image
becomes 2 s at 14 frames a second: its iris shrunk to 100 px, dimmed to 60%, swaying by 3 px,
with fresh noise in each frame. Exits 1 if a stranger gets in, or under 90% of owners do.
"""

import argparse
import math
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from edge_iris.images.parallel import map_in_parallel
from edge_iris.images.pictures import read_image
from edge_iris.vision.channel import to_grey
from edge_iris.vision.encoding.fusion import fuse
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.search import Gallery, identify
from edge_iris.vision.tracking.attempt import identify_frames

SECONDS, FRAMES_PER_SECOND, SWAY_PIXELS, TARGET_SHARE = 2, 14, 3, 0.9


def poor_video(path: Path, noise: float, seed: int) -> Iterator[tuple[float, np.ndarray]]:
    grey, rng = to_grey(read_image(path)), np.random.default_rng(seed)
    scale = 50 / reading.eye.iris.radius if (reading := read_eye(grey)) else 1
    faint = cv2.resize(
        np.float32(0.6) * grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
    )
    hertz, phase = rng.uniform(0.3, 1.2, 2), rng.uniform(0, math.tau, 2)
    for seconds in np.arange(SECONDS * FRAMES_PER_SECOND) / FRAMES_PER_SECOND:
        sway = np.c_[np.eye(2), SWAY_PIXELS * np.sin(math.tau * hertz * seconds + phase)]
        moved = cv2.warpAffine(faint, sway, faint.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        grain = cv2.GaussianBlur(rng.standard_normal(faint.shape, np.float32), (0, 0), 0.6)
        yield seconds, (moved + noise * grain / grain.std()).round().clip(0, 255).astype(np.uint8)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--enrol", type=int, default=3, help="images of each eye")
    parser.add_argument("--noise", type=float, default=5, help="grey levels")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    eyes, owners, visitors = [], [], []
    for place, person in enumerate(sorted(p for p in options.folder.iterdir() if p.is_dir())):
        owner = person.name if place % 2 == 0 else None
        for side in sorted(path for path in person.iterdir() if path.is_dir()):
            images, enrolled = sorted(side.iterdir()), options.enrol if owner else 0
            readings = [read_eye(read_image(image)) for image in images[:enrolled]]
            if good := [each.template for each in readings if each and not each.refusal]:
                eyes.append(fuse(good))
                owners.append(owner)
            visitors += [(image, owner) for image in images[enrolled:]]
    gallery = Gallery.of(eyes)

    def admitted_as(number: int) -> list[str | None]:
        video = list(poor_video(visitors[number][0], options.noise, number))
        decisions = identify(video[0][1], gallery), identify_frames(video, gallery)
        return [each.match and owners[each.match.index] for each in decisions]

    results = list(map_in_parallel(admitted_as, range(len(visitors))))
    expected = sum(owner is not None for _, owner in visitors)
    for column, name in enumerate(("One frame", "The video")):
        counts = Counter(
            result[column] == owner
            for result, (_, owner) in zip(results, visitors, strict=True)
            if result[column]
        )
        print(
            f"{name}: {counts[True]} of {expected} owners in; "
            f"{counts[False]} of {len(visitors)} visitors wrongly in."
        )
    return int(counts[False] > 0 or counts[True] < TARGET_SHARE * expected)


if __name__ == "__main__":
    sys.exit(main())
