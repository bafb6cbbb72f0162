"""What the GLCM ranking costs a stranger and saves an owner, from a 640x480 image to a decision.

    python -m benchmarks.ranking

The first way is the door's, which ranks a gallery of over 3,000 eyes. In the second, no GLCM
features are computed, and every search is the quick pass over all codes. Times are as in
`benchmarks.speed`.
"""

from functools import partial

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.crowd import crowd, rendered_eye
from benchmarks.speed import OWNER, STRANGER, Table
from edge_iris.simulation.eyes import photograph
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.search import Gallery, identify
from edge_iris.vision.threshold import threshold


def as_the_door_does(image: np.ndarray, gallery: Gallery) -> bool:
    return identify(image, gallery).match is not None


def unranked(image: np.ndarray, gallery: Gallery) -> bool:
    return len(gallery.matching(read_eye(image).code, threshold(len(gallery)))) > 0


def main() -> None:
    models, owner = [rendered_eye(identity) for identity in range(10, 30)], rendered_eye(OWNER)
    cv2.setNumThreads(1)
    threadpool_limits(1)
    table = Table()
    for eyes in (100, 4_000, 20_000):
        gallery = Gallery.from_bytes(crowd(models, eyes - 1) + owner.to_bytes())
        for who, identity in (("owner", OWNER), ("stranger", STRANGER)):
            for way, decide in (("as the door does", as_the_door_does), ("unranked", unranked)):
                work = partial(decide, photograph(identity, 9), gallery)
                if work() != (identity == OWNER):
                    raise SystemExit("A wrong decision: these times would mean nothing.")
                table.time(f"{eyes:,} eyes, {who}, {way}", work, 50)


if __name__ == "__main__":
    main()
