"""Measures, moment by moment, what an installer needs to know to aim the camera."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from statistics import median_low

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.door.config import Config
from edge_iris.door.hardware.camera import Frame
from edge_iris.door.ipc.glimpse import EyeMeasures, Glimpse, Thumbnail
from edge_iris.door.scanner.doorway import Doorway
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.vision.eye import Boundary, Eye
from edge_iris.vision.liveness.glint_sequence import Lamp
from edge_iris.vision.pipeline import Reading, read_eye
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.tracking.alignment import GAMMA
from edge_iris.vision.tracking.glints import read_cornea
from edge_iris.vision.tracking.unlit import Subtraction, Unlit

_MOST_MIRRORED = 0.07  # Rendered blinds give 0.09 and a window 0.3; daylight alone under 0.05.
_FRAME_WIDTH, _EYE_WIDTH = 128, 64
_OUTLINE = 255
_CORNEA, _SAMPLES = 0.6, 24  # Iris radii that no lid reaches, and points across them.
_SAME_GLINT = 0.12  # Iris radii.
_SIZE_SLACK = 0.12
_MOST_OFF_CENTRE = 0.2  # Of the frame.
_NO_EYE = "No eye. Look into the mirror, and turn the camera until your eye shows."


def glimpses(
    doorway: Doorway, config: Config, feedback: Feedback, seconds: float
) -> Iterator[Glimpse]:
    """Each is a lit frame and an unlit one. The lamps take turns, and are off between glimpses."""
    until = doorway.now() + seconds
    glints: dict[str, bool] = {}
    mirrored: deque[float] = deque(maxlen=3)  # A blink in the unlit frame would pass for a scene.
    for lamp in cycle(Lamp):
        lit, unlit = doorway.still(lamp, feedback), doorway.still(None, feedback)
        reading = read_eye(lit.image)
        doorway.meter(lit, reading.eye if reading else None)
        reading = reading if reading and reading.quality.is_eye else None
        pictures, eye, advice = [_overview(lit.image, reading)], None, _NO_EYE
        if reading:
            iris = reading.eye.iris
            aligned = Subtraction.of(
                lit.image, lit.gain, iris, Unlit(unlit.image, unlit.gain, iris)
            )
            mirrored.append(_mirrored(lit, aligned))
            if (config.lights.left_pin, config.lights.right_pin) != (None, None):
                glints[lamp.name.lower()] = _has_glint(reading.eye, lit, aligned.unlit)
            pictures += [
                _thumbnail(_around(frame.image, iris, 1.4), _EYE_WIDTH) for frame in (lit, unlit)
            ]
            eye = _measures(reading, lit, median_low(mirrored), dict(sorted(glints.items())))
            advice = advice_on(eye, doorway.iris_pixels)
        else:
            glints.clear()
        yield Glimpse(pictures, doorway.iris_pixels, round(lit.gain, 2), eye, advice)
        if doorway.now() >= until:
            return


def advice_on(eye: EyeMeasures, wanted_iris_pixels: int) -> str:
    """The one thing to do next. Left and right are those of whoever faces the camera."""
    excess = eye.iris_pixels / wanted_iris_pixels - 1
    if abs(excess) > _SIZE_SLACK:
        return "Move back." if excess > 0 else "Move closer."
    ways = [
        names[place > 0.5]
        for place, names in ((eye.y, ("up", "down")), (eye.x, ("to your right", "to your left")))
        if abs(place - 0.5) > _MOST_OFF_CENTRE
    ]
    if ways:
        return f"Turn the camera {' and '.join(ways)}."
    if eye.refusal == Refusal.BLURRED:
        return "Blurred at the right distance. Hold still; if it stays so, check sets the focus."
    if eye.refusal:
        return Refusal(eye.refusal).advice
    if missing := [side for side, seen in eye.glints.items() if not seen]:
        return f"Aim the {' and the '.join(missing)} light at your eye."
    if eye.mirrored > _MOST_MIRRORED:
        return "A bright scene is mirrored in your eye. Shade it if you can."
    return "Good. Fix the camera here."


def _measures(
    reading: Reading, lit: Frame, mirrored: float, glints: dict[str, bool]
) -> EyeMeasures:
    iris, quality, (height, width) = reading.eye.iris, reading.quality, lit.image.shape
    return EyeMeasures(
        x=round(float(iris.x / width), 2),
        y=round(float(iris.y / height), 2),
        iris_pixels=round(quality.iris_diameter),
        sharpness=round(float(quality.sharpness), 2),
        brightness=round(quality.brightness),
        glints=glints,
        mirrored=round(mirrored, 2),
        refusal=reading.refusal and reading.refusal.value,
    )


def _has_glint(eye: Eye, lit: Frame, unlit: Unlit) -> bool:
    """One that goes out with the lamp: a porch light leaves a glint too."""
    across, down = unlit.iris.x - eye.iris.x, unlit.iris.y - eye.iris.y
    moved = replace(eye, pupil=replace(eye.pupil, x=eye.pupil.x + across, y=eye.pupil.y + down))
    others = read_cornea(unlit.image, moved).glints
    return any(
        all(math.hypot(glint.x - other.x, glint.y - other.y) > _SAME_GLINT for other in others)
        for glint in read_cornea(lit.image, eye).glints
    )


def _mirrored(lit: Frame, aligned: Subtraction) -> float:
    """Daylight shows the same eye as a lamp does, but dimmer. What else it shows is mirrored."""
    on, off = _light(lit, aligned.iris), _light(aligned.unlit, aligned.unlit.iris)
    darkest, brightest = np.percentile(off - (1 - aligned.lamp_share) * on, [10, 90])
    return float((brightest - darkest) / max(np.percentile(on, 75), 1e-4))


def _light(frame: Frame | Unlit, iris: Boundary) -> NDArray[np.float64]:
    """Over the cornea, at a gain of 1."""
    cornea = _around(frame.image, iris, _CORNEA)
    greys = cv2.resize(cornea, (_SAMPLES, _SAMPLES), interpolation=cv2.INTER_AREA)
    return np.asarray((greys / 255) ** GAMMA / frame.gain, np.float64)


def _around(image: NDArray[np.uint8], iris: Boundary, radii: float) -> NDArray[np.uint8]:
    side = max(1, round(2 * radii * iris.radius))
    return np.asarray(cv2.getRectSubPix(image, (side, side), (iris.x, iris.y)), np.uint8)


def _overview(image: NDArray[np.uint8], reading: Reading | None) -> Thumbnail:
    if reading:
        iris, image = reading.eye.iris, image.copy()
        pen = image.shape[1] // 60  # Wide enough to last through the shrinking.
        cv2.circle(image, (round(iris.x), round(iris.y)), round(iris.radius) + pen, _OUTLINE, pen)
    return _thumbnail(image, _FRAME_WIDTH)


def _thumbnail(image: NDArray[np.uint8], width: int) -> Thumbnail:
    size = width, round(width * image.shape[0] / image.shape[1])
    return Thumbnail(width, cv2.resize(image, size, interpolation=cv2.INTER_AREA).tobytes())
