"""Tells a camera that cannot resolve an iris from a person who has yet to find their place."""

import math
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass

from edge_iris.vision.encoding.quality import LEAST_IRIS_DIAMETER, Quality
from edge_iris.vision.pipeline import Reading
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.tracking.attempt import commonest

PATIENCE_SECONDS = 5.0
WHAT_WORKS = (
    "An infrared camera that focuses at 10 to 20 cm, as a door's does. For a PC, that is a USB "
    "night-vision camera with a lens that you focus by hand."
)
_NEEDED = f"at least {LEAST_IRIS_DIAMETER:.0f} are needed"
_REMEMBERED_FRAMES = 150
_LEAST_SIGHTINGS = 5  # Fewer may be a nostril or a button.
_PROOF_FRAMES = 5
_IRIS_CM, _SEATED_CM, _WEBCAM_DEGREES = 1.18, 50, 70
_OF_THE_CAMERA = {
    Refusal.BLURRED: "the picture is blurred. Most webcams cannot focus this close",
    Refusal.NO_TEXTURE: "it shows no pattern. A dark iris shows its pattern only in infrared",
    Refusal.TOO_DARK: "it is too dark to read. A dark iris shows its pattern only in infrared",
}


@dataclass(frozen=True, slots=True)
class Shortfall:
    title: str
    text: str


class ShortfallWatch:
    """Says nothing for the first few seconds, or once the camera has given good frames."""

    def __init__(self) -> None:
        self._began: float | None = None
        self._seen: deque[Quality | None] = deque(maxlen=_REMEMBERED_FRAMES)
        self._good = 0
        self.shortfall: Shortfall | None = None

    def add(self, seconds: float, readings: Sequence[Reading], shape: tuple[int, ...]) -> None:
        self._began = seconds if self._began is None else self._began
        sure = (r.quality for r in readings if r.quality.is_eye)
        self._seen.append(next(sure, None))
        self._good += bool(readings) and not readings[0].refusal
        due = self._good < _PROOF_FRAMES and seconds - self._began >= PATIENCE_SECONDS
        self.shortfall = _shortfall([q for q in self._seen if q], shape) if due else None


def too_small(pixels: float) -> str:
    return f"The iris is {int(pixels)} pixels across, and {_NEEDED}."


def _shortfall(seen: list[Quality], shape: tuple[int, ...]) -> Shortfall | None:
    if len(seen) < _LEAST_SIGHTINGS:
        return Shortfall("This camera shows no iris", _out_of_sight(shape))
    largest = sorted(seen, key=lambda quality: quality.iris_diameter)[-_LEAST_SIGHTINGS]
    title = "This camera is not resolving your iris"
    if largest.refusal is Refusal.TOO_FAR:
        return Shortfall(
            title,
            f"{too_small(largest.iris_diameter)} Try coming closer, but most webcams lose focus "
            "before the iris is large enough.",
        )
    faults = Counter(quality.refusal for quality in seen if quality.refusal)
    del faults[Refusal.TOO_FAR]
    if why := _OF_THE_CAMERA.get(commonest(faults)):
        return Shortfall(
            title,
            f"The iris is {int(largest.iris_diameter)} pixels across, which is enough "
            f"({_NEEDED}), but {why}.",
        )
    return None


def _out_of_sight(shape: tuple[int, ...]) -> str:
    """With no iris to measure, its size is worked out for a usual webcam's lens."""
    height, width = shape[:2]
    view_cm = 2 * _SEATED_CM * math.tan(math.radians(_WEBCAM_DEGREES / 2))
    pixels = max(width, height) * _IRIS_CM / view_cm
    return (
        f"If you are in view, your iris is too small or too blurred to find. From {_SEATED_CM} cm, "
        f"a usual webcam of {width}\N{MULTIPLICATION SIGN}{height} makes it about {pixels:.0f} "
        f"pixels across, and {_NEEDED}. Try coming as close as "
        f"{_SEATED_CM * pixels / LEAST_IRIS_DIAMETER:.0f} cm, but most webcams lose focus first."
    )
