"""What a second eye adds, on a set with both eyes of each person.

    python -m benchmarks.both_eyes SET [--eyes 100]

A visit is a person's nth left and nth right image, and is compared with every other such visit at
the door's thresholds for so many enrolled eyes. The strangers' pairs test the model behind the
joint threshold.
"""

import argparse
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

from edge_iris.images.parallel import map_in_parallel
from edge_iris.images.pictures import read_image
from edge_iris.vision.encoding.iris_code import distance
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.threshold import MAX_SHIFT, distance_at, threshold
from edge_iris.vision.tracking.both_eyes import joint_distance, joint_threshold


def code_of(path: Path):
    reading = read_eye(read_image(path))
    return reading.code if reading else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("set", type=Path, help="a folder of PERSON/left/* and PERSON/right/*")
    parser.add_argument("--eyes", type=int, default=100, help="enrolled at the door")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    visits = [
        (person, both)
        for person in sorted(options.set.iterdir())
        for both in zip(
            *(sorted(person.glob(f"{side}/*")) for side in ("left", "right")), strict=False
        )
    ]
    codes = list(map_in_parallel(lambda visit: list(map(code_of, visit[1])), visits))
    rows = {True: [], False: []}
    for one, other in combinations(range(len(visits)), 2):
        pairs = zip(codes[one], codes[other], strict=True)
        left, right = (distance(a, b) if a and b else 0.5 for a, b in pairs)
        rows[visits[one][0] == visits[other][0]].append((left, right, joint_distance(left, right)))
    owners, strangers = np.array(rows[True]), np.array(rows[False])
    missed = owners[:, :2] > threshold(options.eyes)
    neither = missed.all(axis=1)
    together = neither & (owners[:, 2] > joint_threshold(options.eyes))
    print(f"Of {len(owners)} owners' pairs, one eye misses {missed.mean():.2%},", end=" ")
    print(f"either eye {neither.sum()}, and both together {together.sum()}.")
    admitted = np.count_nonzero(strangers[:, 2] <= joint_threshold(options.eyes))
    print(f"Of {len(strangers)} strangers' pairs, both eyes together admit {admitted}.")
    for rate in (1e-2, 1e-3, 1e-4):
        passed = np.count_nonzero(strangers[:, 2] <= distance_at(rate / (2 * MAX_SHIFT + 1)))
        print(f"  At a modelled rate of {rate:g}, {passed} pass, of {rate * len(strangers):.0f}.")


if __name__ == "__main__":
    main()
