"""One eye, or a flat picture of one, as it sways before the simulated doorway's camera.

It is drawn once. Light, movement and focus are added frame by frame. Lengths are in iris radii
unless they say otherwise.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from edge_iris.simulation.camera import IRIS_RADIUS_MM, defocus_at, defocused
from edge_iris.simulation.doorway import CONFIG, IRIS_RADIUS, SIZE, Conditions
from edge_iris.simulation.drawing import Drawing, add_glint
from edge_iris.simulation.fields import Field
from edge_iris.simulation.scene import Look, Scene, Spot, good_scene
from edge_iris.vision.liveness.glint_sequence import Lamp

LAMP_CM = 6.0  # From the lens to each lamp.
IRIS_CM = IRIS_RADIUS_MM / 10
GLINT_RADIUS = 0.035
_WHITE_CM, _WHITE_LIGHT = 5.0, 0.15  # Below the lens, and as the camera sees it against a lamp.
_CORNEA_CM = 0.78  # Its radius.
_SETTLING_SECONDS = 0.3
_SHAKEN_FRAMES = 0.02  # Share that a twitch of the head smears.
_FIRST_VISIT_SHOT = 100  # Lower shots are for enrolment.

_drawing_of = lru_cache(maxsize=8)(Drawing)  # A person and the fakes of them share one.


class Face:
    """Left to itself, it stops within a seventh of the distance of focus."""

    def __init__(
        self, identity: int, seed: int, distance_cm: float | None = None, look: Look | None = None
    ) -> None:
        self.rng = rng = np.random.default_rng([identity, seed, 7])
        usual_cm = CONFIG.camera.focus_cm * rng.uniform(0.88, 1.15)
        self.distance_cm = distance_cm or usual_cm
        self._nearness = CONFIG.camera.focus_cm / self.distance_cm
        build = np.random.default_rng([identity, 15]).uniform(0.94, 1.06)
        self.scene: Scene = replace(
            good_scene(identity, _FIRST_VISIT_SHOT + seed),
            size=SIZE,
            centre=(SIZE[0] * rng.uniform(0.4, 0.6), SIZE[1] * rng.uniform(0.42, 0.58)),
            iris_radius=IRIS_RADIUS * self._nearness * build,
            look=look or Look(),
        )
        self._sway = rng.uniform(0.2, 1.2, 4), rng.uniform(0, 2 * math.pi, 4)

    def drawing(self, openness: float = 1.0) -> Drawing:
        return _drawing_of(replace(self.scene, openness=openness * self.scene.openness))

    def sway(self, seconds: float) -> list[float]:
        """Four slow waves between -1 and 1: sideways, up, nearer and tilt."""
        hertz, phase = self._sway
        return [float(wave) for wave in np.sin(2 * math.pi * hertz * seconds + phase)]

    def lamps(self, conditions: Conditions) -> float:
        """The lamps' light here, against that at the distance of focus."""
        return self._nearness**2 if conditions.lamp else 0.0

    def ambient(self, conditions: Conditions) -> float:
        """All other light on the face."""
        white = _WHITE_LIGHT * self._nearness**2 * conditions.white_is_on
        return conditions.surroundings.daylight + white

    def glint_of(self, lamp: Lamp | None, glance: tuple[float, float] = (0, 0)) -> Spot:
        """Where a cornea mirrors a lamp."""
        return glance[0] + (lamp or 0) * self._mirrored(LAMP_CM), glance[1], GLINT_RADIUS

    def flat(self, conditions: Conditions, printed: Iterable[Spot] = ()) -> Field:
        """A perfect matt print, with the glints that its photograph had as white as paper is."""
        paper = np.minimum(self.drawing().light(glints=printed), 1.2)
        return paper * np.float32(self.lamps(conditions) + self.ambient(conditions))

    def curved(
        self,
        conditions: Conditions,
        dilation: float | None = None,
        glance: tuple[float, float] = (0, 0),
        openness: float = 1.0,
    ) -> Field:
        """The eye under a cornea, or under a lens like one, which mirrors lights and scene."""
        light = self.drawing(openness).light(
            lamps=self.lamps(conditions),
            daylight=self.ambient(conditions),
            glints=[self.glint_of(conditions.lamp, glance)],
            outlook=conditions.surroundings.outlook,
            dilation=dilation,
            glance=(-glance[0], -glance[1]),
        )
        if conditions.white_is_on and openness == 1:
            below = glance[0], glance[1] + self._mirrored(_WHITE_CM), GLINT_RADIUS
            self.shine(light, below, _WHITE_LIGHT * self._nearness**2)
        return light

    def shine(self, light: Field, spot: Spot, strength: float) -> None:
        """Adds a reflection with `strength` times the light of a lamp's glint."""
        (x, y), radius = self.scene.centre, self.scene.iris_radius
        add_glint(light, (x + spot[0] * radius, y + spot[1] * radius), radius, spot[2], strength)

    def seen(self, light: Field, seconds: float, conditions: Conditions) -> Field:
        """What reaches the sensor, so many seconds after stepping up."""
        across, down, nearer, tilt = self.sway(seconds)
        unsettled = max(0.0, 1 - seconds / _SETTLING_SECONDS)
        scale = 1 + 0.02 * nearer - 0.2 * unsettled
        radius = self.scene.iris_radius * scale
        motion = cv2.getRotationMatrix2D(self.scene.centre, 1.5 * tilt, scale)
        motion[:, 2] += 0.2 * radius * np.array([across, down])
        moved = cv2.warpAffine(light, motion, SIZE, borderMode=cv2.BORDER_REPLICATE)
        if unsettled:
            moved = cv2.blur(moved, (1 + round(8 * unsettled),) * 2)
        elif self.rng.random() < _SHAKEN_FRAMES:
            moved = cv2.blur(moved, (int(self.rng.integers(3, 12)), 1))
        defocus = radius * defocus_at(self.distance_cm / scale, conditions.focus_cm)
        return defocused(np.asarray(moved, np.float32), defocus)

    def _mirrored(self, aside_cm: float) -> float:
        return _CORNEA_CM * math.sin(math.atan(aside_cm / self.distance_cm) / 2) / IRIS_CM
