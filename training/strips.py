"""Several pictures of each rendered iris, unwrapped by the product's own segmenter.

The coder learns from them what stays the same from one picture of an eye to the next.
"""

from dataclasses import replace

import cv2
import numpy as np

from edge_iris.simulation.camera import GAMMA, Optics, develop
from edge_iris.simulation.drawing import Drawing
from edge_iris.simulation.fields import blurred, clouds
from edge_iris.simulation.pose import Pose
from edge_iris.simulation.scene import Anatomy, Scene
from edge_iris.vision.encoding.coder import coder_input
from edge_iris.vision.encoding.unwrap import COLUMNS, strip_of, unwrap
from edge_iris.vision.eye import Boundary
from edge_iris.vision.segmentation.segment import follow_eye
from training.optics import Rng, add_outlook, spread, varied_glints
from training.scenes import infrared_look, varied_anatomy, visible_look

VIEWS = 4
_FIRST_IDENTITY = 10_000  # Beyond those that tests and benchmarks draw.
_FRAME_RADII = 2.7
_LEAST_USABLE = 0.2

View = tuple[np.ndarray, np.ndarray, int]  # A fine strip, its visibility, its roll to upright.


def iris_views(seed: int) -> list[View]:
    rng = np.random.default_rng([seed, 16])
    while len(views := _views(_FIRST_IDENTITY + seed, rng)) < VIEWS:
        pass  # These lids and lashes hid too much, so others are drawn.
    return views


def show_coder(views: list[View], rng: Rng) -> tuple[np.ndarray, ...]:
    """Each view's maps, its roll to upright, and whether it was mirrored.

    Mirrored views teach the coder that a mirror image has the mirrored code, by which enrolment
    knows a flipped copy. The small warps stand for a real iris, which is not quite rubber.
    """
    mirrored, maps = rng.uniform(size=VIEWS) < 0.5, []
    for (fine, visibility, _), mirror in zip(views, mirrored, strict=True):
        fine, visibility = fine.astype(np.float32), visibility.astype(np.float32)
        if mirror:
            fine, visibility = (np.roll(a[:, ::-1], a.shape[1] // 2, 1) for a in (fine, visibility))
        rows, columns = np.indices(fine.shape, np.float32)
        rows += rng.normal(0, 0.9) * np.sin(rows * np.float32(np.pi / len(rows)))
        rows += 0.45 * clouds(rng, fine.shape, 40)
        columns += 0.7 * clouds(rng, fine.shape, 40)
        fine = cv2.remap(fine, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        maps.append(coder_input(strip_of(fine, visibility, brightness=100, dilation=0.4)))
    return np.stack(maps), np.array([upright for *_, upright in views]), mirrored


def _views(identity: int, rng: Rng) -> list[View]:
    look = visible_look(rng) if rng.uniform() < 0.12 else infrared_look(rng)
    look = replace(look, texture=spread(rng, 0.025, 0.16), inner_zone=0)
    look = replace(look, crypts=rng.choice([0, rng.uniform(0, 2)]))
    person = Scene(
        identity=identity,
        iris_radius=rng.choice([rng.uniform(42, 65), rng.uniform(80, 105)], p=[0.35, 0.65]),
        dilation=rng.uniform(0.25, 0.62),
        look=replace(look, outer_smoothness=rng.uniform(0, 0.65)),
        anatomy=_lashes_and_lids(rng),
    )
    camera = Optics(blur=rng.uniform(0.5, 1.2), noise=spread(rng, 0.7, 4))
    views = []
    for _ in range(4 * VIEWS):
        scene = _moment(person, rng)
        picture = _photograph(scene, camera, rng)
        eye = follow_eye(picture, Boundary(*scene.centre, scene.iris_radius))
        if eye and (strip := unwrap(eye, picture.shape)).usable.mean() > _LEAST_USABLE:
            upright = round(scene.tilt * COLUMNS / 360)
            views.append((strip.fine.astype("f2"), strip.visibility.astype("f2"), upright))
        if len(views) == VIEWS:
            break
    return views


def _lashes_and_lids(rng: Rng) -> Anatomy:
    """Half have long lashes that hang over the iris, as most often missed owners do."""
    anatomy = replace(varied_anatomy(rng), eyeliner=rng.choice([0, rng.uniform()], p=[0.8, 0.2]))
    if rng.uniform() < 0.5:
        return anatomy
    return replace(
        anatomy,
        upper_lid=rng.uniform(0.4, 0.95),
        lower_lid=rng.uniform(0.6, 1.15),
        lashes=int(rng.integers(30, 150)),
        lash_length=rng.uniform(0.6, 1.5),
        lash_width=rng.uniform(0.008, 0.03),
        lash_droop=1,
        lash_clumping=rng.uniform(0, 0.9),
        lash_blur=rng.uniform(0, 0.022),
    )


def _moment(person: Scene, rng: Rng) -> Scene:
    radius = person.iris_radius * rng.uniform(0.93, 1.07)
    side = int(_FRAME_RADII * radius)
    dilation = float(np.clip(person.dilation + rng.normal(0, 0.04), 0.2, 0.7))
    glints, glint = varied_glints(rng, dilation)
    return replace(
        person,
        seed=int(rng.integers(2**31)),
        size=(side, side),
        centre=tuple(side / 2 + rng.uniform(-1, 1, 2)),
        iris_radius=radius,
        dilation=dilation,
        tilt=round(rng.normal(0, 6)) * 360 / COLUMNS,
        gaze=(rng.normal(0, 0.08), rng.normal(0, 0.05)),
        openness=rng.uniform(0.8, 1),
        glints=glints,
        look=replace(person.look, glint=glint),
    )


def _photograph(scene: Scene, camera: Optics, rng: Rng) -> np.ndarray:
    drawing, pose = Drawing(scene), Pose(scene)
    light = drawing.light(glints=scene.glints)
    if rng.uniform() < 0.3:  # The cornea mirrors the lashes faintly, and they cast shadows.
        hair = np.clip(1 - drawing.matt / (blurred(drawing.matt, 3) + 1e-3), 0, 1)
        lower = np.array([[1, 0, rng.normal(0, 3)], [0, 1, rng.uniform(0.1, 0.7) * pose.radius]])
        shadow = cv2.warpAffine(hair * (1 - drawing.visible), lower, scene.size)
        light *= 1 - rng.uniform(0.2, 0.7) * blurred(shadow, rng.uniform(0.01, 0.03) * pose.radius)
    if rng.uniform() < 0.15:
        add_outlook(light, drawing, rng)
    light *= np.exp(rng.uniform(0, 0.15) * clouds(rng, pose.shape, pose.radius))
    light *= np.float32(rng.uniform(0.7, 1.15) ** GAMMA)
    defocus = spread(rng, 0.015, 0.05) * pose.radius if rng.uniform() < 0.2 else 0
    haze = rng.uniform(0, 0.6) if rng.uniform() < 0.15 else 0
    picture = develop(light, replace(camera, defocus=defocus, haze=haze), rng)
    if rng.uniform() < 0.4:
        quality = cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 96))
        picture = cv2.imdecode(cv2.imencode(".jpg", picture, quality)[1], cv2.IMREAD_GRAYSCALE)
    return picture
