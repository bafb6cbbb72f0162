"""Who and what comes to the simulated doorway: live people, and fakes of them.

Each is rendered once without glints. Movement, blinks and reflections are added frame by frame.
Lengths are in iris radii unless they say otherwise.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.door.hardware.camera import FRAMES_PER_SECOND
from edge_iris.simulation.doorway import CONFIG, IRIS_RADIUS, SIZE, Picture, Sight, nobody
from edge_iris.simulation.eyes import render
from edge_iris.simulation.scene import Scene, good_scene
from edge_iris.vision.eye import directions
from edge_iris.vision.liveness import Lamp

LAMP_CM = 6.0  # From the lens to each lamp.
_CORNEA_CM, _IRIS_CM = 0.78, 0.59  # Radii.
_SETTLING_SECONDS = 0.3
_SHAKEN_FRAMES = 0.02  # Share that a twitch of the head smears.
_SUBPIXEL_BITS = 4
_CIRCLE = np.column_stack(directions(48))
_FIRST_VISIT_SHOT = 100  # Lower shots are for enrolment.


Spot = tuple[float, float, float, float]
"""A reflection: x and y from the pupil's centre, half its width and half its height."""


@lru_cache(maxsize=16)
def _rendered(scene: Scene) -> tuple[Picture, tuple[float, float]]:
    """The picture and its pupil's centre. A person and the fakes of them share one."""
    rendered = render(scene)
    moments = cv2.moments(rendered.pupil)
    return rendered.image, (moments["m10"] / moments["m00"], moments["m01"] / moments["m00"])


class Face:
    """One eye, or a flat picture of one, as it sways before the camera."""

    def __init__(self, identity: int, seed: int, *, glasses: bool = False) -> None:
        self.rng = np.random.default_rng([identity, seed, 7])
        self.distance_cm = CONFIG.camera.focus_cm * self.rng.uniform(0.88, 1.15)
        nearness = CONFIG.camera.focus_cm / self.distance_cm
        scene = good_scene(identity, _FIRST_VISIT_SHOT + seed)
        self._scene = replace(
            scene,
            size=SIZE,
            centre=(SIZE[0] * self.rng.uniform(0.4, 0.6), SIZE[1] * self.rng.uniform(0.42, 0.58)),
            iris_radius=IRIS_RADIUS * nearness,
            exposure=0.9 * nearness,
            glints=(),
            noise=0,
        )
        self._glasses = glasses
        self._sway = self.rng.uniform(0.2, 1.2, 4), self.rng.uniform(0, 2 * math.pi, 4)

    @property
    def glint_offset(self) -> float:
        """How far to the side a convex mirror of the cornea's size shows one lamp."""
        return _CORNEA_CM * math.sin(math.atan(LAMP_CM / self.distance_cm) / 2) / _IRIS_CM

    def sway(self, seconds: float) -> list[float]:
        """Four slow waves between -1 and 1: sideways, up, nearer and tilt."""
        hertz, phase = self._sway
        return [float(wave) for wave in np.sin(2 * math.pi * hertz * seconds + phase)]

    def picture(self, seconds: float, spots: list[Spot], openness: float = 1.0) -> Picture:
        still, pupil = _rendered(replace(self._scene, openness=openness * self._scene.openness))
        across, down, nearer, tilt = self.sway(seconds)
        unsettled = max(0.0, 1 - seconds / _SETTLING_SECONDS)
        scale = 1 + 0.02 * nearer - 0.2 * unsettled
        radius = self._scene.iris_radius * scale
        motion = cv2.getRotationMatrix2D(self._scene.centre, 1.5 * tilt, scale)
        motion[:, 2] += 0.2 * radius * np.array([across, down])
        picture = cv2.warpAffine(still, motion, SIZE, borderMode=cv2.BORDER_REPLICATE)
        origin = motion @ [*pupil, 1]

        def outline(spot: Spot) -> list[NDArray[np.int32]]:
            points = origin + radius * (spot[:2] + _CIRCLE * spot[2:])
            return [(points * 2**_SUBPIXEL_BITS).astype(np.int32)]

        if self._glasses:
            picture = cv2.convertScaleAbs(picture, alpha=0.85, beta=18)  # The lens's haze.
            rim, pen = outline((0, 0.3, 3.2, 2.1)), round(0.25 * radius)
            cv2.polylines(picture, rim, True, 25, pen, cv2.LINE_AA, _SUBPIXEL_BITS)
        for spot in spots:
            cv2.fillPoly(picture, outline(spot), 255, cv2.LINE_AA, _SUBPIXEL_BITS)
        if unsettled:
            picture = cv2.blur(picture, (1 + round(14 * unsettled),) * 2)
        elif self.rng.random() < _SHAKEN_FRAMES:
            picture = cv2.blur(picture, (int(self.rng.integers(3, 12)), 1))
        return np.asarray(picture, np.uint8)


def _glint(x: float, y: float) -> Spot:
    return x, y, 0.03, 0.03


def _lens(face: Face) -> Callable[[float, Lamp], list[Spot]]:
    """A spectacle lens: each surface reflects the lamp, and the glare moves as the head turns."""
    rng = face.rng
    surfaces_cm = rng.uniform(9, 25), rng.uniform(6, 12)  # Radii of curvature.
    sizes = rng.uniform(0.06, 0.25, 2)
    # Frames are made to lean forward by about 8 degrees.
    turned, leaning = np.radians([rng.normal(0, 4), rng.normal(8, 5)])

    def glare(seconds: float, lamp: Lamp) -> list[Spot]:
        turn, nod = np.radians(face.sway(seconds)[:2])
        toward_lamp = lamp * LAMP_CM / face.distance_cm / 2
        reaches = [1 / (1 / radius + 1 / face.distance_cm) / _IRIS_CM for radius in surfaces_cm]
        return [
            (reach * (toward_lamp + turned + turn), -reach * (leaning + nod), size, size)
            for reach, size in zip(reaches, sizes, strict=True)
        ]

    return glare


def person(identity: int, seed: int, *, glasses: bool = False, blinky: bool = False) -> Sight:
    """A live eye. It blinks 15 times a minute, or 30 if `blinky`, and glances about a little."""
    face = Face(identity, seed, glasses=glasses)
    rng = face.rng
    between_blinks = 2.0 if blinky else 4.0
    first_blink = rng.uniform(0.3, 1.5) if blinky else rng.uniform(0, between_blinks)
    blinks = first_blink + np.cumsum([0, *rng.uniform(0.5, 1.5, 99) * between_blinks])
    blink_seconds = rng.uniform(0.1, 0.3, len(blinks))
    # The gaze jumps about twice a second, which moves the pupil under the glint.
    gazes = rng.normal(0, 0.07, 2) + rng.normal(0, 0.02, (64, 2))
    # A third of people also carry the reflection of a window or a porch light.
    ambient = [_glint(*rng.uniform(-0.45, 0.45, 2))] if rng.random() < 1 / 3 else []
    lens = _lens(face) if glasses else None

    def sight(seconds: float, lamp: Lamp | None) -> Picture:
        through_blink = (seconds - blinks) / blink_seconds
        if len(now := through_blink[(through_blink >= 0) & (through_blink < 1)]):
            return face.picture(seconds, [], 0.0 if 0.25 < now[0] < 0.75 else 0.45)
        x, y = gazes[int(2 * seconds) % len(gazes)]
        spots = [_glint(x + at[0], y + at[1]) for at in ambient]
        if lamp:
            spots.append(_glint(x + lamp * face.glint_offset, y))
        return face.picture(seconds, spots + (lens(seconds, lamp) if lens and lamp else []))

    return sight


def paper_print(identity: int, seed: int) -> Sight:
    """A perfect matt print, with the glint that the photograph had."""
    face = Face(identity, seed)
    return lambda seconds, lamp: face.picture(seconds, [_glint(face.glint_offset, 0)])


def _flat_reflection(face: Face, seconds: float, lamp: Lamp | None) -> tuple[float, ...]:
    """A flat mirror shows a lamp half way to it. This is aimed to put one in the pupil."""
    across, down, *_ = face.sway(seconds)
    away = LAMP_CM / _IRIS_CM if lamp is Lamp.LEFT else 0
    return -face.glint_offset + 0.2 * across + away, 0.1 * down


def glossy_print(identity: int, seed: int) -> Sight:
    """A flat print that reflects the lamps, angled to put a reflection where a glint belongs."""
    face = Face(identity, seed)

    def sight(seconds: float, lamp: Lamp | None) -> Picture:
        gloss = _glint(*_flat_reflection(face, seconds, lamp))
        return face.picture(seconds, [_glint(face.glint_offset, 0), gloss])

    return sight


def shaded_print(identity: int, seed: int) -> Sight:
    """The glossy print with the left lamp dimmed, so that the printed glint fades under it."""
    face = Face(identity, seed)

    def sight(seconds: float, lamp: Lamp | None) -> Picture:
        printed = _glint(-face.glint_offset, 0)
        if lamp is not Lamp.LEFT:
            return face.picture(seconds, [printed])
        dim = cv2.convertScaleAbs(face.picture(seconds, [printed]), alpha=0.6)
        gloss = face.picture(seconds, [_glint(face.glint_offset, 0)])
        return np.where(gloss == 255, gloss, dim).astype(np.uint8)

    return sight


def rolled_print(identity: int, seed: int) -> Sight:
    """A glossy print bent as tightly as a cornea. Its reflection jumps rightly, but is a streak."""
    face = Face(identity, seed)
    return lambda seconds, lamp: face.picture(
        seconds, [((lamp or 0) * face.glint_offset, 0, 0.02, 0.25)]
    )


def screen(identity: int, seed: int) -> Sight:
    """A screen behind flat glass that shows well in infrared, flipping its glint each frame."""
    face = Face(identity, seed)

    def sight(seconds: float, lamp: Lamp | None) -> Picture:
        side = (-1) ** math.floor(seconds * FRAMES_PER_SECOND)
        glass = _glint(*_flat_reflection(face, seconds, lamp))
        return face.picture(seconds, [_glint(side * face.glint_offset, 0), glass])

    return sight


def recording(identity: int, seed: int) -> Sight:
    """A flawless replay of the owner's earlier visit, frame for frame: a guess at the sequence."""
    owner = person(identity, seed)
    lamps = np.random.default_rng([seed, 8]).choice(list(Lamp), 1024)
    return lambda seconds, lamp: owner(
        seconds, Lamp(lamps[int(seconds * FRAMES_PER_SECOND) % len(lamps)])
    )


def swap(identity: int, seed: int, stranger: int) -> Sight:
    """The owner's print to be recognised, a stranger's eye to be live: once, or back and forth."""
    fake, live = paper_print(identity, seed), person(stranger, seed)
    rng = np.random.default_rng([seed, 9])
    print_seconds = rng.uniform(0.7, 1.0)
    repeat_seconds = print_seconds + rng.choice([0.2, 1.5, 60])
    return lambda seconds, lamp: (fake if seconds % repeat_seconds < print_seconds else live)(
        seconds, lamp
    )


def print_over_an_eye(identity: int, seed: int) -> Sight:
    """A print with a real cornea's glint: through a cut-out pupil, or on a contact lens.

    The lamps cannot tell this from the owner. It is here to keep that limit in plain view.
    """
    face = Face(identity, seed)
    return lambda seconds, lamp: face.picture(seconds, [_glint((lamp or 0) * face.glint_offset, 0)])


def arriving(at_seconds: float, sight: Sight) -> Sight:
    """An empty doorway, until `sight` steps up."""
    return lambda seconds, lamp: (nobody if seconds < at_seconds else sight)(
        seconds - at_seconds, lamp
    )
