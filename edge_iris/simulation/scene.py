"""What a rendered eye shows: who, where, in what light and through what camera.

Lengths are in iris radii and tones run from 0 (black) to 1 (white), unless a field says otherwise.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from edge_iris.simulation.fields import Field
from edge_iris.simulation.iris_pattern import iris_pattern
from edge_iris.simulation.outlooks import Outlook

Spot = tuple[float, float, float]
"""A lamp's reflection: x and y from the iris centre, and radius."""


@dataclass(frozen=True, slots=True)
class Look:
    """How the tissues appear to one kind of camera. The defaults are near infrared."""

    pupil: float = 0.06
    iris: float = 0.45
    sclera: float = 0.68
    skin: float = 0.78
    hair: float = 0.15
    texture: float = 0.16  # Contrast of the iris pattern, as a share of the iris tone.
    rim: float = 0.15  # Darkening toward the limbus.
    ruff: float = 0.0  # Darkening (or, below zero, brightening) around the pupil.
    shading: float = 0.04  # Slow changes of tone across the iris, and rings within it.
    inner_zone: float = 0.0  # Darkening and smoothing inside the collarette, like a second pupil.
    pupil_haze: float = 0.0  # Light scattered by the lens, brightest in the pupil's middle.
    limbus_softness: float = 0.06
    pupil_softness: float = 0.012
    lid_shadow: float = 0.25
    skin_grain: float = 0.025
    uneven_light: float = 0.1
    reflections: float = 0.0  # Strength of the haze and arcs that the room leaves on the cornea.
    glint: float = 1.0  # The light of each glint, against that of a door's one lamp.


VISIBLE_LIGHT = Look(pupil=0.08, iris=0.38, sclera=0.88, skin=0.8, texture=0.24, rim=0.35)
FAINT = Look(pupil=0.12, iris=0.36, sclera=0.5, skin=0.6, texture=0.05)  # A smooth, dark iris.


@dataclass(frozen=True, slots=True)
class Anatomy:
    """The shapes around the iris pattern."""

    pupil_offset: tuple[float, float] = (0.0, 0.0)
    pupil_ellipticity: float = 0.0
    half_width: float = 2.2  # From the middle of the eye to each corner.
    upper_lid: float = 0.95  # Height above the iris centre when fully open.
    lower_lid: float = 1.0
    lashes: int = 70
    lash_length: float = 0.45
    lash_width: float = 0.018
    lash_droop: float = 0.1  # Share of the upper lashes that hang over the eye.
    lash_line: float = 0.5  # Darkness of the line that the lashes grow from.
    lash_clumping: float = 0.0  # How far neighbouring lashes' tips draw together, as under mascara.
    eyeliner: float = 0.0  # Darkness of a band of make-up along both lids.
    lash_blur: float = 0.0  # Lashes stand in front of the plane of focus.
    brow_height: float = 2.8


@dataclass(frozen=True, slots=True)
class Scene:
    """One picture. The same `identity` gives the same iris; `seed` varies the incidentals."""

    identity: int
    seed: int = 0
    size: tuple[int, int] = (640, 480)  # Width and height in pixels.
    centre: tuple[float, float] = (320.0, 240.0)  # Of the iris, in pixels.
    iris_radius: float = 100.0  # Pixels.
    dilation: float = 0.38  # Pupil radius.
    tilt: float = 0.0  # Degrees clockwise.
    gaze: tuple[float, float] = (0.0, 0.0)  # Radians to the right and downwards.
    openness: float = 1.0  # 0 is shut.
    glints: tuple[Spot, ...] = ((0.1, 0.08, 0.035),)
    outlook: Outlook | None = None  # What the cornea mirrors.
    glasses: bool = False
    colour: bool = False
    blur: float = 0.6  # Gaussian sigma in pixels.
    defocus: float = 0.0  # The radius of the disc that a point becomes.
    haze: float = 0.0  # Share of the light that strays.
    gain: float = 1.0  # Raised where the light is as much weaker, which shows as noise.
    noise: float = 2.0  # Sigma in grey levels, at a gain of 1.
    exposure: float = 1.0  # Multiplies every tone.
    look: Look = field(default_factory=Look)
    anatomy: Anatomy = field(default_factory=Anatomy)
    pattern: Callable[[int], Field] = iris_pattern  # Gives each identity its texture.


def good_scene(identity: int, shot: int = 0, colour: bool = False) -> Scene:
    """A picture fit to enrol, which differs from shot to shot as a willing person's would."""
    person = np.random.default_rng([identity, 1])
    moment = np.random.default_rng([identity, 2, shot])
    return Scene(
        identity=identity,
        seed=int(moment.integers(2**31)),
        centre=(320 + moment.uniform(-50, 50), 240 + moment.uniform(-30, 30)),
        iris_radius=moment.uniform(88, 108),
        dilation=person.uniform(0.32, 0.44) + moment.uniform(-0.05, 0.05),
        tilt=moment.uniform(-6, 6),
        gaze=(moment.uniform(-0.1, 0.1), moment.uniform(-0.05, 0.05)),
        openness=moment.uniform(0.9, 1.0),
        glints=((moment.uniform(-0.15, 0.15), moment.uniform(0, 0.15), 0.035),),
        colour=colour,
        blur=moment.uniform(0.5, 1.0),
        exposure=moment.uniform(0.85, 1.1),
        look=VISIBLE_LIGHT if colour else Look(),
        anatomy=Anatomy(
            pupil_offset=(person.uniform(-0.05, 0.05), person.uniform(-0.03, 0.03)),
            half_width=person.uniform(2.0, 2.4),
            upper_lid=person.uniform(0.85, 1.05),
            lower_lid=person.uniform(0.9, 1.1),
        ),
    )
