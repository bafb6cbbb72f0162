"""Several pictures of each rendered iris, unwrapped by the product's own segmenter.

The coder learns from them what stays the same from one picture of an eye to the next.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from edge_iris.simulation.camera import GAMMA, Optics, develop
from edge_iris.simulation.drawing import Drawing
from edge_iris.simulation.fields import blurred, clouds
from edge_iris.simulation.pose import Pose
from edge_iris.simulation.scene import Anatomy, Scene
from edge_iris.vision.encoding.unwrap import COLUMNS, sheet_points, unwrap
from edge_iris.vision.eye import Boundary, Eye
from edge_iris.vision.segmentation.segment import follow_eye
from training.irises import varied_pattern
from training.optics import Rng, spread, varied_glints
from training.scenes import infrared_look, varied_anatomy, visible_look

VIEWS = 4
_FIRST_IDENTITY = 10_000  # Beyond those that tests and benchmarks draw.
_FRAME_RADII = 2.7
_LEAST_USABLE = 0.2


@dataclass(frozen=True, slots=True)
class View:
    """A strip, in half precision so that many thousands fit in memory."""

    fine: np.ndarray
    visibility: np.ndarray
    places: np.ndarray  # The x and y under `fine`, in iris radii from the centre.
    dilation: float
    iris_radius: float  # Pixels.
    upright: int  # The roll that undoes the head's tilt.


def iris_views(seed: int) -> list[View]:
    rng = np.random.default_rng([seed, 16])
    while len(views := _views(_FIRST_IDENTITY + seed, rng)) < VIEWS:
        pass  # These lids and lashes hid too much, so others are drawn.
    return views


def _views(identity: int, rng: Rng) -> list[View]:
    in_colour = rng.uniform() < 0.15
    look = visible_look(rng) if in_colour else infrared_look(rng)
    texture = spread(rng, 0.03, 0.075) if rng.uniform() < 0.6 else spread(rng, 0.06, 0.18)
    # These are drawn anew for each picture, and a real iris changes less than that.
    passing = {name: getattr(look, name) / 3 for name in ("inner_zone", "reflections", "shading")}
    person = Scene(
        identity=identity,
        pattern=varied_pattern,
        iris_radius=rng.choice([rng.uniform(42, 70), rng.uniform(80, 105)], p=[0.45, 0.55]),
        dilation=rng.uniform(0.2, 0.42) if in_colour else rng.uniform(0.25, 0.64),
        look=replace(look, texture=texture, **passing),
        anatomy=_lashes_and_lids(rng),
    )
    noise = spread(rng, 0.6, 3.5) * (0.5 + look.iris)
    camera = Optics(blur=rng.uniform(0.4, 1.1), noise=noise)
    sharpening = rng.uniform(0.3, 1.5) if rng.uniform() < 0.2 else 0
    quality = int(rng.integers(70, 96)) if rng.uniform() < 0.45 else 0
    views = []
    for _ in range(4 * VIEWS):
        scene = _moment(person, rng)
        picture = _processed(_photograph(scene, camera, rng), sharpening, quality)
        eye = follow_eye(picture, Boundary(*scene.centre, scene.iris_radius))
        if eye and (view := _view(eye, picture, scene.tilt)):
            views.append(view)
        if len(views) == VIEWS:
            break
    return views


def _view(eye: Eye, picture: np.ndarray, tilt: float) -> View | None:
    strip, iris = unwrap(eye, picture.shape), eye.iris
    if strip.usable.mean() < _LEAST_USABLE:
        return None
    places = (sheet_points(eye) - np.array([iris.x, iris.y])[:, None, None]) / iris.radius
    maps = (each.astype(np.float16) for each in (strip.fine, strip.visibility, places))
    return View(*maps, strip.dilation, iris.radius, round(tilt * COLUMNS / 360))


def _lashes_and_lids(rng: Rng) -> Anatomy:
    """Half have narrow openings and lashes that hang over the iris, as often missed owners do."""
    anatomy = replace(varied_anatomy(rng), eyeliner=rng.choice([0, rng.uniform()], p=[0.8, 0.2]))
    if rng.uniform() < 0.5:
        return anatomy
    return replace(
        anatomy,
        upper_lid=rng.uniform(0.25, 0.85),
        lower_lid=rng.uniform(0.6, 1.15),
        lashes=int(rng.integers(30, 130)),
        lash_length=rng.uniform(0.3, 1.2),
        lash_width=rng.uniform(0.008, 0.025),
        lash_droop=1,
        lash_clumping=rng.uniform(0, 0.9),
        lash_blur=rng.uniform(0, 0.022),
    )


def _moment(person: Scene, rng: Rng) -> Scene:
    radius = person.iris_radius * rng.uniform(0.93, 1.07)
    side = int(_FRAME_RADII * radius)
    dilation = float(np.clip(person.dilation + rng.normal(0, 0.045), 0.17, 0.72))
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
    light, pose = Drawing(scene).light(glints=scene.glints), Pose(scene)
    light *= np.exp(rng.uniform(0, 0.1) * clouds(rng, pose.shape, pose.radius))
    light *= np.float32(rng.uniform(0.7, 1.15) ** GAMMA)
    if rng.uniform() < 0.12:  # A veil of stray light, which lifts the pupil to grey.
        light += rng.uniform(0.2, 0.8) * (
            blurred(light, spread(rng, 0.1, 0.4) * pose.radius) - light
        )
    defocus = spread(rng, 0.015, 0.05) * pose.radius if rng.uniform() < 0.2 else 0
    return develop(light, replace(camera, defocus=defocus), rng)


def _processed(picture: np.ndarray, sharpening: float, jpeg_quality: int) -> np.ndarray:
    if sharpening:
        soft = cv2.GaussianBlur(picture, (0, 0), 1.2)
        picture = cv2.addWeighted(picture, 1 + sharpening, soft, -sharpening, 0)
    if jpeg_quality:
        data = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, jpeg_quality))[1]
        picture = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE)
    return picture
