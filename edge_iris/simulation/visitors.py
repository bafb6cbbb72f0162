"""The live people who come to the simulated doorway. Lengths are in iris radii."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from edge_iris.simulation.doorway import Conditions, Sight, nobody
from edge_iris.simulation.face import IRIS_CM, LAMP_CM, Face
from edge_iris.simulation.fields import Field
from edge_iris.simulation.reflex import Reflex
from edge_iris.simulation.scene import Look

_BRIGHT_DAYLIGHT = 1.5  # As much as this narrows a pupil as far as open daylight does.


def person(
    identity: int,
    seed: int,
    *,
    glasses: bool = False,
    blinky: bool = False,
    age: float = 35,
    has_reflex: bool = True,
    distance_cm: float | None = None,
    look: Look | None = None,
    in_place_of: int | None = None,
) -> Sight:
    """A live eye. It blinks 15 times a minute, or 30 if `blinky`, and glances about a little.

    A forger holds it just where the eye `in_place_of` would be, and as that one would look.
    """
    face = Face(identity if in_place_of is None else in_place_of, seed, distance_cm, look)
    face.scene = replace(face.scene, identity=identity)
    rng = face.rng
    between_blinks = 2.0 if blinky else 4.0
    first_blink = rng.uniform(0.3, 1.5) if blinky else rng.uniform(0, between_blinks)
    blinks = first_blink + np.cumsum([0, *rng.uniform(0.5, 1.5, 99) * between_blinks])
    blink_seconds = rng.uniform(0.1, 0.3, len(blinks))
    # The gaze jumps about twice a second, which moves the pupil under the glint.
    glances = rng.normal(0, 0.07, 2) + rng.normal(0, 0.02, (64, 2))
    # A third of people also carry the reflection of a porch light.
    porch = rng.uniform(-0.45, 0.45, 2) if rng.random() < 1 / 3 else None
    wear = _spectacles(face) if glasses else None

    def sight(seconds: float, conditions: Conditions) -> Field:
        through_blink = (seconds - blinks) / blink_seconds
        openness = 1.0
        if len(now := through_blink[(through_blink >= 0) & (through_blink < 1)]):
            openness = 0.0 if 0.25 < now[0] < 0.75 else 0.45
        brightness = min(conditions.surroundings.daylight / _BRIGHT_DAYLIGHT, 1)
        reflex = Reflex.of(seed, age, brightness)
        reflex = reflex if has_reflex else replace(reflex, amplitude=0)
        x, y = glances[int(2 * seconds) % len(glances)]
        light = face.curved(conditions, dilation_of(reflex, seconds, conditions), (x, y), openness)
        if porch is not None and openness == 1:
            face.shine(light, (x + porch[0], y + porch[1], 0.03), 0.3)
        return face.seen(wear(light, seconds, conditions) if wear else light, seconds, conditions)

    return sight


def dilation_of(reflex: Reflex, seconds: float, conditions: Conditions) -> float:
    return reflex.dilation(seconds, [(seconds + on, seconds + off) for on, off in conditions.white])


def _spectacles(face: Face) -> Callable[[Field, float, Conditions], Field]:
    """Each surface of a lens reflects the lamp, and the glare moves as the head turns."""
    rng, radius = face.rng, face.scene.iris_radius
    surfaces_cm = rng.uniform(9, 25), rng.uniform(6, 12)  # Radii of curvature.
    sizes = rng.uniform(0.06, 0.25, 2)
    # Frames are made to lean forward by about 8 degrees.
    turned, leaning = np.radians([rng.normal(0, 4), rng.normal(8, 5)])
    clear = np.full(face.scene.size[::-1], 0.85, np.float32)
    middle = face.scene.centre[0], face.scene.centre[1] + 0.3 * radius
    cv2.ellipse(clear, (middle, (6.4 * radius, 4.2 * radius), 0), 0.02, round(0.25 * radius))

    def wear(light: Field, seconds: float, conditions: Conditions) -> Field:
        lamps = face.lamps(conditions)
        light = light * clear + np.float32(0.015 * (lamps + face.ambient(conditions)))  # Its haze.
        turn, nod = np.radians(face.sway(seconds)[:2])
        toward_lamp = (conditions.lamp or 0) * LAMP_CM / face.distance_cm / 2
        for surface_cm, size in zip(surfaces_cm, sizes, strict=True):
            reach = 1 / (1 / surface_cm + 1 / face.distance_cm) / IRIS_CM
            glare = reach * (toward_lamp + turned + turn), -reach * (leaning + nod), size
            face.shine(light, glare, lamps * (size / 0.07) ** 2)
        return light

    return wear


def arriving(at_seconds: float, sight: Sight) -> Sight:
    """An empty doorway, until `sight` steps up. Light from before then has not met their eye."""

    def seen(seconds: float, conditions: Conditions) -> Field:
        since = seconds - at_seconds
        white = tuple((on, off) for on, off in conditions.white if off > -since)
        return (nobody if since < 0 else sight)(since, replace(conditions, white=white))

    return seen
