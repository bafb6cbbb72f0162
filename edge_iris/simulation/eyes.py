"""Renders one eye, with the true masks that the segmenter learns from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge_iris.simulation.camera import GAMMA, Optics, develop, to_light
from edge_iris.simulation.drawing import Drawing
from edge_iris.simulation.fields import Field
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
    visible: Field  # Iris that no lid, lash or glint hides.


def photograph(identity: int, shot: int = 0, *, colour: bool = False) -> NDArray[np.uint8]:
    """A good 640x480 picture of the eye numbered `identity`."""
    return render(good_scene(identity, shot, colour)).image


def render(scene: Scene) -> Rendered:
    drawing = Drawing(scene)
    light = drawing.light(glints=scene.glints)
    # A glint hides the iris where it outshines it.
    visible = drawing.visible * np.clip(2 - (light - drawing.matt) / (0.5 * drawing.matt), 0, 1)
    if scene.outlook:
        light += drawing.light(lamps=0, outlook=scene.outlook)
    if scene.colour:
        light = (light - drawing.matt)[..., None] + _tinted(drawing)
    # More gain makes up for less light, so that `exposure` alone sets the picture's tones.
    light *= np.float32(scene.exposure**GAMMA / scene.gain)
    optics = Optics(
        scene.defocus * scene.iris_radius, scene.blur, scene.haze, scene.gain, scene.noise
    )
    image = develop(light, optics, np.random.default_rng([scene.seed, 14]))
    return Rendered(image, drawing.pupil, drawing.iris, visible)


def _tinted(drawing: Drawing) -> Field:
    ring = np.clip(drawing.iris - drawing.pupil, 0, 1)
    iris_tint = _IRIS_TINTS[drawing.scene.identity % len(_IRIS_TINTS)]
    tints = [
        to_light(skin + drawing.opening * (sclera - skin + ring * (iris - sclera)))
        for skin, sclera, iris in zip(_SKIN_TINT, _SCLERA_TINT, iris_tint, strict=True)
    ]
    return np.dstack([drawing.matt, *(drawing.matt * tint for tint in tints)])
