"""Scenes far more varied than any one camera's, so that the networks learn eyes, not a sensor."""

import math
from dataclasses import replace

import cv2
import numpy as np

from edge_iris.simulation.eyes import Rendered, render
from edge_iris.simulation.fields import clouds, paint, step, to_bytes
from edge_iris.simulation.pose import Pose
from edge_iris.simulation.rooms import draw_room
from edge_iris.simulation.scene import Anatomy, Look, Scene

Rng = np.random.Generator


def varied_eye(
    rng: Rng, size: tuple[int, int], centre: tuple[float, float], radius: float, shut: bool = False
) -> Rendered:
    """An eye of any look, perhaps seen through an instrument or cut out and set in a room."""
    instrument = not shut and rng.uniform() < 0.16
    visible_light = rng.uniform() < (0.8 if instrument else 0.25)
    dilation = rng.uniform(0.16, 0.45) if visible_light else rng.uniform(0.2, 0.72)
    scene = Scene(
        identity=int(rng.integers(250)),
        seed=int(rng.integers(2**31)),
        size=size,
        centre=centre,
        iris_radius=radius,
        dilation=dilation,
        tilt=rng.normal(0, 11) if rng.uniform() < 0.93 else rng.uniform(-90, 90),
        gaze=(float(np.clip(rng.normal(0, 0.2), -0.55, 0.55)), rng.normal(0, 0.1)),
        openness=rng.uniform(0, 0.06) if shut else min(1.0, 1.1 - abs(rng.normal(0, 0.21))),
        glints=_glints(rng, dilation),
        glasses=rng.uniform() < 0.12,
        blur=radius * rng.choice([0.005, 0.01, 0.018, 0.04], p=[0.35, 0.35, 0.22, 0.08]),
        noise=0,
        exposure=rng.choice([1, rng.uniform(1, 1.35)]),
        look=_visible_look(rng) if visible_light else _infrared_look(rng),
        anatomy=_anatomy(rng),
    )
    if not shut:
        scene = replace(scene, openness=max(scene.openness, 0.42))
    if instrument:
        wide = replace(scene.anatomy, upper_lid=rng.uniform(1.1, 2), lower_lid=rng.uniform(1.1, 2))
        scene = replace(scene, anatomy=replace(wide, half_width=3), openness=1, glasses=False)
        scene = replace(scene, gaze=(scene.gaze[0] / 2, scene.gaze[1] / 2))
    eye = render(scene)
    canvas, pose = eye.image.astype(np.float32) / 255, Pose(scene)
    hidden = _add_marks(canvas, pose, rng)
    if instrument:
        aperture = pose.distance_from(rng.normal(0, 0.06), rng.normal(0, 0.06))
        outside = step(aperture - rng.uniform(1.08, 1.5), rng.uniform(0.01, 0.03))
        paint(canvas, rng.uniform(0, 0.06), outside)
        hidden = np.maximum(hidden, outside)
    if rng.uniform() < 0.2:
        hidden = np.maximum(hidden, _cut_out(canvas, centre, radius, rng))
    return Rendered(to_bytes(canvas), eye.pupil, eye.iris, eye.visible * (1 - hidden))


def _infrared_look(rng: Rng) -> Look:
    iris = rng.uniform(0.22, 0.72)
    return Look(
        pupil=iris * rng.uniform(0.02, 0.45),
        iris=iris,
        sclera=iris + rng.choice([rng.uniform(-0.04, 0.14), rng.uniform(0.1, 0.45)]),
        skin=max(iris + rng.uniform(-0.05, 0.5), 0.35),
        hair=iris * rng.uniform(0.05, 0.6),
        texture=rng.uniform(0.02, 0.15),
        rim=rng.uniform(0.04, 0.32),
        inner_zone=rng.choice([0, rng.uniform(-0.25, 0.25)], p=[0.7, 0.3]),
        shading=rng.uniform(0, 0.11),
        pupil_haze=rng.choice([0, iris * rng.uniform(0, 0.35)]),
        ruff=rng.uniform(-0.25, 0.3),
        limbus_softness=rng.uniform(0.03, 0.12),
        pupil_softness=rng.uniform(0.003, 0.025),
        lid_shadow=rng.uniform(0, 0.75) ** 1.5,
        skin_grain=rng.uniform(0, 0.27) ** 2,
        uneven_light=rng.uniform(0, 0.16),
        reflections=rng.choice([0, rng.uniform(0, 0.2)]),
    )


def _visible_look(rng: Rng) -> Look:
    iris = rng.uniform(0.14, 0.62)
    inner_zone = rng.choice([0, rng.uniform(0.05, 0.45)], p=[0.4, 0.6])
    inner = iris * (1 - inner_zone)
    return replace(
        _infrared_look(rng),
        inner_zone=inner_zone,
        pupil=inner * rng.choice([rng.uniform(0.1, 0.6), rng.uniform(0.45, 0.8)]),
        pupil_haze=inner * rng.uniform(0, 0.45),
        iris=iris,
        sclera=rng.uniform(iris + 0.2, 1.25),
        skin=rng.uniform(0.3, 1.0),
        texture=rng.uniform(0.05, 0.28),
        rim=rng.uniform(0, 0.55),
        ruff=rng.uniform(-0.15, 0.3),
        limbus_softness=rng.uniform(0.02, 0.09),
        reflections=rng.uniform(0, 0.2),
    )


def _anatomy(rng: Rng) -> Anatomy:
    return Anatomy(
        pupil_offset=(rng.normal(0, 0.045), rng.normal(0, 0.035)),
        pupil_ellipticity=abs(rng.normal(0, 0.03)),
        half_width=rng.uniform(1.7, 2.9),
        upper_lid=rng.uniform(0.55, 1.25),
        lower_lid=rng.uniform(0.58, 1.25),
        lashes=int(rng.integers(15, 190)),
        lash_length=rng.uniform(0.2, 0.95),
        lash_width=rng.uniform(0.01, 0.036),
        lash_droop=rng.choice([0, rng.uniform(), 1]),
        lash_line=rng.uniform(0, 1.1),
        lash_blur=rng.choice([0, rng.uniform(0, 0.025)]),
        brow_height=rng.uniform(1.9, 3.8),
    )


def _glints(rng: Rng, dilation: float) -> tuple[tuple[float, float, float], ...]:
    x, y = rng.normal(0, 0.3 * dilation, 2)
    match rng.choice(["none", "dots", "ring of dots", "ring"], p=[0.16, 0.44, 0.22, 0.18]):
        case "dots":
            spread, size = rng.choice([0.04, 0.15, 0.35]), rng.uniform(0.025, 0.1)
            places = rng.normal((x, y), spread, (rng.integers(1, 5), 2))
            return tuple((across, down, size) for across, down in places)
        case "ring of dots":
            reach = rng.uniform(0.1, 0.24)
            inner = _ring(x, y, reach, int(rng.integers(6, 11)), rng.uniform(0.018, 0.048))
            return inner + _ring(x, y, 2 * reach, int(rng.integers(0, 14)), 0.008)
        case "ring":
            return _ring(x, y, rng.uniform(0.045, 0.13), 24, rng.uniform(0.012, 0.03))
        case _:
            return ()


def _ring(
    x: float, y: float, reach: float, count: int, size: float
) -> tuple[tuple[float, float, float], ...]:
    angles = np.linspace(0, math.tau, count, endpoint=False)
    return tuple((x + reach * math.cos(at), y + reach * math.sin(at), size) for at in angles)


def _add_marks(canvas: np.ndarray, pose: Pose, rng: Rng) -> np.ndarray:
    """Adds moles, shiny skin and stray hair, and returns what the hair hides."""
    away = step(pose.distance_from(0, 0, 1.6) - 1.3, 0.1)
    if rng.uniform() < 0.3:
        moles = np.column_stack([rng.normal(0, 3, (4, 2)), rng.uniform(0.04, 0.45, 4)])
        paint(canvas, rng.uniform(0, 0.4), pose.dots(moles) * away)
    if rng.uniform() < 0.35:
        shine = clouds(rng, pose.shape, pose.radius / 22) + clouds(rng, pose.shape, pose.radius)
        canvas += rng.uniform(0.05, 0.3) * np.clip(shine - 1.2, 0, 1) * away
    if rng.uniform() > 0.1:
        return np.zeros_like(canvas)
    count, travel = int(rng.integers(1, 30)), np.linspace(0, 1, 8)[:, None]
    roots = rng.normal((rng.normal(0, 2), -4), (0.8, 0.3), (count, 1, 2))
    fall = rng.normal((rng.normal(0, 1), 4), 0.6, (count, 1, 2))
    strands = pose.strokes(roots + fall * travel + rng.normal(0, 0.6, 2) * travel**2, 0.025)
    paint(canvas, rng.uniform(0, 0.3), strands)
    return np.minimum(2 * strands, 1)


def _cut_out(
    canvas: np.ndarray, centre: tuple[float, float], radius: float, rng: Rng
) -> np.ndarray:
    """Replaces all but a rectangle around the eye, as a frame's edge or a collage would."""
    outside = np.ones_like(canvas)
    near = np.array(centre) - radius * rng.uniform((0.8, 0.8), (3.4, 2.4))
    far = np.array(centre) + radius * rng.uniform((0.8, 0.8), (3.4, 2.4))
    cv2.rectangle(outside, near.astype(int).tolist(), far.astype(int).tolist(), 0, -1)
    size = (canvas.shape[1], canvas.shape[0])
    paint(canvas, draw_room(rng, size) if rng.uniform() < 0.5 else rng.uniform() ** 2, outside)
    return outside
