"""The eyes that a video shows, each with the few frames of it that are worth enrolling."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from edge_iris.images.pictures import encode_png
from edge_iris.images.videos import frames
from edge_iris.vision.encoding.iris_code import IrisCode, distance
from edge_iris.vision.eye import Boundary
from edge_iris.vision.matching.same_eye import group_by_eye, matches
from edge_iris.vision.pipeline import read_eyes
from edge_iris.vision.refusal import Refusal

_FRAMES_KEPT = 8
_FRAMES_READ = 150
_LEAST_SIGHTINGS = 3  # Fewer, beside an eye that is seen often, are only blinks and glances.
_WITNESSES = 12
_SAMPLED_FOR_FADES = 48
_SAME_PLACE = 0.25  # Iris radii.
_SURELY_SAME, _STRANGERS = 0.35, 0.45  # Distances.
_CUT = (4, 3)  # Half the width and height that is kept, in iris radii. A second eye is 10 away.


@dataclass(frozen=True, slots=True)
class FilmedEye:
    """An eye in one frame."""

    frame: int
    seconds: float
    iris: Boundary
    code: IrisCode
    score: float
    refusal: Refusal | None


def sightings_in(video: bytes, name: str) -> list[FilmedEye]:
    return [
        FilmedEye(n, frame.seconds, r.eye.iris, r.code, r.score, r.refusal)
        for n, frame in enumerate(frames(video, name, about=_FRAMES_READ))
        for r in read_eyes(frame.pixels)
    ]


def eyes_among(sightings: Sequence[FilmedEye]) -> list[list[FilmedEye]]:
    """The good sightings of each eye in order of time, the eye that is seen most first."""
    good = [each for each in sightings if not each.refusal]
    groups = group_by_eye(good, lambda each: each.code)
    eyes = [eye for group in groups for eye in _split_at_fade(group)]
    eyes.sort(key=len, reverse=True)
    return [eye for eye in eyes if len(eye) >= min(_LEAST_SIGHTINGS, len(eyes[0]) / 4)]


def _split_at_fade(linked: list[FilmedEye]) -> list[list[FilmedEye]]:
    """Separates two eyes that a cross-fade has linked in a chain of matching frames.

    One eye with a wandering gaze makes such a chain too. But only after a fade do many frames show
    the iris in the same place and yet differ as strangers do.
    """
    sample = linked[:: math.ceil(len(linked) / _SAMPLED_FOR_FADES)]

    def sides(pivot: FilmedEye, among: list[FilmedEye]) -> list[list[FilmedEye]]:
        here = [
            (each, distance(each.code, pivot.code))
            for each in among
            if math.dist((each.iris.x, each.iris.y), (pivot.iris.x, pivot.iris.y))
            < _SAME_PLACE * pivot.iris.radius
        ]
        return [[s for s, d in here if d < _SURELY_SAME], [s for s, d in here if d > _STRANGERS]]

    lesser = [min(map(len, sides(each, sample))) for each in sample]
    if max(lesser) < max(_LEAST_SIGHTINGS, len(sample) / 4):
        return [linked]
    return sides(sample[lesser.index(max(lesser))], linked)


def seen_together(one: Sequence[FilmedEye], other: Sequence[FilmedEye]) -> bool:
    shared = {each.frame for each in one} & {each.frame for each in other}
    return 2 * len(shared) > min(len(one), len(other))


def best_of(eye: Sequence[FilmedEye], most: int = _FRAMES_KEPT) -> list[FilmedEye]:
    """The most typical of each stretch of time, so that pupils and gazes differ.

    A blurred or half-hidden frame lies far from all others, so the typical ones are the clear ones.
    """
    witnesses = eye[:: max(1, len(eye) // _WITNESSES)]
    oddness = [fmean(distance(each.code, other.code) for other in witnesses) for each in eye]
    stretches = np.array_split(np.arange(len(eye)), min(most, len(eye)))
    leaders = [min(stretch, key=oddness.__getitem__) for stretch in stretches]
    kept: list[FilmedEye] = []
    for n in sorted(leaders, key=oddness.__getitem__):
        # Each must match all the others, since a chain of matches can lead to someone else.
        if all(matches(eye[n].code, (other.code for other in kept))):
            kept.append(eye[n])
    return sorted(kept, key=lambda each: each.frame)


def most_telling(refused: Sequence[FilmedEye]) -> FilmedEye:
    """The best of those that have the commonest fault."""
    [(fault, _)] = Counter(each.refusal for each in refused).most_common(1)
    return max((each for each in refused if each.refusal == fault), key=lambda each: each.score)


def cut_out(video: bytes, name: str, wanted: Sequence[FilmedEye]) -> list[bytes]:
    """A PNG of each. Decoding again is cheaper than holding every frame until the choice."""
    files: dict[int, bytes] = {}
    for number, frame in enumerate(frames(video, name, about=_FRAMES_READ)):
        for n, each in enumerate(wanted):
            if each.frame == number:
                files[n] = encode_png(_around(frame.pixels, each.iris))
        if len(files) == len(wanted):
            break
    return [files[n] for n in range(len(wanted))]


def _around(pixels: NDArray[np.uint8], iris: Boundary) -> NDArray[np.uint8]:
    columns, rows = (
        slice(max(0, int(middle - reach * iris.radius)), int(middle + reach * iris.radius))
        for middle, reach in zip((iris.x, iris.y), _CUT, strict=True)
    )
    cut = pixels[rows, columns]
    return np.ascontiguousarray(cut[..., 0] if (cut == cut[..., :1]).all() else cut)
