"""Measures, moment by moment, what an installer needs to know to aim the camera."""

import math
from collections import deque
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from statistics import median_low

import cv2
import numpy as np

from edge_iris.door.ipc.glimpse import EyeMeasures, Glimpse, Thumbnail
from edge_iris.door.scanner.doorway import Doorway
from edge_iris.door.scanner.feedback import Feedback
from edge_iris.door.scanner.setup.focusing import watch_with_lens_held
from edge_iris.door.scanner.watch import View, views
from edge_iris.vision.eye import Boundary
from edge_iris.vision.refusal import Refusal
from edge_iris.vision.tracking.glints import read_cornea
from edge_iris.vision.tracking.picture import Grey, Region, moved
from edge_iris.vision.tracking.shots import EyeShot
from edge_iris.vision.tracking.tones import Light, light_of
from edge_iris.vision.tracking.unlit import Subtraction, Unlit

_MOST_MIRRORED = 0.04  # Rendered blinds give more, and daylight alone gives about 0.02.
_FRAME_WIDTH, _EYE_WIDTH = 128, 64
_OUTLINE = 255
_CORNEA, _SAMPLES = 0.6, 24  # Iris radii that no lid reaches, and points across them.
_SAME_GLINT = 0.12  # Iris radii.
_SIZE_SLACK = 0.12
_GLIMPSE_SECONDS = 0.25
_MOST_OFF_CENTRE = 0.25  # Of the frame.
_NO_EYE = "No eye. Look into the mirror, and turn the camera until your eye shows."


def glimpses(doorway: Doorway, feedback: Feedback, seconds: float) -> Generator[Glimpse]:
    """Each is a lit frame and an unlit one, as a visit sees them. Close it to end the lights."""
    optics, next_at = doorway.optics, 0.0
    wanted = round(optics.iris_pixels)
    glints: dict[str, bool] = {}
    mirrored: deque[float] = deque(maxlen=3)  # A blink in the unlit frame would pass for a scene.
    watch = watch_with_lens_held(doorway)
    with closing(views(doorway, watch, feedback, seconds + _GLIMPSE_SECONDS)) as seen:
        for view in seen:
            pictures, eye, advice = [], None, _NO_EYE
            if view.shots:
                shot = view.shots[0]
                unlit = Unlit(view.unlit.picture.read(shot.region), view.unlit.gain, shot.iris)
                aligned = Subtraction.of(shot.image, view.lit.gain, shot.iris, unlit)
                mirrored.append(_mirrored(shot.image, aligned))
                if optics.has_lamps and view.lit.lamp:
                    glints[view.lit.lamp.name.lower()] = _has_glint(shot, aligned.unlit)
                pictures = [
                    _thumbnail(_around(image, shot.iris, 1.4), _EYE_WIDTH)
                    for image in (shot.image, unlit.image)
                ]
                eye = _measures(view, median_low(mirrored), dict(sorted(glints.items())))
                advice = advice_on(eye, wanted)
            else:
                glints.clear()
            if view.lit.ended < next_at:
                continue
            next_at, pictures = view.lit.ended + _GLIMPSE_SECONDS, [_overview(view), *pictures]
            yield Glimpse(pictures, wanted, round(view.lit.gain, 2), eye, advice)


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
    missing = [side for side, seen in eye.glints.items() if not seen]
    # A lamp that misses the eye leaves it to the daylight.
    if eye.refusal and not (eye.refusal == Refusal.OUTSHONE and len(missing) == 1):
        return Refusal(eye.refusal).advice
    if missing:
        return f"Aim the {' and the '.join(missing)} light at your eye."
    if eye.mirrored > _MOST_MIRRORED:
        return "A bright scene is mirrored in your eye. Shade it if you can."
    return "Good. Fix the camera here."


def _measures(view: View, mirrored: float, glints: dict[str, bool]) -> EyeMeasures:
    reading = view.readings[0]
    iris, quality, (height, width) = reading.eye.iris, reading.quality, view.lit.picture.shape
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


def _has_glint(shot: EyeShot, unlit: Unlit) -> bool:
    """One that goes out with the lamp: a porch light leaves a glint too."""
    eye = moved(shot.reading.eye, -shot.region.left, -shot.region.top)
    across, down = unlit.iris.x - eye.iris.x, unlit.iris.y - eye.iris.y
    shifted = replace(eye, pupil=replace(eye.pupil, x=eye.pupil.x + across, y=eye.pupil.y + down))
    others = read_cornea(unlit.image, shifted).glints
    return any(
        all(math.hypot(glint.x - other.x, glint.y - other.y) > _SAME_GLINT for other in others)
        for glint in read_cornea(shot.image, eye).glints
    )


def _mirrored(lit: Grey, aligned: Subtraction) -> float:
    """Daylight shows the same eye as a lamp does, but dimmer. What else it shows is mirrored."""
    on = _cornea(lit, aligned.iris) / aligned.gain
    off = _cornea(aligned.unlit.image, aligned.unlit.iris) / aligned.unlit.gain
    darkest, brightest = np.percentile(off - (1 - aligned.lamp_share) * on, [10, 90])
    return float((brightest - darkest) / max(np.percentile(on, 75), 1e-4))


def _cornea(image: Grey, iris: Boundary) -> Light:
    light = light_of(_around(image, iris, _CORNEA))
    return np.asarray(cv2.resize(light, (_SAMPLES, _SAMPLES), interpolation=cv2.INTER_AREA))


def _around(image: Grey, iris: Boundary, radii: float) -> Grey:
    side = max(1, round(2 * radii * iris.radius))
    return np.asarray(cv2.getRectSubPix(image, (side, side), (iris.x, iris.y)), np.uint8)


def _overview(view: View) -> Thumbnail:
    picture = view.lit.picture
    step = max(1, 2 ** int(math.log2(picture.shape[1] / _FRAME_WIDTH / 2)))
    image = picture.read(Region.whole(picture.shape, int(step))).copy()
    for iris in (reading.eye.iris for reading in view.readings):
        pen = image.shape[1] // 60  # It must be wide enough to last through the shrinking.
        centre = round(iris.x / step), round(iris.y / step)
        cv2.circle(image, centre, round(iris.radius / step) + pen, _OUTLINE, pen)
    return _thumbnail(image, _FRAME_WIDTH)


def _thumbnail(image: Grey, width: int) -> Thumbnail:
    size = width, round(width * image.shape[0] / image.shape[1])
    return Thumbnail(width, cv2.resize(image, size, interpolation=cv2.INTER_AREA).tobytes())
