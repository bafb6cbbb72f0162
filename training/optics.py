"""Lamps, reflections and cameras far more varied than any one door's."""

import math

import cv2
import numpy as np

from edge_iris.simulation.camera import GAMMA, Optics, defocused, develop, to_light
from edge_iris.simulation.drawing import Drawing
from edge_iris.simulation.fields import blurred, clouds, step
from edge_iris.simulation.outlooks import OUTLOOK_KINDS, Outlook, mirrored
from edge_iris.simulation.pose import Pose
from edge_iris.simulation.scene import Spot

Rng = np.random.Generator

_HIDING = 1.17  # A reflection hides the iris where it raises the tone by this factor.


def spread(rng: Rng, low: float, high: float) -> float:
    """A value that is as likely in one octave as in another."""
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def varied_glints(rng: Rng, dilation: float) -> tuple[tuple[Spot, ...], float]:
    """The lamps' reflections, and the strength of each."""
    x, y = rng.normal(0, 0.3 * dilation, 2)
    match rng.choice(["none", "dots", "ring of dots", "ring"], p=[0.14, 0.58, 0.15, 0.13]):
        case "dots":
            apart, size = rng.choice([0.04, 0.15, 0.3, 0.4]), spread(rng, 0.02, 0.1)
            places = rng.normal((x, y), apart, (rng.choice([1, 1, 2, 2, 3, 4]), 2))
            spots = tuple((*place, size * rng.uniform(0.8, 1.2)) for place in places)
            return spots, spread(rng, 0.08, 5)
        case "ring of dots":
            size = rng.uniform(0.018, 0.048)
            spots = _ring(x, y, rng.uniform(0.1, 0.24), int(rng.integers(6, 11)), size)
            return spots, spread(rng, 0.7, 3) * 120 * size**2
        case "ring":
            size = rng.uniform(0.012, 0.03)
            return _ring(x, y, rng.uniform(0.045, 0.13), 20, size), spread(rng, 0.01, 0.12)
        case _:
            return (), 1


def _ring(x: float, y: float, reach: float, count: int, size: float) -> tuple[Spot, ...]:
    angles = np.linspace(0, math.tau, count, endpoint=False)
    return tuple((x + reach * math.cos(at), y + reach * math.sin(at), size) for at in angles)


def add_outlook(light: np.ndarray, drawing: Drawing, rng: Rng) -> np.ndarray:
    """Mirrors a door's surroundings in the cornea, and returns what they hide."""
    scene = drawing.scene
    kind = OUTLOOK_KINDS[rng.choice(len(OUTLOOK_KINDS), p=[0.4, 0.25, 0.12, 0.11, 0.12])]
    place = np.array(scene.centre) + rng.normal(0, 0.1, 2) * scene.iris_radius
    size = scene.iris_radius * rng.uniform(0.75, 1.15)
    view = mirrored(Outlook(kind, int(rng.integers(2**31))), tuple(place), size, light.shape)
    view /= view.max() + 1e-6
    if rng.uniform() < 0.7:
        view *= drawing.opening * drawing.iris
    tone, iris = light ** (1 / GAMMA), scene.look.iris
    rise = spread(rng, 0.04, 0.2) if kind in ("blinds", "railings") else spread(rng, 0.08, 0.7)
    if rng.uniform() < 0.15:  # An unlit frame was taken away, and the eye had moved a little.
        left_over = view - np.roll(view, rng.integers(-2, 3, 2), (0, 1)) * rng.uniform(0.8, 1.1)
        light[:] = np.maximum(light + left_over * rise * iris**GAMMA, 0)
        view = np.abs(left_over)
    elif rng.uniform() < 0.5:
        light += view * ((iris * (1 + rise)) ** GAMMA - iris**GAMMA)
    else:  # Some cameras are nearly linear, and show a reflection as brightly on iris as on pupil.
        light[:] = to_light(tone + view * iris * rise)
    # Its edges mislead the code most, so the gaps between panes are hidden too.
    margin = np.ones((1 + 2 * round(0.04 * scene.iris_radius),) * 2, np.uint8)
    return step(cv2.dilate(view, margin) * rise - (_HIDING - 1), 0.02)


def photographed(light: np.ndarray, pose: Pose, rng: Rng) -> tuple[np.ndarray, float]:
    """The picture, and its blur in the worse direction as a Gaussian's sigma in iris radii."""
    if rng.uniform() < 0.25:  # A lamp to one side, or the shadow of a hood.
        slope = rng.normal(0, 0.25, 2) @ np.stack([pose.x, pose.y], axis=1)
        slope += rng.uniform(0, 0.3) * clouds(rng, pose.shape, 2 * pose.radius)
        light = light * np.exp(slope.clip(-2, 1.5), dtype=np.float32)
    blur = rng.choice([0.005, 0.01, 0.018, spread(rng, 0.02, 0.1)], p=[0.33, 0.34, 0.23, 0.1])
    defocus = spread(rng, 0.03, 0.42) if rng.uniform() < 0.22 else 0
    shake = spread(rng, 0.04, 0.35) if rng.uniform() < 0.05 else 0
    if rng.uniform() < 0.3:  # Glints that an earlier step has clipped, as in a print.
        light = np.minimum(light, 1.1)
    if shake:
        light = _shaken(light, shake * pose.radius, rng.uniform(0, 180))
    if rng.uniform() < 0.35:
        light = _veiled(light, pose.radius, rng)
    haze = rng.uniform(0, 0.8) ** 1.5 if rng.uniform() < 0.2 else 0
    light = defocused(light, defocus * pose.radius)
    if rng.uniform() < 0.1:  # The difference of two frames is noisiest where it is darkest.
        grain = rng.standard_normal(light.shape, np.float32)
        light = light + grain * np.float32(spread(rng, 0.02, 0.2) * np.median(light))
    image = develop(light, Optics(0, blur * pose.radius, haze, noise=0), rng)
    return image, math.sqrt(blur**2 + defocus**2 / 4 + shake**2 / 12)


def _shaken(light: np.ndarray, length: float, degrees: float) -> np.ndarray:
    reach = math.ceil(length / 2) + 1
    line = np.zeros((2 * reach + 1,) * 2, np.float32)
    line[reach] = np.clip(length / 2 + 0.5 - np.abs(np.arange(-reach, reach + 1)), 0, 1)
    line = cv2.warpAffine(line, cv2.getRotationMatrix2D((reach, reach), degrees, 1), line.shape)
    return cv2.filter2D(light, -1, line / line.sum())


def _veiled(light: np.ndarray, iris_radius: float, rng: Rng) -> np.ndarray:
    """Light that strays only a little way, as through a lens not coated for infrared."""
    small = cv2.resize(light, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    veil = cv2.resize(blurred(small, spread(rng, 0.12, 0.8) * iris_radius / 4), light.shape[::-1])
    share = rng.uniform(0.05, 0.8)
    return (1 - share) * light + share * veil
