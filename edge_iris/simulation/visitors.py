"""The live people who come to the simulated doorway. Lengths are in iris radii."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from edge_iris.simulation.doorway import Conditions, Sight, nobody
from edge_iris.simulation.face import IRIS_CM, Face
from edge_iris.simulation.fields import Field, blurred, step
from edge_iris.simulation.head import HALF_EYE_SPACING_CM, LEFT, RIGHT, EyeLight, Head
from edge_iris.simulation.reader_head import LAMP_CM, Place, white_lux
from edge_iris.simulation.reflex import Reflex
from edge_iris.simulation.scene import Look
from edge_iris.vision.tracking.picture import Region

OTHER_EYE = 500_000  # A person's right eye has the identity of their left one, plus this.
_CLEAR_MIDDLE = 0.55  # A patterned contact lens is printed from here to the limbus.


@dataclass(frozen=True, slots=True)
class Traits:
    """People blink 15 times a minute, or 30 if `blinky`. `lenses` is a patterned make."""

    glasses: bool = False
    blinky: bool = False
    age: float = 35
    has_reflex: bool = True
    look: Look | None = None
    lenses: int | None = None


def person(identity: int, seed: int, traits: Traits = Traits(), head: Head | None = None) -> Sight:
    """Both eyes of someone whose left eye is numbered `identity`."""
    head = head or Head(seed)
    eyes = ((identity, LEFT), (identity + OTHER_EYE, RIGHT))
    faces = [Face(each, seed, head.eye_place(side), traits.look) for each, side in eyes]
    return head.showing([(face, living(face, head, traits)) for face in faces])


def one_eye(identity: int, seed: int, traits: Traits = Traits(), head: Head | None = None) -> Sight:
    """Someone whose right eye is covered."""
    head = head or Head(seed)
    face = Face(identity, seed, head.eye_place(LEFT), traits.look)
    return head.showing([(face, living(face, head, traits))])


def at_distance(centimetres: float, seed: int = 0) -> Head:
    """A head whose left eye is on the camera's axis."""
    return Head(seed, (-HALF_EYE_SPACING_CM, 0, centimetres))


def living(face: Face, head: Head, traits: Traits = Traits()) -> EyeLight:
    """An eye that blinks, glances about and answers the light, in step with the other."""
    rng = np.random.default_rng([head.seed, 19])
    between_blinks = 2.0 if traits.blinky else 4.0
    first_blink = rng.uniform(0.3, 1.5) if traits.blinky else rng.uniform(0, between_blinks)
    blinks = first_blink + np.cumsum([0, *rng.uniform(0.5, 1.5, 99) * between_blinks])
    blink_seconds = rng.uniform(0.1, 0.3, len(blinks))
    # The gaze jumps about twice a second, which moves the pupil under the glint.
    glances = rng.normal(0, 0.07, 2) + rng.normal(0, 0.02, (64, 2))
    # A third of people also carry the reflection of a porch light.
    porch = rng.uniform(-0.45, 0.45, 2) if rng.random() < 1 / 3 else None
    wear = _spectacles(face, head, rng) if traits.glasses else None
    ink = None if traits.lenses is None else _patterned_lens(face, traits.lenses, rng)

    def light_of(seconds: float, conditions: Conditions) -> Field:
        through_blink = (seconds - blinks) / blink_seconds
        openness = 1.0
        if len(now := through_blink[(through_blink >= 0) & (through_blink < 1)]):
            openness = 0.0 if 0.25 < now[0] < 0.75 else 0.45
        x, y = glances[int(2 * seconds) % len(glances)]
        dilation = dilation_of(head.seed, traits, head.place, seconds, conditions)
        light = face.surface(dilation, openness)
        if ink:
            box = face.image().box
            light[box] += (ink[0] - light[box]) * ink[1] * face.image(openness).bare[box]
        light *= face.falling_on_eye(conditions, openness)
        face.under_cornea(light, conditions, (x, y), openness)
        if porch is not None and openness == 1:
            face.shine(light, (x + porch[0], y + porch[1], 0.03), 0.3)
        return wear(light, seconds, conditions) if wear else light

    return light_of


def dilation_of(
    seed: int, traits: Traits, place: Place, seconds: float, conditions: Conditions
) -> float:
    around = conditions.surroundings
    reflex = Reflex.of(seed, traits.age, around.lux, around.white_leds * white_lux(place))
    reflex = reflex if traits.has_reflex else replace(reflex, amplitude=0)
    return reflex.dilation(seconds, [(seconds + on, seconds + off) for on, off in conditions.white])


def _patterned_lens(face: Face, make: int, rng: np.random.Generator) -> tuple[Field, Field]:
    """The light of its ink, and how much that covers. Every lens of a make has the same print."""
    x, y = (each[face.image().box] for each in face.image().places)
    out, bearing = cv2.cartToPolar(x, y)
    spokes = np.random.default_rng([make, 20]).standard_normal((6, 110), np.float32)
    around = (bearing + np.float32(rng.uniform(-0.26, 0.26))) * np.float32(110 / (2 * np.pi))
    pattern = cv2.remap(spokes, around, out * 6, cv2.INTER_CUBIC, None, cv2.BORDER_WRAP)
    ink = face.scene.look.iris**2.2 * np.exp(0.33 * blurred(np.asarray(pattern), 0.5))
    return ink.astype(np.float32), step(out - _CLEAR_MIDDLE - 0.04, 0.03) * step(0.99 - out, 0.01)


def _spectacles(
    face: Face, head: Head, rng: np.random.Generator
) -> Callable[[Field, float, Conditions], Field]:
    """Each surface of a lens reflects the lamp, and the glare moves as the head turns."""
    radius, distance_cm = face.radius, face.place[2]
    surfaces_cm = rng.uniform(9, 25), rng.uniform(6, 12)  # Radii of curvature.
    sizes = rng.uniform(0.06, 0.25, 2)
    # Frames are made to lean forward by about 8 degrees.
    turned, leaning = np.radians([rng.normal(0, 4), rng.normal(8, 5)])
    clear = np.full(face.size[::-1], 0.85, np.float32)
    middle = face.scene.centre[0], face.scene.centre[1] + 0.3 * radius
    cv2.ellipse(clear, (middle, (6.4 * radius, 4.2 * radius), 0), 0.02, round(0.25 * radius))

    def wear(light: Field, seconds: float, conditions: Conditions) -> Field:
        lamps = face.lamps(conditions)
        haze = 0.015 * (lamps + conditions.surroundings.daylight)
        light = light * clear + np.float32(haze)
        turn, nod = np.radians(head.sway(seconds)[:2])
        toward_lamp = (conditions.lamp or 0) * LAMP_CM / distance_cm / 2
        for surface_cm, size in zip(surfaces_cm, sizes, strict=True):
            reach = 1 / (1 / surface_cm + 1 / distance_cm) / IRIS_CM
            glare = reach * (toward_lamp + turned + turn), -reach * (leaning + nod), size
            face.shine(light, glare, lamps * (size / 0.07) ** 2)
        return light

    return wear


def arriving(at_seconds: float, sight: Sight) -> Sight:
    """An empty doorway, until `sight` steps up. Light from before then has not met their eye."""

    def seen(seconds: float, conditions: Conditions, region: Region) -> Field:
        since = seconds - at_seconds
        white = tuple((on, off) for on, off in conditions.white if off > -since)
        return (nobody if since < 0 else sight)(since, replace(conditions, white=white), region)

    return seen
