"""The door's decision on a file, for `edge-iris identify` and the files camera alike."""

import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edge_iris.images.formats import is_video
from edge_iris.images.pictures import read_images
from edge_iris.images.videos import frames
from edge_iris.vision.pipeline import read_eyes, refusal_of
from edge_iris.vision.search import Decision, Gallery
from edge_iris.vision.threshold import PROBES_PER_ATTEMPT, threshold
from edge_iris.vision.tracking.attempt import VISIT_SECONDS, identify_frames


@dataclass(frozen=True, slots=True)
class TimedDecision:
    """`seconds` run from the first decoded picture."""

    decision: Decision
    seconds: float


def identify_file(
    path: Path,
    gallery: Gallery,
    visit_seconds: float = VISIT_SECONDS,
    beat: Callable[[], None] = lambda: None,
) -> TimedDecision:
    """One attempt, however many pictures the file holds. `beat` is called for each that is read."""
    with closing(_pictures(path, beat)) as pictures:
        seen = chain([next(pictures)], pictures)
        started = time.perf_counter()
        if is_video(path):
            decision = identify_frames(seen, gallery, visit_seconds)
        else:
            decision = _identify_stills((pixels for _, pixels in seen), gallery)
        return TimedDecision(decision, time.perf_counter() - started)


def _identify_stills(images: Iterable[NDArray[np.uint8]], gallery: Gallery) -> Decision:
    readings = [reading for image in images for reading in read_eyes(image)]
    readings.sort(key=lambda reading: (reading.refusal is not None, -reading.score))
    probes = [reading for reading in readings if not reading.refusal]
    limit = threshold(len(gallery))
    matches = (gallery.search(probe, limit) for probe in probes[:PROBES_PER_ATTEMPT])
    match = next(filter(None, matches), None)
    return Decision(match, refusal_of(readings[0] if readings else None))


def _pictures(path: Path, beat: Callable[[], None]) -> Generator[tuple[float, NDArray[np.uint8]]]:
    if is_video(path):
        timed = ((frame.seconds, frame.pixels) for frame in frames(path, path.name))
    else:
        timed = ((0.0, image) for image in read_images(path))
    for picture in timed:
        beat()
        yield picture
