"""From an eye to the paper's strip: lids, lashes, the collarette band and the rubber sheet."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.eye import Eye

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

# The paper gives no size; this is the one that yields its 4 x 120 and 16 x 120 matrices.
ROWS, COLUMNS = 20, 240
MIDDLE_ROWS = slice(4, 12)
# The share of the way from pupil to limbus that counts as the collarette band.
COLLARETTE = 0.5

# Every eye is brought to about the scale of CASIA's, so that sizes in pixels hold for any camera.
RADIUS = 100
_CENTRE = RADIUS + 10
_Y, _X = np.indices((2 * _CENTRE + 1,) * 2) - _CENTRE

# Brightness is in units of the iris's median, and these edges in such units per pixel.
_EDGE_LOW, _EDGE_HIGH = 0.01, 0.02
_LID_VOTES = 35
_LID_TILT = np.radians(25)
_LASH_RESPONSE = -0.1
_CLUMP_VARIANCE = 0.005
_CLUMP_BRIGHTNESS = 0.6


@dataclass(frozen=True, slots=True)
class CentredEye:
    """An eye with its iris of `RADIUS` in the middle; the pupil is placed from that middle."""

    pixels: Floats
    pupil_x: float
    pupil_y: float
    pupil_radius: float

    def ring(self, margin: float = 0.0) -> Mask:
        """Between the two circles, and at least `margin` pixels from both."""
        outside_pupil = np.hypot(_X - self.pupil_x, _Y - self.pupil_y) > self.pupil_radius + margin
        return np.asarray(outside_pupil & (np.hypot(_X, _Y) < RADIUS - margin))

    def brightness(self) -> Floats:
        """The pixels in units of the iris's median."""
        return self.pixels / max(float(np.median(self.pixels[self.ring()])), 1.0)


def centre(grey: NDArray[np.uint8], eye: Eye) -> CentredEye:
    """Crop and scale a frame around its iris."""
    scale = RADIUS / eye.iris.radius
    side = round(len(_X) / scale)
    crop = cv2.getRectSubPix(grey, (side, side), (eye.iris.x, eye.iris.y), patchType=cv2.CV_32F)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return CentredEye(
        np.asarray(cv2.resize(crop, _X.shape, interpolation=method), np.float32),
        (eye.pupil.x - eye.iris.x) * scale,
        (eye.pupil.y - eye.iris.y) * scale,
        eye.pupil.radius * scale,
    )


def eyelids(eye: CentredEye) -> Mask:
    """All beyond two level lines, each through the point where a lid's Hough line meets the limbus.

    Of a line's two meeting points, the one nearer the pupil is used.
    """
    slope = cv2.Sobel(cv2.GaussianBlur(eye.brightness(), (0, 0), 3), cv2.CV_32F, 0, 1, scale=1 / 8)
    # Canny takes whole numbers. With no sideways gradient it finds only edges that lie level.
    unit = 10_000
    down = np.clip(slope * unit, -unit, unit).astype(np.int16)
    edges = cv2.Canny(np.zeros_like(down), down, _EDGE_LOW * unit, _EDGE_HIGH * unit) > 0
    edges &= eye.ring(margin=10)
    covered = np.zeros(_X.shape, bool)
    for side in (-1, 1):
        outwards = side * (_Y - eye.pupil_y)
        heights = _lid_heights(edges & (outwards > eye.pupil_radius / 2))
        if heights:
            nearest = min(side * (height - eye.pupil_y) for height in heights)
            covered |= outwards >= max(nearest, eye.pupil_radius / 2)
    return covered


def _lid_heights(edges: Mask) -> list[float]:
    """Where the strongest nearly level line meets the limbus; empty if there is no such line."""
    lines = cv2.HoughLines(
        edges.astype(np.uint8),
        rho=3,
        theta=np.radians(2),
        threshold=_LID_VOTES,
        min_theta=np.pi / 2 - _LID_TILT,
        max_theta=np.pi / 2 + _LID_TILT,
    )
    if lines is None or not len(lines):  # OpenCV 4 gives None, and OpenCV 5 an empty array.
        return []
    rho, theta = lines.reshape(-1, 2)[0]
    from_centre = rho - _CENTRE * (np.cos(theta) + np.sin(theta))
    half_chord = np.sqrt(max(RADIUS**2 - from_centre**2, 0))
    return [
        float(from_centre * np.sin(theta) + end * half_chord * np.cos(theta)) for end in (-1, 1)
    ]


def eyelashes(eye: CentredEye) -> Mask:
    """Single lashes, by a 1-D Gabor filter's low output, and dark clumps of low variance."""
    brightness = eye.brightness()
    across = np.arange(-6, 7)
    envelope = np.exp(-(across**2) / (2 * 2.5**2))
    wave = np.cos(2 * np.pi * across / 8)
    gabor = envelope * (wave - np.average(wave, weights=envelope))
    single = cv2.filter2D(brightness, -1, gabor[None, :] / np.abs(gabor).sum()) < _LASH_RESPONSE
    mean = cv2.blur(brightness, (5, 5))
    variance = cv2.blur(brightness**2, (5, 5)) - mean**2
    # Low variance alone, as the paper has it, would also take every smooth part of the iris.
    return np.asarray(single | ((variance < _CLUMP_VARIANCE) & (mean < _CLUMP_BRIGHTNESS)))


def noise(eye: CentredEye) -> Mask:
    """Everything that the paper removes."""
    return eyelids(eye) | eyelashes(eye)


def rubber_sheet(eye: CentredEye, covered: Mask, band: float = COLLARETTE) -> Floats:
    """Sample rays from the pupil's centre over `band` of the ring; `covered` takes the mean."""
    angle = 2 * np.pi * np.arange(COLUMNS) / COLUMNS
    dx, dy = np.cos(angle), -np.sin(angle)
    along = eye.pupil_x * dx + eye.pupil_y * dy
    limbus = np.sqrt(np.maximum(along**2 + RADIUS**2 - eye.pupil_x**2 - eye.pupil_y**2, 0)) - along
    # The points on the two borders themselves are dropped.
    shares = np.linspace(0, band, ROWS + 2)[1:-1, None]
    reach = eye.pupil_radius + shares * (limbus - eye.pupil_radius)
    x = (_CENTRE + eye.pupil_x + reach * dx).astype(np.float32)
    y = (_CENTRE + eye.pupil_y + reach * dy).astype(np.float32)
    strip = np.asarray(cv2.remap(eye.pixels, x, y, cv2.INTER_LINEAR), np.float32)
    hidden = cv2.remap(covered.astype(np.uint8), x, y, cv2.INTER_NEAREST) > 0
    if not hidden.all():
        strip[hidden] = strip[~hidden].mean()
    return strip
