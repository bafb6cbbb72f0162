"""A head before the camera: where it stops, how it sways, and what the sensor sees of it."""

import math
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

import cv2
import numpy as np

from edge_iris.simulation import reader_head
from edge_iris.simulation.camera import defocus_at, defocused, to_light
from edge_iris.simulation.doorway import Conditions, Sight, nobody, projected
from edge_iris.simulation.face import IRIS_CM, REACH, Face
from edge_iris.simulation.fields import Field, blurred, step
from edge_iris.simulation.reader_head import FOCAL_PIXELS, FRAME_SIZE, Place
from edge_iris.simulation.rooms import draw_head
from edge_iris.simulation.scene import Scene
from edge_iris.vision.tracking.picture import Region

EyeLight = Callable[[float, Conditions], Field]
"""The light that leaves a face's drawing at a time in seconds."""

LEFT, RIGHT = 1, -1  # The side of the picture that a person's eye is on.
HALF_EYE_SPACING_CM = 3.1
_SETTLING_SECONDS = 0.3
_SHAKEN_FRAMES = 0.02  # The share that a twitch of the head smears.
_LENS_BLUR = 0.5  # Pixels.
_HEAD = Scene(0, size=(240, 320), centre=(120, 120), iris_radius=8)


class Head:
    """Left to itself, it stops near the axis and within a seventh of the working distance.

    `place` is that of the point between the eyes.
    """

    def __init__(self, seed: int, place: Place | None = None) -> None:
        rng = np.random.default_rng([seed, 7])
        distance = reader_head.WORKING_CM * rng.uniform(0.88, 1.15)
        usual = rng.uniform(-1.5, 1.5), rng.uniform(-1, 1), distance
        self.seed, self.place = seed, place or usual
        self._waves = np.transpose([rng.uniform(0.2, 1.2, 4), rng.uniform(0, math.tau, 4)]).tolist()

    @classmethod
    def anywhere(cls, seed: int) -> "Head":
        """It stops at any place that the reader head is meant to serve."""
        rng, limits = np.random.default_rng([seed, 18]), reader_head
        x, y = rng.uniform(-1, 1, 2) * (limits.MOST_ASIDE_CM, limits.MOST_UP_CM)
        return cls(seed, (float(x), float(y), rng.uniform(limits.NEAREST_CM, limits.FURTHEST_CM)))

    def eye_place(self, side: int) -> Place:
        x, y, z = self.place
        return x + side * HALF_EYE_SPACING_CM, y, z

    def sway(self, seconds: float) -> list[float]:
        """Four slow waves between -1 and 1: sideways, up, nearer and tilt."""
        return [math.sin(math.tau * hertz * seconds + phase) for hertz, phase in self._waves]

    def showing(self, eyes: Sequence[tuple[Face, EyeLight]]) -> Sight:
        """The head with these eyes, from the moment at which it steps up."""

        def sight(seconds: float, conditions: Conditions, region: Region) -> Field:
            unsettled = max(0.0, 1 - seconds / _SETTLING_SECONDS)
            scale = 1 + 0.02 * self.sway(seconds)[2] - 0.2 * unsettled
            light = self._sharp(eyes, seconds, scale, conditions, region)
            twitch = np.random.default_rng([self.seed, abs(round(1000 * seconds))])
            smear = twitch.uniform(3, 12) if twitch.random() < _SHAKEN_FRAMES else 0
            across, down = (
                1 + round(each / region.step) for each in (max(smear, 8 * unsettled), 8 * unsettled)
            )
            if across > 1:
                light = np.asarray(cv2.blur(light, (across, down)))
            distance = self.place[2] / scale
            disc = FOCAL_PIXELS * IRIS_CM / distance * defocus_at(distance, conditions.focus_cm)
            return blurred(defocused(light, disc / region.step), _LENS_BLUR / region.step)

        return sight

    def _sharp(
        self,
        eyes: Sequence[tuple[Face, EyeLight]],
        seconds: float,
        scale: float,
        conditions: Conditions,
        region: Region,
    ) -> Field:
        layers = []
        for face, light_of in eyes:
            onto = self._onto_frame(face.place, face.scene.centre, 1.0, seconds, scale)
            x, y = (onto @ (*face.scene.centre, 1)).tolist()
            half_width, half_height = region.width / 2, region.height / 2
            # How far the drawing reaches beyond the region's middle.
            across = REACH[0] * face.radius * scale - abs(region.left + half_width - x)
            down = REACH[1] * face.radius * scale - abs(region.top + half_height - y)
            if across > -half_width and down > -half_height:
                own = projected(light_of(seconds, conditions), onto, region)
                own *= reader_head.transmission(face.place)
                if across > half_width and down > half_height:
                    return own
                layers.append((own, projected(_fade(face.size), onto, region)))
        lamps = reader_head.lamp_light(conditions.lamp, self.place) if conditions.lamp else 0.0
        falling = (lamps + conditions.surroundings.daylight) * reader_head.transmission(self.place)
        zoom = FOCAL_PIXELS * IRIS_CM / self.place[2] / _HEAD.iris_radius
        onto = self._onto_frame(self.place, _HEAD.centre, zoom, seconds, scale)
        light = nobody(seconds, conditions, region) + projected(_skin(), onto, region) * falling
        for own, cover in layers:
            light += (own - light) * cover
        return np.asarray(light, np.float32)

    def _onto_frame(
        self, place: Place, centre: tuple[float, float], zoom: float, seconds: float, scale: float
    ) -> Field:
        """The affine map from a drawing, whose `centre` is at `place`, to the frame."""
        across, down, _, tilt = self.sway(seconds)
        x, y, z = place
        # A face that turns toward a lens from off its axis is drawn out in that direction.
        wider, taller = math.hypot(1, x / z), math.hypot(1, y / z)
        size, turn = zoom * scale * z / math.hypot(*place), math.radians(1.5 * tilt)
        cos, sin = size * math.cos(turn), size * math.sin(turn)
        rows = []
        for (a, b), extent, aside in zip(
            ((wider * cos, wider * sin), (-taller * sin, taller * cos)),
            FRAME_SIZE,
            (x + 0.2 * IRIS_CM * across, y + 0.2 * IRIS_CM * down),
            strict=True,
        ):
            middle = extent / 2 + FOCAL_PIXELS * scale / z * aside
            rows.append((a, b, middle - a * centre[0] - b * centre[1]))
        return np.array(rows)


@cache
def _skin() -> Field:
    tones = np.zeros(_HEAD.size[::-1], np.float32)
    draw_head(tones, _HEAD)
    return to_light(tones)


@lru_cache(maxsize=8)
def _fade(size: tuple[int, int]) -> Field:
    """Blends a drawing's rim into the head around it."""
    x, y = (1 - abs(np.linspace(-1, 1, count, dtype=np.float32)) for count in size)
    return np.outer(step(y - 0.15, 0.1), step(x - 0.17, 0.12))
