"""Fakes of an owner at the simulated doorway, each perfect of its kind. Lengths are iris radii."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from edge_iris.door.hardware.camera import FRAMES_PER_SECOND
from edge_iris.simulation.doorway import Conditions, Sight
from edge_iris.simulation.face import GLINT_RADIUS, IRIS_CM, LAMP_CM, Face
from edge_iris.simulation.fields import Field, step
from edge_iris.simulation.reflex import Reflex
from edge_iris.simulation.visitors import dilation_of, person
from edge_iris.vision.liveness.glint_sequence import Lamp

_WEARERS = 1_000_000  # Identities from here on are those who wear a print.
_RECORDED_LIGHT_SECONDS = (0.7, 1.5)  # When the white LED comes on in a usual visit.
_SCREEN_REFLECTS = 0.1  # Of the light that falls on it, against its own.


def paper_print(identity: int, seed: int) -> Sight:
    """A matt print, with the glint that the photograph had."""
    face = Face(identity, seed)
    printed = [face.glint_of(Lamp.LEFT)]
    return lambda seconds, now: face.seen(face.flat(now, printed), seconds, now)


def _behind_gloss(face: Face, printed_under: Lamp, seconds: float, now: Conditions) -> Field:
    """A flat mirror shows a lamp half way to it. This is aimed to put one in the pupil."""
    light = face.flat(now, [face.glint_of(printed_under)])
    across, down, *_ = face.sway(seconds)
    x = face.glint_of(Lamp.RIGHT)[0] + 0.2 * across + (now.lamp is Lamp.LEFT) * LAMP_CM / IRIS_CM
    face.shine(light, (x, 0.1 * down, GLINT_RADIUS), face.lamps(now))
    return face.seen(light, seconds, now)


def glossy_print(identity: int, seed: int) -> Sight:
    """A flat print that reflects the lamps, angled to put a reflection where a glint belongs."""
    face = Face(identity, seed)
    return lambda seconds, now: _behind_gloss(face, Lamp.LEFT, seconds, now)


def shaded_print(identity: int, seed: int) -> Sight:
    """The glossy print with the left lamp dimmed, so that the printed glint fades under it."""
    face = Face(identity, seed)

    def sight(seconds: float, now: Conditions) -> Field:
        light = face.flat(now, [face.glint_of(Lamp.RIGHT)])
        if now.lamp is Lamp.LEFT:
            light *= np.float32(0.4)
            face.shine(light, face.glint_of(Lamp.LEFT), face.lamps(now))
        return face.seen(light, seconds, now)

    return sight


def rolled_print(identity: int, seed: int) -> Sight:
    """A glossy print bent as tightly as a cornea. Its reflection jumps rightly, but is a streak."""
    face = Face(identity, seed)

    def sight(seconds: float, now: Conditions) -> Field:
        light = face.flat(now)
        for y in np.linspace(-0.25, 0.25, 13):
            face.shine(light, (face.glint_of(now.lamp)[0], y, 0.02), 0.25 * face.lamps(now))
        return face.seen(light, seconds, now)

    return sight


def screen(identity: int, seed: int) -> Sight:
    """A screen behind flat glass that the lamps light like paper, flipping its glint each frame."""
    face = Face(identity, seed)
    return lambda seconds, now: _behind_gloss(
        face, Lamp((-1) ** math.floor(abs(seconds) * FRAMES_PER_SECOND)), seconds, now
    )


def _recorded_light(seed: int) -> tuple[float, float]:
    return np.random.default_rng([seed, 16]).uniform(*_RECORDED_LIGHT_SECONDS), math.inf


def recording(identity: int, seed: int) -> Sight:
    """A flawless replay of the owner's earlier visit, reflex and all: a guess at the lights."""
    owner, (on, off) = person(identity, seed), _recorded_light(seed)
    lamps = np.random.default_rng([seed, 8]).choice(list(Lamp), 1024)

    def sight(seconds: float, now: Conditions) -> Field:
        lamp = now.lamp and Lamp(lamps[int(seconds * FRAMES_PER_SECOND) % len(lamps)])
        return owner(seconds, replace(now, lamp=lamp, white=((on - seconds, off),)))

    return sight


def recorded_reflex(identity: int, seed: int, *, glowing: bool = True) -> Sight:
    """A film of the owner's reflex under a clear lens, so that the glints are real.

    A screen glows whatever the lamps do. One that does not stands for a paper that could move.
    """
    face, reflex, lit = Face(identity, seed), Reflex.of(seed), [_recorded_light(seed)]

    def sight(seconds: float, now: Conditions) -> Field:
        dilation = reflex.dilation(seconds, lit)
        light = face.curved(now, dilation)
        if glowing:
            falling = face.lamps(now) + face.ambient(now)
            glow = 1 - (1 - _SCREEN_REFLECTS) * falling
            light += face.drawing().light(lamps=0, daylight=glow, dilation=dilation)
        return face.seen(light, seconds, now)

    return sight


def swap(identity: int, seed: int, stranger: int, *, spliced: bool = False) -> Sight:
    """The owner's print to be recognised, a stranger's eye to be live: once, or back and forth.

    The print is of a photograph taken at this door, so it shares the stranger's reflections.
    A `spliced` one shows the stranger's own iris on one side, so that it matches both eyes.
    """
    face, live = Face(identity, seed), person(stranger, seed, in_place_of=identity)
    rng = np.random.default_rng([seed, 9])
    print_seconds = rng.uniform(0.7, 1.2)
    own = Face(identity, seed)
    own.scene = replace(face.scene, identity=stranger)
    aside = round(face.scene.centre[0]) if spliced else 0
    repeat_seconds = print_seconds + rng.choice([0.2, 1.5, 60])

    def sight(seconds: float, now: Conditions) -> Field:
        if seconds % repeat_seconds >= print_seconds:
            return live(seconds, now)
        then = replace(now, lamp=Lamp.LEFT, white=())
        photograph = face.curved(then)
        if aside:
            photograph[:, :aside] = own.curved(then)[:, :aside]
        falling = np.float32(face.lamps(now) + face.ambient(now))
        return face.seen(np.minimum(photograph, 1.2) * falling, seconds, now)

    return sight


def print_under_a_lens(identity: int, seed: int) -> Sight:
    """A print under a clear lens, which mirrors the lamps just as a cornea does."""
    face = Face(identity, seed)
    return lambda seconds, now: face.seen(face.curved(now), seconds, now)


def print_over_an_eye(
    identity: int, seed: int, hole: Literal["narrow", "wide", "half"] = "narrow"
) -> Sight:
    """A print with a hole, through which the wearer's own glints and reflex show.

    A narrow hole is about the size of the wearer's pupil. A wide one also shows their inner iris,
    and "half" all of it on one side. The wearer is of any age, and may have narrowed their pupil.
    """
    face, wearer = Face(identity, seed), Face(identity, seed)
    wearer.scene = replace(face.scene, identity=_WEARERS + seed)
    rng = np.random.default_rng([seed, 17])
    reflex = Reflex.of(seed, age=rng.uniform(20, 85), brightness=rng.uniform() ** 2)
    beyond_pupil = rng.uniform(0.1, 0.6) if hole == "wide" else rng.uniform(-0.05, 0.05)
    radius = max(reflex.resting + beyond_pupil * (1 - reflex.resting), 0.34)
    (x, y), pixels = face.drawing().pupil_centre, face.scene.iris_radius
    rows, columns = np.indices(face.scene.size[::-1], np.float32)
    through = step(radius * pixels - np.hypot(columns - x, rows - y), 0.5)
    if hole == "half":
        through = np.maximum(through, step(rng.choice([-1, 1]) * (columns - x), 0.5))
    paper = face.drawing().light(dilation=reflex.resting) * (1 - through)

    def sight(seconds: float, now: Conditions) -> Field:
        light = wearer.curved(now, dilation_of(reflex, seconds, now)) * through
        light += paper * np.float32(face.lamps(now) + face.ambient(now))
        return face.seen(light.astype(np.float32), seconds, now)

    return sight
