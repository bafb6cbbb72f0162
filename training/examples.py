"""Rendered examples for each network, and the changes made to them each time they are shown."""

import math

import cv2
import numpy as np

from edge_iris.simulation.fields import to_bytes
from edge_iris.vision import networks
from edge_iris.vision.networks import CROP_IRIS_RADIUS, CROP_SIZE, FINDER_RADII, FINDER_SIZE
from training.optics import Rng, spread
from training.scenes import varied_eye, varied_thing

_OVERSAMPLING = 1.5
Example = tuple[np.ndarray, np.ndarray]  # A picture, and the numbers that are true of it.


def _shrunk(picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def outliner_example(seed: int) -> Example:
    """A crop and its three masks as four channels; whether it is an eye, its blur and radius."""
    rng = np.random.default_rng([seed, 10])
    side = int(CROP_SIZE * _OVERSAMPLING)
    misjudged = rng.choice([0.05, 0.13, 0.24], p=[0.55, 0.35, 0.1]) * rng.normal()
    radius = CROP_IRIS_RADIUS * _OVERSAMPLING * math.exp(misjudged)
    centre = side / 2 + rng.normal(0, rng.choice([0.05, 0.14], p=[0.7, 0.3]) * radius, 2)
    kind = rng.choice(["eye", "shut", "skin", "thing"], p=[0.78, 0.025, 0.015, 0.18])
    if kind == "skin":
        centre += rng.choice([-1, 1], 2) * rng.uniform(2.3, 3.5, 2) * radius
    if kind == "thing":
        shot = varied_thing(rng, (side, side), tuple(centre), radius)
    else:
        shot = varied_eye(rng, (side, side), tuple(centre), radius, shut=kind == "shut")
    masks = shot.masks if kind == "eye" else [np.zeros((side, side))] * 3
    picture = _shrunk(np.dstack([shot.image, *map(to_bytes, masks)]), (CROP_SIZE, CROP_SIZE))
    return picture, np.array([kind == "eye", shot.blur, radius / _OVERSAMPLING])


def finder_example(seed: int) -> Example:
    """A view, and the x, y and radius of its iris: radius 0 where it has none."""
    rng = np.random.default_rng([seed, 11])
    size = np.array(FINDER_SIZE)
    radius = spread(rng, *FINDER_RADII)
    centre = size / 2 + rng.uniform(-1, 1, 2) * np.maximum(size / 2 - 0.7 * radius, 8)
    large = tuple((size * _OVERSAMPLING).astype(int).tolist())
    place = tuple((centre + 0.5) * _OVERSAMPLING - 0.5)
    kind = rng.choice(["eye", "shut", "thing"], p=[0.76, 0.05, 0.19])
    if kind == "thing":
        shot = varied_thing(rng, large, place, radius * _OVERSAMPLING)
    else:
        shot = varied_eye(rng, large, place, radius * _OVERSAMPLING, shut=kind == "shut")
    return _shrunk(shot.image, FINDER_SIZE), np.array([*centre, radius if kind == "eye" else 0])


def _through_a_sensor(picture: np.ndarray, rng: Rng, noisiest: float) -> np.ndarray:
    """Another tone curve, sharpening, and noise of up to `noisiest` times the mean tone."""
    tones = np.linspace(0, 1, 256) ** math.exp(rng.normal(0, 0.3)) * rng.uniform(0.7, 1.3)
    if rng.uniform() < 0.25:
        tones = np.maximum(tones - rng.uniform(0, 0.8) * tones[picture.min()], 0)
    values = cv2.LUT(picture, (255 * np.minimum(tones, 1)).astype(np.float32))
    if rng.uniform() < 0.1:
        values *= rng.uniform(0.1, 0.5)
    if rng.uniform() < 0.15:
        values += rng.uniform(0.2, 1) * (values - cv2.GaussianBlur(values, (5, 5), 1))
    # A small iris is enlarged for the network, and its noise with it.
    coarseness = rng.choice([1, rng.uniform(1, 2.2)])
    cells = [int(extent / coarseness) for extent in values.shape]
    noise = cv2.resize(rng.random(cells, dtype=np.float32) - 0.5, values.shape[::-1])
    return values + noise * float(3.5 * values.mean() * noisiest * rng.uniform(0.12, 1) ** 3)


def _nudge(rng: Rng, size: tuple[int, int], zoom: float, shift: float) -> np.ndarray:
    middle = (size[0] - 1) / 2, (size[1] - 1) / 2
    move = cv2.getRotationMatrix2D(middle, rng.normal(0, 5), math.exp(rng.normal(0, zoom)))
    move[:, 2] += rng.normal(0, shift, 2)
    if rng.uniform() < 0.5:
        move[0] = -move[0] + (0, 0, size[0] - 1)
    return move


def show_outliner(example: Example, rng: Rng) -> tuple[np.ndarray, ...]:
    """The crop, its masks as bytes, and whether it is an eye and its log blur in pixels."""
    picture, (is_eye, blur, radius) = example
    if rng.uniform() < 0.5:
        size = (CROP_SIZE, CROP_SIZE)
        move = _nudge(rng, size, 0.04, 1.5)
        squeeze = rng.normal(0, 0.03)  # Pixels that are not square, or a face at an angle.
        move[0] = (1 + squeeze) * move[0] - (0, 0, squeeze * CROP_SIZE / 2)
        picture = cv2.warpAffine(picture, move, size, borderMode=cv2.BORDER_REPLICATE)
        radius *= math.hypot(move[1, 0], move[1, 1])
    elif rng.uniform() < 0.5:
        picture = cv2.flip(picture, 1)
    grey, *masks = cv2.split(picture)
    crop = networks.standardise(_through_a_sensor(grey, rng, 0.13))
    facts = np.array([is_eye, math.log(math.hypot(blur * radius, networks.LEAST_BLUR))], np.float32)
    return crop[None], np.stack(masks), facts


def show_finder(example: Example, rng: Rng) -> tuple[np.ndarray, ...]:
    """The view, and for each cell what `Finder` should say."""
    view, (x, y, radius) = example
    move = _nudge(rng, FINDER_SIZE, 0.06, 2)
    view = cv2.warpAffine(view, move, FINDER_SIZE, borderMode=cv2.BORDER_REPLICATE)
    stride = networks.FINDER_STRIDE
    x, y = (move @ (x, y, 1) + 0.5) / stride - 0.5
    radius *= math.hypot(move[0, 0], move[0, 1])
    rows, columns = np.mgrid[: FINDER_SIZE[1] // stride, : FINDER_SIZE[0] // stride]
    reach = 0.6 + 0.12 * radius / stride
    nearness = np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * reach**2))
    nearness *= (radius > 0) / max(nearness.max(), 0.3)
    answer = np.stack([nearness, x - columns, y - rows, np.full(rows.shape, np.log(radius or 1))])
    view = networks.standardise_locally(_through_a_sensor(view, rng, 0.07))
    return view[None], answer.astype(np.float32)
