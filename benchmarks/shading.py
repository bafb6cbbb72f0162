"""What real eyes can say of the shading test, although none was taken under two lamps.

    python -m benchmarks.shading VIDEO [--scale FACTOR]
    python -m benchmarks.shading SET

A video's light does not change, so any turn that the door reads between two of its frames is false.
In a set, an eye that looks aside turns its lamp too. Pairs of one eye's images whose glint has
moved as far as at a door stand in, poorly, for a change of lamps.
"""

import argparse
from itertools import combinations, pairwise
from pathlib import Path

import cv2
import numpy as np

from edge_iris.images.pictures import read_image
from edge_iris.images.videos import frames
from edge_iris.vision.channel import to_grey
from edge_iris.vision.liveness.glint_sequence import SHORTEST_JUMP
from edge_iris.vision.liveness.shading import light_turned, read_shading, relief
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.tracking.following import Follower
from edge_iris.vision.tracking.glints import read_cornea

MOST_FRAMES = 300


def false_turns(video: Path, scale: float) -> None:
    follower, shadings = Follower(), []
    for _, frame in zip(range(MOST_FRAMES), frames(video, video.name), strict=False):
        grey = cv2.resize(to_grey(frame.pixels), None, None, scale, scale, cv2.INTER_AREA)
        irises = [each.eye.iris for each in follower.see(grey) if not each.refusal]
        rightmost = max(irises, key=lambda iris: iris.x, default=None)
        shadings.append((rightmost, read_shading(grey, rightmost)) if rightmost else None)
    turns = [
        light_turned(relief(one[1], other[1]), 1.0)
        for one, other in pairwise(shadings)
        if one and other and abs(one[0].x - other[0].x) < one[0].radius
    ]
    print(f"{np.count_nonzero(turns)} of {len(turns)} steps show a false turn.")


def turned_eyes(folder: Path) -> None:
    pairs = right_way = passing = 0
    for eye in sorted(folder.glob("*/*/")):
        seen = []
        for path in sorted(eye.iterdir()):
            reading = read_eye(grey := to_grey(read_image(path)))
            if (
                reading
                and not reading.refusal
                and (glints := read_cornea(grey, reading.eye).glints)
            ):
                largest = max(glints, key=lambda glint: len(glint.pixels))
                seen.append((largest, read_shading(grey, reading.eye.iris)))
        for (was, before), (now, after) in combinations(seen, 2):
            if abs(jump := now.x - was.x) > max(SHORTEST_JUMP, 2 * abs(now.y - was.y)):
                left_sclera, _, right_sclera, _ = np.median(after - before, axis=1)
                pairs += 1
                right_way += (right_sclera - left_sclera) * jump > 0
                passing += light_turned(relief(before, after), 1.0) * jump > 0
    print(f"Of {pairs} pairs, the sclera's shading follows in {right_way}, and {passing} pass.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", type=Path, help="a video, or a folder of PERSON/left/*")
    parser.add_argument("--scale", type=float, default=1, help="to bring the iris to a door's size")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    if options.source.is_dir():
        turned_eyes(options.source)
    else:
        false_turns(options.source, options.scale)


if __name__ == "__main__":
    main()
