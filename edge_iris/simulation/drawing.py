"""An eye drawn once, and then lit in any way for a small part of the cost."""

import math
from collections.abc import Iterable

import numpy as np

from edge_iris.simulation.camera import IRIS_RADIUS_MM, to_light
from edge_iris.simulation.eyeball import draw_eyeball, pupil_offset
from edge_iris.simulation.fields import Field, blurred, bump, clouds, paint, step
from edge_iris.simulation.lids import Lids
from edge_iris.simulation.outlooks import Outlook, mirrored
from edge_iris.simulation.pose import Pose
from edge_iris.simulation.scene import Scene, Spot

# A cornea returns as much of a lamp's light as 4 mm² of the face, whose light is about a quarter.
GLINT_LIGHT = 0.25 * 4 / IRIS_RADIUS_MM**2
_HALO_SHARE, _HALO_WIDTH = 0.08, 0.05  # What the tear film and the lens scatter around a glint.
MIRROR_DEPTH = 0.7  # The cornea's centre of curvature lies this many iris radii behind the iris.


class Drawing:
    """The face of a scene in linear light, with masks from 0 to 1. `light` lights it."""

    def __init__(self, scene: Scene) -> None:
        rng = np.random.default_rng([scene.seed, 3])
        pose = Pose(scene)
        eyeball = draw_eyeball(scene, pose, rng)
        lids = Lids(scene, pose, rng)
        arcs = _arcs(scene, pose, rng) * eyeball.iris
        tone, through = lids.skin(), lids.shade()
        paint(tone, (eyeball.tone + arcs) * through, lids.opening)
        uneven = 1 + scene.look.uneven_light * clouds(rng, pose.shape, 4 * pose.radius).clip(-2, 2)
        wet = pose.dots(lids.wet_spots()) * lids.opening
        tone = tone * uneven + 0.8 * wet
        hair = lids.hair()
        paint(tone, scene.look.hair, hair)
        hidden = np.minimum(2 * np.maximum(hair, blurred(wet, 0.8)), 1)
        if scene.glasses:
            hidden = np.maximum(hidden, _add_glasses(tone, pose, rng))

        self.scene = scene
        self.matt = to_light(tone)  # Under the lamps alone, without their glints.
        self.opening = lids.opening  # Between the lids.
        self.pupil = eyeball.pupil  # The whole disc, also behind the lids.
        self.iris = eyeball.iris  # The whole disc, pupil included.
        self.visible = np.clip(self.iris - self.pupil, 0, 1) * lids.opening * (1 - hidden)
        self.pupil_centre = pose.to_pixels(*pupil_offset(scene))

        left, top = (max(0, int(at - 1.25 * pose.radius)) for at in scene.centre)
        right, bottom = (max(0, int(at + 1.25 * pose.radius) + 2) for at in scene.centre)
        self._box = box = np.s_[top:bottom, left:right]
        self._corner = left, top
        self._wet = (lids.opening * (1 - hair))[box]  # Where the eye can mirror anything.

    def light(
        self,
        *,
        lamps: float = 1.0,
        daylight: float = 0.0,
        glints: Iterable[Spot] = (),
        outlook: Outlook | None = None,
    ) -> Field:
        """The sum of four lights, in a new array.

        `lamps` and `daylight` fall on the face, as shares of the lamps' usual light. `glints` are
        the lamps' reflections, placed from the iris centre; they go with `lamps`. The `outlook` is
        mirrored whether or not the lamps are on.
        """
        light = self.matt * np.float32(lamps + daylight)
        eye, radius = light[self._box], self.scene.iris_radius
        if not eye.size:
            return light
        x, y = (at - corner for at, corner in zip(self.scene.centre, self._corner, strict=True))
        if outlook:
            right, down = (-MIRROR_DEPTH * radius * math.sin(gaze) for gaze in self.scene.gaze)
            view = mirrored(outlook, (x + right, y + down), radius, eye.shape)
            eye += view * self._wet * self.iris[self._box]
        if lamps and (glints := list(glints)):
            shine = np.zeros_like(eye)
            for right, down, size in glints:
                add_glint(shine, (x + right * radius, y + down * radius), radius, size, lamps)
            eye += shine * self._wet * np.float32(self.scene.look.glint)
        return light


def add_glint(
    light: Field, at: tuple[float, float], iris_radius: float, size: float, strength: float = 1.0
) -> None:
    """Adds a lamp's reflection at a pixel. Its light is the same whatever its `size` in radii."""
    radius, halo_width = max(size * iris_radius, 0.7), max(_HALO_WIDTH * iris_radius, 0.7)
    reach = math.ceil(radius + 3 * halo_width)
    left, top = round(at[0]) - reach, round(at[1]) - reach
    steps = np.arange(2 * reach + 1, dtype=np.float32)
    distance = np.hypot(steps + np.float32(left - at[0]), steps[:, None] + np.float32(top - at[1]))
    disc = np.clip(radius + 0.5 - distance, 0, 1)
    halo = np.exp(-np.square(np.maximum(distance - radius / 2, 0) / halo_width) / 2)
    spot = disc * ((1 - _HALO_SHARE) / disc.sum()) + halo * (_HALO_SHARE / halo.sum())
    under = light[max(top, 0) : max(top + len(spot), 0), max(left, 0) : max(left + len(spot), 0)]
    spot = spot[max(-top, 0) :, max(-left, 0) :][: under.shape[0], : under.shape[1]]
    under += spot * np.float32(strength * GLINT_LIGHT * iris_radius**2)


def _arcs(scene: Scene, pose: Pose, rng: np.random.Generator) -> Field | float:
    """The lamp-lit nose, lids and housing, as the cornea mirrors them."""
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
