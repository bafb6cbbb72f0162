"""Scenes far more varied than any one camera's, so that the networks learn eyes, not a sensor."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from edge_iris.simulation.camera import GAMMA, to_light
from edge_iris.simulation.drawing import Drawing
from edge_iris.simulation.fields import blurred, clouds, paint, step
from edge_iris.simulation.pose import Pose
from edge_iris.simulation.rooms import draw_room
from edge_iris.simulation.scene import Anatomy, Look, Scene
from edge_iris.simulation.things import draw_thing, surface
from training.optics import Rng, add_outlook, photographed, spread, varied_glints

Size, Point = tuple[int, int], tuple[float, float]


@dataclass(frozen=True, slots=True)
class Shot:
    image: np.ndarray
    blur: float  # A Gaussian's sigma, in iris radii.
    masks: tuple[np.ndarray, ...] = ()  # Of an eye: its pupil, its disc and its visible iris.


def varied_thing(rng: Rng, size: Size, centre: Point, radius: float) -> Shot:
    pose = Pose(Scene(0, size=size, centre=centre, iris_radius=radius, tilt=rng.normal(0, 20)))
    tones = draw_room(rng, size) if rng.uniform() < 0.12 else draw_thing(pose, rng)
    return Shot(*photographed(to_light(tones), pose, rng))


def varied_eye(rng: Rng, size: Size, centre: Point, radius: float, shut: bool = False) -> Shot:
    """An eye of any look, perhaps printed, seen through an instrument, or set in a room."""
    instrument = not shut and rng.uniform() < 0.12
    scene = replace(_scene(rng, instrument), size=size, centre=centre, iris_radius=radius)
    if shut:
        scene = replace(scene, openness=rng.uniform(0, 0.06))
    drawing, pose = Drawing(scene), Pose(scene)
    light = drawing.light(glints=scene.glints)
    glare = light - drawing.matt
    if rng.uniform() < 0.2:  # A diffuser around the lamps glows beside their glints.
        glow = blurred(glare, rng.uniform(0.05, 0.14) * radius) * drawing.opening
        glow *= spread(rng, 0.15, 2) * scene.look.iris**GAMMA / (glow.max() + 1e-3)
        light, glare = light + glow, glare + glow
    hidden = step(blurred(np.minimum(glare / scene.look.iris**GAMMA, 2), 0.8) - 0.45, 0.15)
    if rng.uniform() < 0.15:
        light += _housing(pose, rng) * drawing.opening * scene.look.iris**GAMMA
    if rng.uniform() < 0.2:
        hidden = np.maximum(hidden, add_outlook(light, drawing, rng))
    canvas = light ** (1 / GAMMA)
    hidden = np.maximum(hidden, _add_marks(canvas, pose, rng))
    if instrument:
        aperture = pose.distance_from(rng.normal(0, 0.06), rng.normal(0, 0.06))
        outside = step(aperture - rng.uniform(1.08, 1.5), rng.uniform(0.01, 0.03))
        paint(canvas, rng.uniform(0, 0.06), outside)
        hidden = np.maximum(hidden, outside)
    elif rng.uniform() < 0.07:
        canvas = _printed(canvas, pose, rng)
    if rng.uniform() < 0.2:
        hidden = np.maximum(hidden, _cut_out(canvas, pose, centre, rng))
    image, blur = photographed(to_light(canvas * scene.exposure), pose, rng)
    return Shot(image, blur, (drawing.pupil, drawing.iris, drawing.visible * (1 - hidden)))


def _scene(rng: Rng, instrument: bool) -> Scene:
    visible_light = rng.uniform() < (0.8 if instrument else 0.2)
    dilation = rng.uniform(0.16, 0.45) if visible_light else rng.uniform(0.18, 0.72)
    glints, glint = varied_glints(rng, dilation)
    scene = Scene(
        identity=int(rng.integers(250)),
        seed=int(rng.integers(2**31)),
        dilation=dilation,
        tilt=rng.normal(0, 11) if rng.uniform() < 0.87 else rng.uniform(-90, 90),
        gaze=(float(np.clip(rng.normal(0, 0.2), -0.55, 0.55)), rng.normal(0, 0.12)),
        openness=float(np.clip(1.1 - abs(rng.normal(0, 0.23)), 0.3, 1)),
        glints=glints,
        glasses=rng.uniform() < 0.12,
        exposure=rng.choice([1, rng.uniform(1, 1.35), rng.uniform(1.3, 3)], p=[0.55, 0.4, 0.05]),
        look=replace(visible_look(rng) if visible_light else infrared_look(rng), glint=glint),
        anatomy=varied_anatomy(rng),
    )
    if not instrument:
        return scene
    lids = rng.uniform(1.1, 2, 2)
    wide = replace(scene.anatomy, upper_lid=lids[0], lower_lid=lids[1], half_width=3)
    gaze = scene.gaze[0] / 2, scene.gaze[1] / 2
    return replace(scene, anatomy=wide, openness=1, glasses=False, gaze=gaze)


def infrared_look(rng: Rng) -> Look:
    iris = rng.uniform(0.22, 0.72)
    return Look(
        pupil=iris * rng.choice([rng.uniform(0.02, 0.45), rng.uniform(0.4, 0.72)], p=[0.8, 0.2]),
        iris=iris,
        sclera=iris + rng.choice([rng.uniform(-0.04, 0.14), rng.uniform(0.1, 0.45)]),
        skin=max(iris + rng.uniform(-0.05, 0.5), 0.35),
        hair=iris * rng.uniform(0.05, 0.6),
        texture=rng.choice([rng.uniform(0.02, 0.16), rng.uniform(0, 0.05)], p=[0.75, 0.25]),
        rim=rng.uniform(0.04, 0.32),
        inner_zone=rng.choice([0, rng.uniform(-0.25, 0.25)], p=[0.7, 0.3]),
        shading=rng.uniform(0, 0.11),
        pupil_haze=rng.choice([0, iris * rng.uniform(0, 0.25)]),
        ruff=rng.uniform(-0.25, 0.3),
        limbus_softness=rng.uniform(0.03, 0.12),
        pupil_softness=rng.uniform(0.003, 0.025),
        lid_shadow=rng.uniform(0, 0.75) ** 1.5,
        skin_grain=rng.uniform(0, 0.27) ** 2,
        uneven_light=rng.uniform(0, 0.16),
        reflections=rng.choice([0, rng.uniform(0, 0.2)]),
    )


def visible_look(rng: Rng) -> Look:
    iris = rng.uniform(0.14, 0.62)
    inner_zone = rng.choice([0, rng.uniform(0.05, 0.45)], p=[0.4, 0.6])
    inner = iris * (1 - inner_zone)
    return replace(
        infrared_look(rng),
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


def varied_anatomy(rng: Rng) -> Anatomy:
    return Anatomy(
        pupil_offset=(rng.normal(0, 0.045), rng.normal(0, 0.035)),
        pupil_ellipticity=abs(rng.normal(0, 0.03)),
        half_width=rng.uniform(1.7, 2.9),
        upper_lid=rng.uniform(0.55, 1.3),
        lower_lid=rng.uniform(0.58, 1.4),
        lashes=int(rng.integers(15, 190)),
        lash_length=rng.uniform(0.2, 0.95),
        lash_width=rng.uniform(0.01, 0.036),
        lash_droop=rng.choice([0, rng.uniform(), 1]),
        lash_line=rng.uniform(0, 1.1),
        lash_blur=rng.choice([0, rng.uniform(0, 0.025)]),
        brow_height=rng.uniform(1.9, 3.8),
    )


def _housing(pose: Pose, rng: Rng) -> np.ndarray:
    """The camera's lit front as the cornea mirrors it, with the lens as a second, false pupil."""
    x, y = rng.normal(0, 0.13, 2)
    front = step(rng.uniform(0.25, 0.6) - pose.distance_from(x, y), rng.uniform(0.02, 0.1))
    lens = pose.distance_from(x + rng.normal(0, 0.04), y + rng.normal(0, 0.04))
    front *= step(lens - rng.uniform(0.08, 0.24), rng.uniform(0.01, 0.05))
    uneven = np.maximum(1 + 0.4 * clouds(rng, pose.shape, 0.3 * pose.radius), 0)
    return spread(rng, 0.04, 0.4) * front * uneven


def _add_marks(canvas: np.ndarray, pose: Pose, rng: Rng) -> np.ndarray:
    """Adds moles, shiny skin and stray hair, and returns what the hair hides."""
    away = step(pose.distance_from(0, 0, 1.6) - 1.3, 0.1)
    if rng.uniform() < 0.3:
        moles = np.column_stack([rng.normal(0, 3, (4, 2)), rng.uniform(0.04, 0.45, 4)])
        paint(canvas, rng.uniform(0, 0.4), pose.dots(moles) * away)
    if rng.uniform() < 0.35:
        shine = clouds(rng, pose.shape, pose.radius / 22) + clouds(rng, pose.shape, pose.radius)
        canvas += rng.uniform(0.05, 0.3) * np.clip(shine - 1.2, 0, 1) * away
    if rng.uniform() < 0.5:  # Nothing alive is as even as a drawing.
        for grain in (0.05, 0.15, 0.5):
            canvas *= 1 + rng.uniform(0, 0.035) * clouds(rng, pose.shape, grain * pose.radius)
    if rng.uniform() > 0.1:
        return np.zeros_like(canvas)
    count, travel = int(rng.integers(1, 30)), np.linspace(0, 1, 8)[:, None]
    roots = rng.normal((rng.normal(0, 2), -4), (0.8, 0.3), (count, 1, 2))
    fall = rng.normal((rng.normal(0, 1), 4), 0.6, (count, 1, 2))
    strands = pose.strokes(roots + fall * travel + rng.normal(0, 0.6, 2) * travel**2, 0.025)
    paint(canvas, rng.uniform(0, 0.3), strands)
    return np.minimum(2 * strands, 1)


def _printed(canvas: np.ndarray, pose: Pose, rng: Rng) -> np.ndarray:
    """Weak blacks, the paper's grain and the printer's bands."""
    height, width = pose.shape
    bands = clouds(rng, (height, 1), spread(rng, 1, 6)) + clouds(
        rng, (1, width), spread(rng, 1, 20)
    )
    grain = rng.uniform(0, 0.025) * bands + rng.uniform(0, 0.03) * clouds(rng, pose.shape, 1.5)
    black = rng.uniform(0.1, 0.45)
    return (black + (0.9 - black) * np.minimum(canvas, 1)) * (1 + grain)


def _cut_out(canvas: np.ndarray, pose: Pose, centre: Point, rng: Rng) -> np.ndarray:
    """Replaces all but a rectangle around the eye, as a frame's edge or a collage would."""
    outside = np.ones_like(canvas)
    near = np.array(centre) - pose.radius * rng.uniform((0.8, 0.8), (3.4, 2.4))
    far = np.array(centre) + pose.radius * rng.uniform((0.8, 0.8), (3.4, 2.4))
    cv2.rectangle(outside, near.astype(int).tolist(), far.astype(int).tolist(), 0, -1)
    size = (canvas.shape[1], canvas.shape[0])
    match rng.integers(4):
        case 0:
            paint(canvas, draw_room(rng, size), outside)
        case 1:
            paint(canvas, surface(pose, rng), outside)
        case 2:
            paint(canvas, rng.uniform() ** 2, outside)
        case _:  # As the segmenter fills a crop that reaches past the frame.
            (left, top), (right, bottom) = near.astype(int), far.astype(int)
            rows, columns = np.ogrid[: size[1], : size[0]]
            rows, columns = rows.clip(top, bottom), columns.clip(left, right)
            canvas[:] = canvas[rows.clip(0, size[1] - 1), columns.clip(0, size[0] - 1)]
    return outside
