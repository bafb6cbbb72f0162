"""The door's measure of the pupil and the iris's stretch, on a video of a real eye.

    python -m benchmarks.reflex VIDEO [--light SECONDS] [--scale FACTOR]

Prints each eye's pupil over time. Then it takes pairs of frames 0.3 to 1.5 s apart between which
the pupil narrowed, and says how far the texture followed: as filmed, and with the later frame's
pupil showing through a hole in the earlier frame, as through a print. With --light, it also gives
the door's verdict, had its white LED come on at that time.
"""

import argparse
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

from edge_iris.images.videos import frames
from edge_iris.vision.channel import to_grey
from edge_iris.vision.eye import Eye
from edge_iris.vision.liveness.glint_sequence import Lamp, Liveness
from edge_iris.vision.liveness.reflex import ReflexTest
from edge_iris.vision.liveness.stretch import measure_stretch
from edge_iris.vision.segmentation.segment import follow_eye
from edge_iris.vision.tracking.following import Follower

LEAST_CHANGE, MOST_PAIRS = 0.03, 200


def dilation(eye: Eye) -> float:
    return eye.pupil.radius / eye.iris.radius


def through_a_print(printed: np.ndarray, of: Eye, image: np.ndarray, eye: Eye) -> Eye | None:
    """`image`, but for a hole a little wider than the printed pupil, covered with `printed`."""
    move = np.c_[np.eye(2), [eye.iris.x - of.iris.x, eye.iris.y - of.iris.y]]
    paper = cv2.warpAffine(printed, move, image.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    rows, columns = np.indices(image.shape)
    hole = (
        np.hypot(columns - eye.pupil.x, rows - eye.pupil.y) < of.pupil.radius + 0.1 * of.iris.radius
    )
    return follow_eye(np.where(hole, image, paper), eye.iris)


def verdict(seen: list, lit_at: float) -> str:
    test = ReflexTest(min(seen, key=lambda each: abs(each[0] - lit_at))[2], lit_at)
    for seconds, _, eye in seen:
        if seconds > lit_at and test.wants(seconds, Lamp.LEFT):
            test.add(seconds, Lamp.LEFT, eye)
            if (liveness := test.liveness(seconds)) is not Liveness.UNDECIDED:
                return f"{liveness.value} after {seconds - lit_at:.2f} s"
    return "undecided"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("video", type=Path)
    parser.add_argument("--light", type=float, help="seconds into the video")
    parser.add_argument("--scale", type=float, default=1, help="to bring the iris to a door's size")
    options = parser.parse_args()
    follower, by_side = Follower(), defaultdict(list)
    for frame in frames(options.video, options.video.name):
        grey = to_grey(frame.pixels)
        if options.scale != 1:
            grey = cv2.resize(grey, None, None, options.scale, options.scale, cv2.INTER_AREA)
        eyes = [each.eye for each in follower.see(grey) if not each.refusal]
        for eye in eyes:
            aside = round(
                (eye.iris.x / grey.shape[1] - 0.5) * (grey.shape[1] > 12 * eye.iris.radius) + 0.5
            )
            by_side[aside].append((frame.seconds, grey, eye))
    for seen in by_side.values():
        print(f"An eye {2 * seen[0][2].iris.radius:.0f} px across, good in {len(seen)} frames.")
        print(
            "  Pupil:",
            *(f"{at:.1f}s {dilation(eye):.2f}," for at, _, eye in seen[:: len(seen) // 24 + 1]),
        )
        pairs = [
            (wide, narrow)
            for wide, narrow in combinations(seen, 2)
            if 0.3 <= narrow[0] - wide[0] <= 1.5
            and dilation(wide[2]) - dilation(narrow[2]) >= LEAST_CHANGE
        ]
        pairs = pairs[:: len(pairs) // MOST_PAIRS + 1]
        filmed = [(wide[2], narrow[2]) for wide, narrow in pairs]
        printed = [(wide[2], through_a_print(*wide[1:], *narrow[1:])) for wide, narrow in pairs]
        for name, eyes in (("As filmed", filmed), ("Through a print", printed)):
            if stretches := [measure_stretch(wide, narrow) for wide, narrow in eyes if narrow]:
                inner, outer = np.median([each.rings for each in stretches], axis=0)
                passing = f"{sum(each.follows for each in stretches)} of {len(stretches)} pass"
                print(f"  {name}: inner ring {inner:.2f}, outer ring {outer:.2f}; {passing}.")
        if options.light is not None:
            print(f"  Light at {options.light:.1f} s: {verdict(seen, options.light)}.")


if __name__ == "__main__":
    main()
