"""One eye under the door's lights. Lengths are in iris radii, unless a name says otherwise."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import cv2
import numpy as np

from edge_iris.simulation import reader_head
from edge_iris.simulation.camera import IRIS_RADIUS_MM, to_light
from edge_iris.simulation.doorway import Conditions
from edge_iris.simulation.drawing import MIRROR_DEPTH, Drawing, add_glint
from edge_iris.simulation.fields import Field, blurred, step
from edge_iris.simulation.outlooks import mirrored
from edge_iris.simulation.reader_head import LAMP_CM, Place
from edge_iris.simulation.scene import Look, Scene, Spot, good_scene
from edge_iris.vision.liveness.glint_sequence import Lamp
from edge_iris.vision.overlay import usable_mask
from edge_iris.vision.pipeline import Reading
from edge_iris.vision.tracking.picture import Grey

IRIS_CM = IRIS_RADIUS_MM / 10
GLINT_RADIUS = 0.035
REACH = 3.3, 2.55  # How much of the face is drawn, to each side of the iris and above and below it.
_CORNEA_CM = 0.78  # Its radius.
_EYEBALL, _LIDS = 2.03, 3.4  # Their radii of curvature.
_DRAWN_DILATION = 0.33
_DILATION_STEP = 0.001  # A fourteenth of a pixel. Pupils that round alike share one drawing.
_FIRST_VISIT_SHOT = 100  # Lower shots are for photographs.
_PUPIL_SHIFT = 0.1  # A pupil's centre moves by about this share of the change in its radius.


def length(x: Field, y: Field) -> Field:
    return np.asarray(cv2.magnitude(x, y))


@dataclass(frozen=True, eq=False)
class EyeImage:
    """An eye in even light and without glints, with the iris in the middle."""

    matt: Field
    bare: Field  # From 0 to 1: where no lid or lash covers the eyeball.
    radius: float  # In pixels, as is the pupil's place from the iris's centre.
    pupil: tuple[float, float]
    dilation: float

    @property
    def centre(self) -> tuple[int, int]:
        return self.matt.shape[1] // 2, self.matt.shape[0] // 2

    @cached_property
    def places(self) -> tuple[Field, Field]:
        """Each pixel's x and y from the iris's centre."""
        rows, columns = np.indices(self.matt.shape, np.float32)
        (x, y), radius = self.centre, self.radius
        return np.asarray((columns - x) / radius), np.asarray((rows - y) / radius)

    @cached_property
    def box(self) -> tuple[slice, slice]:
        (x, y), reach = self.centre, math.ceil(1.05 * self.radius)
        return np.s_[y - reach : y + reach + 1, x - reach : x + reach + 1]

    @cached_property
    def slope(self) -> Field:
        """How steeply the surface turns to the right. An iris is flat, and the eyeball is not."""
        x, y = self.places
        out = length(x, y)
        ball = x / np.sqrt(np.maximum(_EYEBALL**2 - out**2, 1)) * step(out - 1, 0.06)
        lids = x / np.sqrt(np.maximum(_LIDS**2 - x**2, 6)) * step(2.4 - out, 0.8)
        return blurred(ball * self.bare + lids * (1 - self.bare), 0.06 * self.radius)

    def around_pupil(self, dilation: float, unevenness: Field) -> Field:
        """The `box` with another pupil. Tissue near the pupil takes most of the change.

        The tissue that lay at depth t, from 0 at the pupil to 1 at the limbus, goes to a depth of
        t ** exp(unevenness * change of dilation). An even stretch would leave it at t.
        """
        change = dilation - self.dilation
        was_x, was_y = (at / self.radius for at in self.pupil)
        pupil_x = was_x + _PUPIL_SHIFT * change
        x, y = (each[self.box] for each in self.places)
        inside = 1 - length(x, y)
        reach = np.maximum(length(x - pupil_x, y - was_y), 1e-3)
        outside = reach - dilation
        span = np.maximum(outside + inside, 0.02)
        depth = (outside / span).clip(1e-6, 1)
        was = np.exp(np.log(depth) * np.exp(-change * unevenness))
        move = (was - depth) * span - change * (1 - was) * np.minimum(reach / dilation, 1)
        across = x + (x - pupil_x) * move / reach + (was_x - pupil_x) * (1 - was)
        down = y + (y - was_y) * move / reach
        columns, rows = (
            np.asarray(each * self.radius + middle, np.float32)
            for each, middle in zip((across, down), self.centre, strict=True)
        )
        moved = cv2.remap(self.matt, columns, rows, cv2.INTER_LINEAR)
        still = self.matt[self.box]
        return np.asarray(still + (moved - still) * self.bare[self.box], np.float32)


@lru_cache(maxsize=12)  # A person and the fakes of them share their drawings.
def _drawn(scene: Scene) -> EyeImage:
    drawing = Drawing(scene)
    x, y = (at - middle for at, middle in zip(drawing.pupil_centre, scene.centre, strict=True))
    hairless = np.minimum(drawing.visible + drawing.pupil + 1 - drawing.iris, 1)
    return EyeImage(
        drawing.matt, drawing.opening * hairless, scene.iris_radius, (x, y), scene.dilation
    )


@lru_cache(maxsize=512)
def _with_pupil(image: EyeImage, steps: int, unevenness: tuple[float, float, float]) -> Field:
    (usual, by_x, by_y), (x, y) = unevenness, (each[image.box] for each in image.places)
    return image.around_pupil(steps * _DILATION_STEP, usual + by_x * x + by_y * y)


def _size(radius: float) -> tuple[int, int]:
    return 2 * round(REACH[0] * radius) + 1, 2 * round(REACH[1] * radius) + 1


class Face:
    """The eye numbered `identity`, which has come to rest at `place` and looks at the lens."""

    def __init__(self, identity: int, seed: int, place: Place, look: Look | None = None) -> None:
        build = np.random.default_rng([identity, 15])
        self.place = place
        self.radius = (
            reader_head.FOCAL_PIXELS * IRIS_CM / place[2] * float(build.uniform(0.94, 1.06))
        )
        self._unevenness = build.uniform(0, 0.9), build.normal(0, 0.2), build.normal(0, 0.2)
        # Infrared spreads under the skin and the sclera, which softens their shading.
        self._relief = build.uniform(0.35, 0.7)
        self._fallen: dict[object, Field] = {}
        self._images: dict[float, EyeImage] = {}
        self.size = _size(self.radius)
        self.scene = replace(
            good_scene(identity, _FIRST_VISIT_SHOT + seed),
            size=self.size,
            centre=(self.size[0] // 2, self.size[1] // 2),
            iris_radius=self.radius,
            dilation=_DRAWN_DILATION,
            look=look or Look(),
        )

    def image(self, openness: float = 1.0) -> EyeImage:
        if openness not in self._images:
            scene = replace(self.scene, openness=openness * self.scene.openness)
            self._images[openness] = _drawn(scene)
        return self._images[openness]

    def lamps(self, conditions: Conditions) -> float:
        """The lamp's light here, against that at the working distance."""
        return reader_head.lamp_light(conditions.lamp, self.place) if conditions.lamp else 0.0

    def falling(self, conditions: Conditions, slope: Field | float = 0.0) -> Field:
        """All the light on a matt surface that turns to the right by `slope`."""
        daylight = conditions.surroundings.daylight
        if not (lamp := conditions.lamp):
            return np.full((1, 1), daylight, np.float32)
        x, y, z = self.place
        left, middle, right = (
            reader_head.lamp_light(lamp, (x + aside * IRIS_CM, y, z)) for aside in (-2, 0, 2)
        )
        across = (np.arange(self.size[0], dtype=np.float32) - self.size[0] // 2) / self.radius
        beam = middle * np.exp(across * (math.log(right / left) / 4))
        facing = np.maximum(1 + slope * math.tan(self._angle_of(lamp)), 0.05)
        return np.asarray(beam * facing + daylight, np.float32)

    def glint_of(self, lamp: Lamp | None, glance: tuple[float, float] = (0, 0)) -> Spot:
        """Where a cornea mirrors a lamp."""
        aside = _CORNEA_CM * math.sin(self._angle_of(lamp) / 2) / IRIS_CM if lamp else 0.0
        return glance[0] + aside, glance[1], GLINT_RADIUS

    def surface(self, dilation: float | None = None, openness: float = 1.0) -> Field:
        """The eye in even light, in a new array."""
        image = self.image(openness)
        matt = image.matt.copy()
        if dilation is not None:
            steps = round(dilation / _DILATION_STEP)
            matt[image.box] = _with_pupil(image, steps, self._unevenness)
        return matt

    def photograph(self, glints: Iterable[Spot] = (), dilation: float | None = None) -> Field:
        """A perfect matt print in even light. Its glints are as white as paper is."""
        paper = self.surface(dilation)
        for spot in glints:
            self.shine(paper, spot, 1.0)
        return np.minimum(paper, 1.2)

    def live(
        self,
        conditions: Conditions,
        dilation: float | None = None,
        glance: tuple[float, float] = (0, 0),
        openness: float = 1.0,
    ) -> Field:
        """The real eye, with its shape and its cornea."""
        light = self.surface(dilation, openness)
        light *= self.falling_on_eye(conditions, openness)
        return self.under_cornea(light, conditions, glance, openness)

    def falling_on_eye(self, conditions: Conditions, openness: float = 1.0) -> Field:
        key = conditions.lamp, conditions.surroundings, openness
        if key not in self._fallen:
            self._fallen[key] = self.falling(conditions, self._relief * self.image(openness).slope)
        return self._fallen[key]

    def under_cornea(
        self,
        light: Field,
        conditions: Conditions,
        glance: tuple[float, float] = (0, 0),
        openness: float = 1.0,
    ) -> Field:
        """Adds what a cornea mirrors, or a clear lens of the same shape: the lamp and the scene."""
        image = self.image(openness)
        bare = image.bare[image.box]
        mirror, middle = np.zeros_like(bare), len(bare) // 2
        if outlook := conditions.surroundings.outlook:
            right, down = (
                middle - MIRROR_DEPTH * self.radius * math.sin(gaze - turn)
                for gaze, turn in zip(self.scene.gaze, glance, strict=True)
            )
            within = step(1 - length(*(each[image.box] for each in image.places)), 0.02)
            mirror += mirrored(outlook, (right, down), self.radius, bare.shape) * within
        if conditions.lamp:
            x, y, size = self.glint_of(conditions.lamp, glance)
            at = middle + x * self.radius, middle + y * self.radius
            add_glint(mirror, at, self.radius, size, self.lamps(conditions))
        light[image.box] += mirror * bare
        return light

    def shine(self, light: Field, spot: Spot, strength: float) -> None:
        """Adds a reflection with `strength` times the light of a lamp's glint."""
        (x, y), radius = self.scene.centre, self.radius
        add_glint(light, (x + spot[0] * radius, y + spot[1] * radius), radius, spot[2], strength)

    def _angle_of(self, lamp: Lamp) -> float:
        """Between the lens and the lamp, as the eye sees them."""
        x, _, z = self.place
        return math.atan((lamp * LAMP_CM - x) / z) + math.atan(x / z)


class PhotographedFace(Face):
    """A photograph of a real eye, which is given a shape, a cornea and a pupil that moves."""

    def __init__(self, grey: Grey, reading: Reading, seed: int, place: Place) -> None:
        super().__init__(seed, seed, place)
        pupil, iris = reading.eye.pupil, reading.eye.iris
        rows, columns = np.indices(grey.shape)
        out = np.hypot(columns - iris.x, rows - iris.y) / iris.radius
        glints = cv2.dilate(((grey > 235) & (out < 0.8)).view(np.uint8), np.ones((7, 7), np.uint8))
        light = to_light(cv2.inpaint(grey, glints, 3, cv2.INPAINT_TELEA) / np.float32(255))
        in_pupil = np.hypot(columns - pupil.x, rows - pupil.y) < pupil.radius + 0.08 * iris.radius
        # The photograph's lids are known only where they cross the iris.
        beside = (out > 0.92) & (abs(rows - iris.y - 0.15 * iris.radius) < 0.5 * iris.radius)
        bare = (usable_mask(reading, grey.shape) > 0) | in_pupil | (glints > 0) | beside
        scale = self.radius / iris.radius
        corner = np.array(self.scene.centre) - scale * np.array([iris.x, iris.y])
        onto = np.column_stack([scale * np.eye(2), corner])
        matt, cover = (
            cv2.warpAffine(
                blurred(each, 0.3 / scale), onto, self.size, None, 1, cv2.BORDER_REPLICATE
            )
            for each in (light, bare.astype(np.float32))
        )
        matt *= 0.58 / np.percentile(matt, 90)
        offset = scale * (pupil.x - iris.x), scale * (pupil.y - iris.y)
        self._image = EyeImage(
            np.asarray(matt), np.asarray(cover), self.radius, offset, reading.quality.dilation
        )

    def image(self, openness: float = 1.0) -> EyeImage:
        return self._image
