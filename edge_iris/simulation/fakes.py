"""Fakes of an owner at the simulated doorway, each perfect of its kind. Lengths are iris radii."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from edge_iris.door.hardware.camera import FRAMES_PER_SECOND
from edge_iris.simulation.doorway import Conditions, Sight
from edge_iris.simulation.face import GLINT_RADIUS, IRIS_CM, Face, length
from edge_iris.simulation.fields import Field, step
from edge_iris.simulation.head import LEFT, EyeLight, Head
from edge_iris.simulation.reader_head import LAMP_CM
from edge_iris.simulation.visitors import Traits, dilation_of, living
from edge_iris.vision.liveness.glint_sequence import Lamp

_WEARERS = 1_000_000  # Identities from here on are those who wear a print.
_RECORDED_LIGHT_SECONDS = (0.5, 0.8)  # When the white LED comes on in a usual visit.
_SCREEN_REFLECTS = 0.1  # Of the light that falls on it, against its own.


class _Forger:
    """Holds a likeness of the owner's eye just where that eye would be."""

    def __init__(self, identity: int, seed: int) -> None:
        self.head = Head(seed)
        self.face = Face(identity, seed, self.head.eye_place(LEFT))
        self.rng = np.random.default_rng([seed, 16])
        self._light_at = self.rng.uniform(*_RECORDED_LIGHT_SECONDS)
        self._lamps = self.rng.choice(list(Lamp), 1024)

    def shows(self, light_of: EyeLight) -> Sight:
        return self.head.showing([(self.face, light_of)])

    def own_eye(self, identity: int) -> Face:
        """Another iris, between the same lids."""
        own = Face(self.face.scene.identity, self.head.seed, self.face.place)
        own.scene = replace(own.scene, identity=identity)
        return own

    def as_recorded(self, seconds: float, now: Conditions) -> Conditions:
        """The lights of an earlier visit, which are a guess at this one's."""
        lamp = Lamp(self._lamps[int(seconds * FRAMES_PER_SECOND) % len(self._lamps)])
        return replace(now, lamp=now.lamp and lamp, white=((self._light_at - seconds, math.inf),))

    def recorded_dilation(self, seconds: float, now: Conditions) -> float:
        then = self.as_recorded(seconds, now)
        return dilation_of(self.head.seed, Traits(), self.head.place, seconds, then)

    def behind_gloss(self, printed_under: Lamp, seconds: float, now: Conditions) -> Field:
        """A flat mirror shows a lamp half way to it. This is aimed to put one in the pupil."""
        face = self.face
        light = face.photograph([face.glint_of(printed_under)]) * face.falling(now)
        across, down, *_ = self.head.sway(seconds)
        aside = 0.2 * across + (now.lamp is Lamp.LEFT) * LAMP_CM / IRIS_CM
        spot = face.glint_of(Lamp.RIGHT)[0] + aside, 0.1 * down, GLINT_RADIUS
        face.shine(light, spot, face.lamps(now))
        return light


def paper_print(identity: int, seed: int) -> Sight:
    """A matt print, with the glint that the photograph had."""
    face = (forger := _Forger(identity, seed)).face
    paper = face.photograph([face.glint_of(Lamp.LEFT)])
    return forger.shows(lambda seconds, now: paper * face.falling(now))


def glossy_print(identity: int, seed: int) -> Sight:
    """A flat print that reflects the lamps, angled to put a reflection where a glint belongs."""
    forger = _Forger(identity, seed)
    return forger.shows(lambda seconds, now: forger.behind_gloss(Lamp.LEFT, seconds, now))


def shaded_print(identity: int, seed: int) -> Sight:
    """The glossy print with the left lamp dimmed, so that the printed glint fades under it."""
    face = (forger := _Forger(identity, seed)).face
    paper = face.photograph([face.glint_of(Lamp.RIGHT)])

    def light_of(seconds: float, now: Conditions) -> Field:
        light = paper * face.falling(now)
        if now.lamp is Lamp.LEFT:
            light *= np.float32(0.4)
            face.shine(light, face.glint_of(Lamp.LEFT), face.lamps(now))
        return light

    return forger.shows(light_of)


def _rolled(face: Face, radius: float) -> Field:
    """The slope of a sheet that is bent around an upright cylinder."""
    x = face.image().places[0][:1]
    return np.asarray(x / np.sqrt(np.maximum(radius**2 - x**2, 0.3)), np.float32)


def rolled_print(identity: int, seed: int) -> Sight:
    """A glossy print bent as tightly as a cornea. Its reflection jumps rightly, but is a streak."""
    face = (forger := _Forger(identity, seed)).face
    paper, slope = face.photograph(), _rolled(face, 1.5)

    def light_of(seconds: float, now: Conditions) -> Field:
        light = paper * face.falling(now, slope)
        for y in np.linspace(-0.25, 0.25, 13):
            face.shine(light, (face.glint_of(now.lamp)[0], y, 0.02), 0.25 * face.lamps(now))
        return light

    return forger.shows(light_of)


def screen(identity: int, seed: int) -> Sight:
    """A screen behind flat glass that the lamps light like paper, flipping its glint each frame."""
    forger = _Forger(identity, seed)
    return forger.shows(
        lambda seconds, now: forger.behind_gloss(
            Lamp((-1) ** math.floor(abs(seconds) * FRAMES_PER_SECOND)), seconds, now
        )
    )


def recording(identity: int, seed: int) -> Sight:
    """A flawless replay of the owner's earlier visit, reflex and all: a guess at the lights."""
    forger = _Forger(identity, seed)
    owner = living(forger.face, forger.head)
    return forger.shows(lambda seconds, now: owner(seconds, forger.as_recorded(seconds, now)))


def recorded_reflex(
    identity: int, seed: int, display: Literal["glowing", "flat", "rolled", "shaded"] = "glowing"
) -> Sight:
    """A film of the owner's reflex under a clear lens, so that the glints are real.

    A glowing screen shines whatever the lamps do. The others stand for a paper that could move:
    flat, rolled about as tightly as an eyeball, or flat and showing the shading of guessed lamps.
    """
    face = (forger := _Forger(identity, seed)).face
    slope = _rolled(face, forger.rng.uniform(1.9, 5)) if display == "rolled" else 0.0

    def light_of(seconds: float, now: Conditions) -> Field:
        falling = face.falling(now, slope)
        if display == "glowing":
            falling = 1 + _SCREEN_REFLECTS * falling
        elif display == "shaded":
            then = forger.as_recorded(seconds, now)
            falling = falling * face.falling_on_eye(then) / face.falling(then)
        film = face.surface(forger.recorded_dilation(seconds, now))
        return face.under_cornea(film * falling, now)

    return forger.shows(light_of)


def swap(identity: int, seed: int, stranger: int, *, spliced: bool = False) -> Sight:
    """The owner's print to be recognised, a stranger's eye to be live: once, or back and forth.

    The print is of a photograph taken at this door, so it shares the stranger's reflections.
    A `spliced` one shows the stranger's own iris on one side, so that it matches both eyes.
    """
    face = (forger := _Forger(identity, seed)).face
    own = forger.own_eye(stranger)
    live = living(own, forger.head)
    print_seconds = forger.rng.uniform(0.5, 1.0)
    aside = round(face.scene.centre[0]) if spliced else 0
    repeat_seconds = print_seconds + forger.rng.choice([0.2, 1.5, 60])

    def light_of(seconds: float, now: Conditions) -> Field:
        if seconds % repeat_seconds >= print_seconds:
            return live(seconds, now)
        then = replace(now, lamp=Lamp.LEFT, white=())
        dilation = dilation_of(seed, Traits(), forger.head.place, seconds, then)
        photograph = face.live(then, dilation)
        if aside:
            photograph[:, :aside] = own.live(then, dilation)[:, :aside]
        return np.minimum(photograph, 1.2) * face.falling(now)

    return forger.shows(light_of)


def print_under_a_lens(identity: int, seed: int) -> Sight:
    """A print under a clear lens, which mirrors the lamps just as a cornea does."""
    face = (forger := _Forger(identity, seed)).face
    paper = face.photograph()
    return forger.shows(lambda seconds, now: face.under_cornea(paper * face.falling(now), now))


def print_over_an_eye(
    identity: int,
    seed: int,
    hole: Literal["narrow", "wide", "half"] = "narrow",
    *,
    on_the_eye: bool = False,
    clear: float = 0.0,
) -> Sight:
    """A print with a hole, through which the wearer's own glints and reflex show.

    A narrow hole is about the size of the wearer's pupil. A wide one also shows their inner iris,
    and "half" all of it on one side. The wearer is of any age, and may have widened their pupil.
    A print `on_the_eye` is a contact lens, so the wearer's own sclera shows around it.
    Its ink lets the share `clear` of the wearer's iris show through.
    """
    face, rng = (forger := _Forger(identity, seed)).face, forger.rng
    wearer, traits = forger.own_eye(_WEARERS + seed), Traits(age=rng.uniform(20, 85))
    widened = rng.uniform(1, 1.5)
    resting = widened * dilation_of(seed, traits, face.place, 0, Conditions())
    beyond_pupil = rng.uniform(0.1, 0.6) if hole == "wide" else rng.uniform(-0.05, 0.05)
    radius = max(resting + beyond_pupil * (1 - resting), 0.34)
    image = face.image()
    (x, y), (pupil_x, pupil_y) = image.places, (at / face.radius for at in image.pupil)
    edge = 0.5 / face.radius
    through = step(radius - length(x - pupil_x, y - pupil_y), edge)
    if hole == "half":
        through = np.maximum(through, step(int(rng.choice([-1, 1])) * (x - pupil_x), edge))
    if on_the_eye:
        through = np.maximum(through, step(length(x, y) - 1, edge))
    through = np.maximum(through, np.float32(clear))
    paper = face.photograph(dilation=resting) * (1 - through)

    def light_of(seconds: float, now: Conditions) -> Field:
        dilation = widened * dilation_of(seed, traits, face.place, seconds, now)
        eye = wearer.surface(dilation)
        eye *= wearer.falling_on_eye(now)
        if not on_the_eye:
            wearer.under_cornea(eye, now)
        eye *= through
        eye += paper * face.falling(now)
        return wearer.under_cornea(eye, now) if on_the_eye else eye

    return forger.shows(light_of)
