"""Renders one eye, with the true masks that the segmenter learns from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge_iris.simulation.eyeball import draw_eyeball
from edge_iris.simulation.fields import Field, blurred, bump, clouds, paint, step, to_bytes
from edge_iris.simulation.lids import Lids
from edge_iris.simulation.pose import Pose
from edge_iris.simulation.scene import Scene, good_scene

# Green and blue as shares of red.
_SKIN_TINT, _SCLERA_TINT = (0.76, 0.64), (0.96, 0.94)
_IRIS_TINTS = ((0.6, 0.35), (0.85, 0.5), (1.1, 0.8), (1.25, 1.5))


@dataclass(frozen=True, slots=True)
class Rendered:
    """A picture and its masks, which run from 0 to 1."""

    image: NDArray[np.uint8]
    pupil: Field  # The whole disc, also behind the lids.
    iris: Field  # The whole disc, pupil included.
    visible: Field  # Iris that no lid, lash or reflection hides.


def photograph(identity: int, shot: int = 0, *, colour: bool = False) -> NDArray[np.uint8]:
    """A good 640x480 picture of the eye numbered `identity`."""
    return render(good_scene(identity, shot, colour)).image


def render(scene: Scene) -> Rendered:
    rng = np.random.default_rng([scene.seed, 3])
    pose = Pose(scene)
    eyeball = draw_eyeball(scene, pose, rng)
    lids = Lids(scene, pose, rng)
    canvas = lids.cover(eyeball.tone + _room_reflections(scene, pose, rng) * eyeball.iris)
    canvas *= 1 + scene.look.uneven_light * clouds(rng, pose.shape, 4 * pose.radius).clip(-2, 2)

    glare = pose.dots(np.concatenate([np.reshape(scene.glints, (-1, 3)), lids.wet_spots()]))
    glare *= lids.opening
    canvas += 1.5 * glare + rng.uniform(0.1, 0.6) * blurred(glare, min(0.04 * pose.radius, 6))
    hair = lids.hair()
    paint(canvas, scene.look.hair, hair)
    hidden = np.maximum(np.minimum(2 * hair, 1), np.minimum(2 * blurred(glare, 0.8), 1))
    if scene.glasses:
        hidden = np.maximum(hidden, _add_glasses(canvas, pose, rng))

    ring = np.clip(eyeball.iris - eyeball.pupil, 0, 1)
    if scene.colour:
        canvas = _tinted(canvas, scene.identity, lids.opening, ring * (1 - glare))
    canvas = blurred(canvas, scene.blur) * float(scene.exposure)
    if scene.noise:
        canvas += rng.standard_normal(canvas.shape, dtype=np.float32) * float(scene.noise / 255)
    return Rendered(
        to_bytes(canvas), eyeball.pupil, eyeball.iris, ring * lids.opening * (1 - hidden)
    )


def _room_reflections(scene: Scene, pose: Pose, rng: np.random.Generator) -> Field | float:
    if not scene.look.reflections:
        return 0.0
    reach = pose.distance_from(rng.normal(0, 0.15), rng.normal(0, 0.15))
    arc = bump(reach - rng.uniform(0.2, 0.7), rng.uniform(0.015, 0.1))
    arc *= np.clip(clouds(rng, pose.shape, pose.radius / 2), 0, 1)
    haze = bump(pose.distance_from(rng.normal(0, 0.3), rng.normal(0, 0.3)), rng.uniform(0.1, 0.5))
    return (scene.look.reflections * (rng.uniform() * arc + rng.uniform(0, 0.6) * haze)).astype(
        np.float32
    )


def _add_glasses(canvas: Field, pose: Pose, rng: np.random.Generator) -> Field:
    """Draws a frame and the lens's reflections, and returns what they hide."""
    canvas += rng.uniform(0, 0.08)
    lens = pose.distance_from(rng.normal(0, 0.4), rng.normal(0.3, 0.4), rng.uniform(1.2, 1.6))
    frame = step(rng.uniform(0.05, 0.22) - np.abs(lens - rng.uniform(1.9, 2.9)), 0.03)
    paint(canvas, rng.choice([0.05, 0.2, 0.9]), frame)
    for _ in range(rng.integers(1, 4)):
        spot = pose.distance_from(rng.normal(0, 1.3), rng.normal(0, 1), rng.uniform(0.6, 1.8))
        size = rng.uniform(0.06, 0.3)
        glare = step(size - spot, rng.uniform(0.015, 0.06)) * rng.uniform(0.4, 1.2)
        canvas += glare + rng.uniform(0, 0.2) * bump(spot, 2 * size)
        frame = np.maximum(frame, np.minimum(3 * glare, 1))
    return frame


def _tinted(red: Field, identity: int, opening: Field, ring: Field) -> Field:
    channels = [red]
    for skin, sclera, iris in zip(
        _SKIN_TINT, _SCLERA_TINT, _IRIS_TINTS[identity % len(_IRIS_TINTS)], strict=True
    ):
        channels.append(red * (skin + opening * (sclera - skin + ring * (iris - sclera))))
    return np.dstack(channels)
