"""The reader head that the simulator assumes, which is the one in docs/reader-head.md.

Places are in centimetres from the lens: x to the picture's right, y down and z away from the door.
"""

import math
from functools import lru_cache

Place = tuple[float, float, float]

WORKING_CM = 15.0  # Every light is aimed at the point this far in front of the lens.
NEAREST_CM, FURTHEST_CM = 12.0, 22.0  # A visitor may stop anywhere between these distances,
MOST_ASIDE_CM, MOST_UP_CM = 6.0, 4.0  # and this far from the camera's axis.

# A Camera Module 3 with its pixels binned two by two sees its whole field of 66 by 41 degrees.
FRAME_SIZE = (2304, 1296)
BINNING = 2
FOCAL_PIXELS = 1748.0
FULL_WELL = 24_000  # Electrons in a binned pixel that shows white at a gain of 1.
READ_NOISE = 4.0  # Electrons.
EXPOSING_SECONDS = 0.026  # An exposure of 8 ms, and 18 ms for the shutter to roll down the sensor.
FRAMES_IN_PIPELINE = 1  # A frame is delivered while this many later ones are exposed.
CONTROL_DELAY_FRAMES = 5  # A change of gain or lens shows this late.
USUAL_GAIN = 4.0  # It exposes an eye well under one lamp at the working distance.

LAMP_CM = 6.0  # The infrared lamps are this far to each side of the lens.
LAMP_HALF_ANGLE = 20.0  # Degrees off a beam's axis at which it has half its strength.
WHITE_LEDS = 3  # They stand side by side, and are taken as one place.
WHITE_CM = 5.0  # They are this far below the lens.
WHITE_CANDELA, WHITE_HALF_ANGLE = 3.5, 30.0  # Of each.

# The daylight on a face, in lux, that is as bright to the camera as one lamp, behind each filter.
LONG_PASS_LUX = 1100.0  # A common 720 nm long-pass.
BAND_PASS_LUX = 7 * LONG_PASS_LUX  # An 850 nm band-pass, 40 nm wide.


@lru_cache(maxsize=64)
def lamp_light(side: int, at: Place) -> float:
    """The light of the lamp on that side (1 or -1), against its light at the working distance."""
    lamp = (side * LAMP_CM, 0.0, 0.0)
    return _beam(lamp, LAMP_HALF_ANGLE, at) / _beam(lamp, LAMP_HALF_ANGLE, (0, 0, WORKING_CM))


@lru_cache(maxsize=8)
def white_lux(at: Place) -> float:
    """The light of one white LED."""
    return WHITE_CANDELA * 1e4 * _beam((0, WHITE_CM, 0), WHITE_HALF_ANGLE, at)


def transmission(at: Place) -> float:
    """The lens and the band-pass both pass less light toward the edge of the picture."""
    return (at[2] / math.hypot(*at)) ** 6


def _beam(source: Place, half_angle: float, at: Place) -> float:
    axis = [to - start for to, start in zip((0, 0, WORKING_CM), source, strict=True)]
    ray = [to - start for to, start in zip(at, source, strict=True)]
    reach = math.hypot(*ray)
    cosine = sum(a * b for a, b in zip(axis, ray, strict=True)) / (reach * math.hypot(*axis))
    narrowness = math.log(0.5) / math.log(math.cos(math.radians(half_angle)))
    return float(max(cosine, 0.0) ** narrowness / reach**2)
