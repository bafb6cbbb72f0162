"""The eyeball as it would look without lids: sclera, iris and pupil."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edge_iris.simulation.fields import Field, bump, clouds, paint, step
from edge_iris.simulation.iris_pattern import COLUMNS, ROWS
from edge_iris.simulation.pose import Pose
from edge_iris.simulation.scene import Scene


@dataclass(frozen=True, slots=True)
class Eyeball:
    tone: Field
    pupil: Field
    iris: Field  # The whole disc, pupil included.
    reach: Field  # Iris radii from the pupil's centre.
    inside_limbus: Field  # Iris radii.


def pupil_offset(scene: Scene) -> tuple[float, float]:
    """The pupil lies behind the cornea, so a turned eye shows it off centre."""
    (x, y), (right, down) = scene.anatomy.pupil_offset, scene.gaze
    return float(x) + 0.1 * math.sin(right), float(y) + 0.1 * math.sin(down)


def draw_eyeball(scene: Scene, pose: Pose, rng: np.random.Generator) -> Eyeball:
    look, anatomy = scene.look, scene.anatomy
    x, y = pose.x / math.cos(scene.gaze[0]), pose.y / math.cos(scene.gaze[1])
    inside_limbus = 1 - np.asarray(cv2.magnitude(x, y), np.float32)

    offset_x, offset_y = pupil_offset(scene)
    reach, bearing = cv2.cartToPolar(x - offset_x, y - offset_y)
    wobble = np.cos(2 * bearing + rng.uniform(0, 7)) + 0.3 * np.cos(3 * bearing + rng.uniform(0, 7))
    outside_pupil = reach - scene.dilation * (1 + anatomy.pupil_ellipticity * wobble)
    outside_pupil = outside_pupil.astype(np.float32)

    depth = np.clip(outside_pupil / np.maximum(outside_pupil + inside_limbus, 0.02), 0, 1)
    angle = cv2.phase(x - offset_x * (1 - depth), y - offset_y * (1 - depth))
    columns, rows = angle * (COLUMNS / math.tau), depth * (ROWS - 1)
    pattern = _sample(scene.pattern(scene.identity), columns, rows, pose.radius)
    iris = look.iris * (1 + look.texture * pattern * (1 - 0.6 * depth**4))
    if look.inner_zone:
        ragged = rng.uniform(0.02, 0.09) * clouds(
            rng, pose.shape, pose.radius * rng.uniform(0.1, 0.7)
        )
        zone = step(rng.uniform(0.1, 0.45) + ragged - depth, rng.uniform(0.02, 0.12))
        smooth = look.iris * (1 + rng.uniform(0.1, 0.6) * look.texture * pattern)
        paint(iris, smooth * (1 - look.inner_zone), zone)
    iris *= 1 - look.rim * step(depth - rng.uniform(0.5, 0.98), rng.uniform(0.05, 0.3))
    iris *= 1 - look.ruff * bump(depth, rng.uniform(0.1, 0.45))
    iris *= 1 - rng.uniform(0, 0.3) * bump(outside_pupil, rng.uniform(0.008, 0.025))
    rings = np.sin(depth * rng.uniform(5, 14) + rng.uniform(0, 7)) * rng.uniform(0, 0.6)
    from_below = pose.y.clip(-1, 1) * rng.uniform(-0.5, 2)
    iris *= 1 + look.shading * (rings + from_below + 0.7 * clouds(rng, pose.shape, pose.radius / 2))

    tone = look.sclera * (1 - rng.uniform(0, 0.05) * np.minimum(pose.x**2, 6))
    tone = (tone * (1 + 0.025 * clouds(rng, pose.shape, pose.radius / 3))).astype(np.float32)
    paint(tone, iris, step(inside_limbus, max(look.limbus_softness, pose.pixel / 2)))
    pupil = look.pupil * (1 + look.reflections * clouds(rng, pose.shape, pose.radius / 2))
    haze = pose.distance_from(*rng.normal((offset_x, offset_y), 0.3 * scene.dilation))
    pupil += look.pupil_haze * bump(haze, scene.dilation * rng.uniform(0.5, 1.3))
    paint(tone, pupil, step(-outside_pupil, max(look.pupil_softness, pose.pixel / 2)))
    discs = step(-outside_pupil, pose.pixel / 2), step(inside_limbus, pose.pixel / 2)
    return Eyeball(tone, *discs, np.asarray(reach, np.float32), inside_limbus)


def _sample(pattern: Field, columns: Field, rows: Field, radius: float) -> Field:
    # Fibres finer than a pixel would alias into a pattern that the iris does not have.
    fineness = int(COLUMNS / (4 * radius))
    smooth = cv2.blur(pattern, (fineness | 1, 1)) if fineness > 1 else pattern
    return np.asarray(
        cv2.remap(smooth, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    )
