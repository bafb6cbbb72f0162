"""Ways of making a real eye's picture harder, or useless. Each takes it with its iris's place."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from edge_iris.simulation.camera import GAMMA, to_light
from edge_iris.simulation.eyes import render
from edge_iris.simulation.fields import to_bytes
from edge_iris.simulation.iris_pattern import iris_pattern
from edge_iris.simulation.rooms import draw_room
from edge_iris.simulation.scene import good_scene
from edge_iris.vision.eye import Boundary

Alteration = Callable[[np.ndarray, Boundary, np.random.Generator], np.ndarray]


def _noisy(grey: np.ndarray, sigma: float, rng: np.random.Generator) -> np.ndarray:
    return to_bytes((grey + sigma * rng.standard_normal(grey.shape, np.float32)) / 255)


def degraded(blur: float = 0, noise: float = 0, exposure: float = 1) -> Alteration:
    """Blur is in iris radii, noise in grey levels."""

    def alter(grey, iris, rng):
        soft = cv2.GaussianBlur(grey, (0, 0), blur * iris.radius) if blur else grey
        return _noisy(soft * np.float32(exposure), noise, rng)

    return alter


def in_a_room(diameter: int, size: tuple[int, int], beside: int | None = None) -> Alteration:
    """Anywhere in a rendered room, perhaps beside a rendered stranger's eye."""

    def alter(grey, iris, rng):
        room = cv2.resize(to_bytes(draw_room(rng, (400, 300))), size)
        scale = diameter / (2 * iris.radius)
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        eye = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=method)
        if beside is not None:
            height, width = eye.shape
            scene = replace(good_scene(beside), size=(2 * width, height), iris_radius=diameter / 2)
            eye = np.hstack([eye, render(replace(scene, centre=(1.3 * width, height / 2))).image])
        eye = eye[: size[1], : size[0]]
        top, left = rng.integers(np.subtract(room.shape, eye.shape) + 1)
        room[top : top + eye.shape[0], left : left + eye.shape[1]] = eye
        return room

    return alter


def tilted(grey, iris, rng):
    turn = cv2.getRotationMatrix2D((iris.x, iris.y), rng.choice([-15.0, 15.0]), 1)
    return cv2.warpAffine(grey, turn, grey.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


def behind_glasses(grey, iris, rng):
    picture = cv2.convertScaleAbs(grey, alpha=0.85, beta=20)
    centre, radius = np.array([iris.x, iris.y]), iris.radius
    lens = round(2.2 * radius), round(1.4 * radius)
    cv2.ellipse(picture, centre.astype(int).tolist(), lens, 0, 0, 360, 25, round(radius / 6))
    for x, y in (centre + rng.uniform(-1, 1, (2, 2)) * radius).astype(int).tolist():
        cv2.ellipse(picture, (x, y), (round(radius / 4), round(radius / 7)), 20, 0, 360, 255, -1)
    return cv2.GaussianBlur(picture, (3, 3), 0.6)


def behind_a_lens(pattern: np.ndarray, clear: float = 0.55, opacity: float = 1) -> Alteration:
    """A printed contact lens, turned by up to 15 degrees. `clear` is in iris radii.

    The pattern is 256x256 with a spread of 1, over an iris of radius 100.
    """

    def alter(grey, iris, rng):
        place = cv2.getRotationMatrix2D((128, 128), rng.uniform(-15, 15), iris.radius / 100)
        place[:, 2] += rng.normal((iris.x - 128, iris.y - 128), iris.radius / 100)
        rows, columns = np.indices(grey.shape, np.float32)
        reach = np.hypot(columns - iris.x, rows - iris.y) / iris.radius
        ring = np.interp(reach, (clear, clear + 0.08, 0.97, 1), (0, opacity, opacity, 0))
        shade = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), iris.radius / 20)
        # Lids and lashes lie in front of the lens. They are known by being far from its grey.
        unlike = (shade / np.median(shade[ring > 0.9 * opacity]) - 1) / 0.3
        cover = ring * np.exp(-np.square(np.square(unlike)))
        ink = shade * (1 + 0.15 * cv2.warpAffine(pattern, place, grey.shape[::-1]))
        return to_bytes((grey + cover * (ink - grey)) / 255)

    return alter


def _spokes(seed: int) -> np.ndarray:
    cells = np.random.default_rng(seed).standard_normal((110, 9), np.float32)
    polar = cv2.resize(cells, (128, 720), interpolation=cv2.INTER_CUBIC)
    flags = cv2.WARP_INVERSE_MAP | cv2.WARP_FILL_OUTLIERS | cv2.INTER_LINEAR
    pattern = cv2.warpPolar(polar, (256, 256), (128, 128), 182, flags)
    return pattern / pattern.std()


def _dots(seed: int, size: float) -> np.ndarray:
    grain = np.random.default_rng(seed).standard_normal((256, 256), np.float32)
    pattern = cv2.GaussianBlur(np.sign(cv2.GaussianBlur(grain, (0, 0), size)), (0, 0), 1)
    return pattern / pattern.std()


def _rings() -> np.ndarray:
    down, across = np.indices((256, 256), np.float32) - 128
    bearing = np.arctan2(down, across)
    waves = 2.5 * np.sin(9 * bearing) + 1.5 * np.sin(14 * bearing + 1)
    return 1.4 * np.sin(np.hypot(across, down) / 1.8 + waves)


def _an_iris(identity: int) -> np.ndarray:
    flags = cv2.WARP_INVERSE_MAP | cv2.WARP_FILL_OUTLIERS | cv2.INTER_LINEAR
    return cv2.warpPolar(iris_pattern(identity).T.copy(), (256, 256), (128, 128), 104, flags)


def mirroring(scene: np.ndarray, grey_levels: float) -> Alteration:
    """The scene is 256x256, over an iris of radius 100, and lands within a few percent of there."""
    soft = cv2.GaussianBlur(scene.astype(np.float32), (0, 0), 1.5)

    def alter(grey, iris, rng):
        scale = iris.radius / 100
        corner = rng.normal((iris.x, iris.y), 2 * scale) - 128 * scale
        seen = cv2.warpAffine(soft, np.column_stack([scale * np.eye(2), corner]), grey.shape[::-1])
        return to_bytes((grey + grey_levels * seen) / 255)

    return alter


def faint(grey, iris, rng):
    """An iris of 100 px, dimmed, under a sensor's noise."""
    scale = 50 / iris.radius
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    small = cv2.resize(grey.astype(np.float32), None, fx=scale, fy=scale, interpolation=method)
    grain = cv2.GaussianBlur(rng.standard_normal(small.shape, np.float32), (0, 0), 0.6)
    return to_bytes((0.6 * small + 1.6 * grain / grain.std()) / 255)


def hazy(grey, iris, rng):
    """70% of the light strays, so that the pupil is grey."""
    light = to_light(grey / np.float32(255))
    veiled = 0.3 * light + 0.7 * cv2.GaussianBlur(light, (0, 0), iris.radius / 3)
    return _noisy(200 * veiled ** (1 / GAMMA), 1, rng)


def mostly_covered(grey, iris, rng):
    picture = grey.copy()
    picture[: round(iris.y + 0.45 * iris.radius)] = np.percentile(grey, 80)
    return _noisy(picture, 2, rng)


def skin_alone(grey, iris, rng):
    band = round(max(grey.shape[0] - iris.y - iris.radius, 0.15 * grey.shape[0]))
    left = rng.integers(grey.shape[1] - band)
    return cv2.resize(grey[-band:, left : left + band], (320, 320))


def shut_eye(grey, iris, rng):
    return render(replace(good_scene(int(rng.integers(1000))), openness=rng.uniform(0, 0.1))).image


def blank(grey, iris, rng):
    return np.full_like(grey, rng.integers(256))


def noise_alone(grey, iris, rng):
    return _noisy(np.full_like(grey, 128), rng.uniform(2, 80), rng)


HARDER: dict[str, Alteration] = {
    "as taken": degraded(),
    "80 px iris in 640x480": in_a_room(80, (640, 480)),
    "80 px iris in 12 megapixels": in_a_room(80, (4000, 3000)),
    "300 px iris in 12 megapixels": in_a_room(300, (4000, 3000)),
    "1,000 px iris in 12 megapixels": in_a_room(1000, (4000, 3000)),
    "beside another eye in 1920x1080": in_a_room(150, (1920, 1080), beside=7),
    "tilted 15 degrees": tilted,
    "behind drawn glasses": behind_glasses,
    "a fifth of the exposure": degraded(noise=0.5, exposure=0.2),
}
_Y, _X = np.indices((256, 256))
_PANES = (
    (abs(_X - 167.5) < 33) & ((_X - 135) % 24 < 18) & (abs(_Y - 124.5) < 50) & ((_Y - 75) % 36 < 28)
)
_SLATS = (abs(_X - 127.5) < 78) & (abs(_Y - 129.5) < 60) & (_Y % 14 < 7)
SURROUNDINGS: dict[str, Alteration] = {
    "faint": faint,
    "haze": hazy,
    "window": mirroring(_PANES, 30),
    "blinds": mirroring(_SLATS, 10),
}
LENSES: dict[str, Alteration] = {
    "lens with spokes": behind_a_lens(_spokes(0)),
    "lens with dots": behind_a_lens(_dots(1, 2)),
    "lens with blots, clear to 62%": behind_a_lens(_dots(2, 3.5), clear=0.62),
    "sheer lens": behind_a_lens(0.6 * _spokes(3), opacity=0.5),
    "lens clear to 48% only": behind_a_lens(_spokes(4), clear=0.48),
    "lens with wavy rings": behind_a_lens(_rings()),
    "lens like a faint iris": behind_a_lens(0.3 * _an_iris(77)),
}
DEGRADED: dict[str, Alteration] = {
    "blurred": degraded(blur=0.03),
    "noisy": degraded(noise=8),
    "heavily blurred": degraded(blur=0.1),
}
USELESS: dict[str, Alteration] = {
    "heavy blur": degraded(blur=0.1),
    "mostly covered": mostly_covered,
    "skin": skin_alone,
    "shut eye (rendered)": shut_eye,
    "blank": blank,
    "noise": noise_alone,
}
