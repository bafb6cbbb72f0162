"""What comes between an iris and the camera: lashes, mirrored scenes and printed contact lenses.

Each is drawn upright, as a camera sees it, and is laid on a strip anew each time that is shown.
"""

import math
from functools import cache

import cv2
import numpy as np

from edge_iris.simulation.fields import Field, blurred, clouds, step
from edge_iris.simulation.lids import Lids
from edge_iris.simulation.outlooks import OUTLOOK_KINDS, Outlook, mirrored
from edge_iris.simulation.pose import Pose
from edge_iris.simulation.scene import Anatomy, Scene
from edge_iris.vision.encoding.unwrap import smooth_around
from training.irises import varied_pattern
from training.optics import Rng, spread

_SIDE, _RADIUS = 224, 88.0
_CENTRE = ((_SIDE - 1) / 2,) * 2
_STOCK = 400  # Drawings of each kind. Each is moved, turned and scaled every time that it is used.


def under_lashes(fine: Field, places: Field, rng: Rng) -> Field:
    """Adds hanging lashes, and the softer streaks of their shadows and mirror images."""
    for soft in (False, True):
        if rng.uniform() < 0.75:
            cover = _sampled(_lashes(int(rng.integers(_STOCK)), soft), places, rng, 0.15)
            fine = fine * (1 - (spread(rng, 0.1, 0.6) if soft else rng.uniform(0.3, 0.9)) * cover)
    return fine


def mirroring(fine: Field, places: Field, rng: Rng) -> Field:
    view = _sampled(_outlook(int(rng.integers(_STOCK))), places, rng, 0.08)
    return fine + view * np.float32(spread(rng, 0.05, 0.45) * np.median(fine))


def under_print(fine: Field, places: Field, visible: Field, rng: Rng) -> tuple[Field, Field]:
    """Also returns how far the print covers each point, were nothing in front of it."""
    out = cv2.magnitude(*(places + rng.normal(0, 0.015, (2, 1, 1)).astype(np.float32)))
    ring = step(out - rng.uniform(0.44, 0.7), rng.uniform(0.02, 0.07))
    ring *= step(rng.uniform(0.95, 1.1) - out, 0.02)
    shade = cv2.resize(smooth_around(_halved(fine), (9, 3)), fine.shape[::-1])
    own_contrast = (
        np.abs(fine / (shade + 0.01) - 1)[visible > 0.7].mean() if visible.max() > 0.7 else 0
    )
    contrast = max(spread(rng, 0.045, 0.25), 1.7 * float(own_contrast))
    pattern = _sampled(_print(int(rng.integers(_STOCK))), places, rng, 0.01, turn=180)
    tint = rng.choice([1, rng.uniform(0.6, 1.4)])
    ink = shade * np.float32(tint) * np.maximum(1 + contrast * pattern, 0.1)
    cover = ring * visible * np.float32(min(rng.uniform(0.45, 1.4), 1))
    return fine + cover * (ink - fine), ring


def noise(places: Field, iris_radius: float, rng: Rng) -> Field:
    """A sensor's noise, of about unit spread, as the strip's sampling stretches it."""
    x, y = places * np.float32(iris_radius) + rng.uniform(150, 360, (2, 1, 1)).astype(np.float32)
    return cv2.remap(_grain(int(rng.integers(3))), x, y, cv2.INTER_LINEAR)


def _halved(fine: Field) -> Field:
    return cv2.resize(fine, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _sampled(drawing: Field, places: Field, rng: Rng, shift: float, turn: float = 7) -> Field:
    angle, scale = math.radians(rng.normal(0, turn)), _RADIUS * rng.uniform(0.88, 1.12)
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    move = np.array([[cos, sin], [-sin, cos]], np.float32) * [rng.choice([-1, 1]), 1]
    middle = rng.normal(_CENTRE, shift * _RADIUS)[:, None]
    x, y = (move @ places.reshape(2, -1) + middle).astype(np.float32).reshape(places.shape)
    return cv2.remap(drawing, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


@cache
def _lashes(seed: int, soft: bool) -> Field:
    rng = np.random.default_rng([seed, soft, 18])
    anatomy = Anatomy(
        upper_lid=rng.uniform(0.3, 0.9),
        lower_lid=1.3,
        lashes=int(rng.integers(25, 130)),
        lash_length=rng.uniform(1, 2) if soft else rng.uniform(0.6, 1.4),
        lash_width=rng.uniform(0.015, 0.05) if soft else rng.uniform(0.008, 0.025),
        lash_droop=1,
        lash_line=0,
        lash_clumping=rng.uniform(0, 0.9),
        lash_blur=rng.uniform(0.012, 0.04) if soft else rng.uniform(0.006, 0.018),
    )
    scene = Scene(0, size=(_SIDE, _SIDE), centre=_CENTRE, iris_radius=_RADIUS, anatomy=anatomy)
    pose = Pose(scene)
    return Lids(scene, pose, rng).hair() * step(rng.uniform(0.5, 1.2) - pose.y, 0.4)


@cache
def _outlook(seed: int) -> Field:
    kinds = *OUTLOOK_KINDS, "window", "blinds"  # These two are the commonest.
    kind = kinds[seed % len(kinds)]
    view = mirrored(Outlook(kind, seed), _CENTRE, _RADIUS, (_SIDE, _SIDE))
    return view / (view.max() + 1e-6)


@cache
def _print(seed: int) -> Field:
    """Spokes, specks, a printer's grid of dots, or a picture of an iris. Its spread is about 1."""
    rng, shape = np.random.default_rng([seed, 19]), (_SIDE, _SIDE)
    match rng.choice(["spokes", "specks", "grid", "iris"], p=[0.35, 0.35, 0.15, 0.15]):
        case "spokes":
            cells = rng.standard_normal((int(rng.integers(2, 14)), int(spread(rng, 35, 200))))
            pattern = _wrapped(cv2.resize(cells, (512, 64), interpolation=cv2.INTER_CUBIC))
        case "specks":
            pattern = blurred(rng.standard_normal(shape, np.float32), spread(rng, 0.9, 4.5))
        case "grid":
            waves = np.cos(np.arange(_SIDE) * math.tau / rng.uniform(4, 11))
            pattern = waves + waves[:, None] + rng.uniform(0.3, 1.5) * clouds(rng, shape, 9)
        case _:
            pattern = _wrapped(varied_pattern(seed)[:40])
    pattern = pattern / pattern.std()
    if rng.uniform() < 0.35:  # Ink is either there or not.
        pattern = np.sign(pattern - rng.uniform(-0.8, 0.8))
    pattern = blurred(pattern.astype(np.float32), rng.uniform(0.7, 1.5))
    return (pattern - pattern.mean()) / pattern.std()


def _wrapped(polar: Field) -> Field:
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
    source = np.ascontiguousarray(polar.T, np.float32)
    return cv2.warpPolar(source, (_SIDE, _SIDE), _CENTRE, 1.25 * _RADIUS, flags)


@cache
def _grain(kind: int) -> Field:
    grain = blurred(
        np.random.default_rng(kind).standard_normal((512, 512), np.float32), 0.35 * kind
    )
    return 1.3 * grain / grain.std()
