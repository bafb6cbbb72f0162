"""Rendered examples for each network, and the changes made to them each time they are shown."""

import math

import cv2
import numpy as np

from edge_iris.simulation.fields import to_bytes
from edge_iris.simulation.rooms import draw_room
from edge_iris.vision import net_input
from edge_iris.vision.net_input import CROP_IRIS_RADIUS, CROP_SIZE, FINDER_RADII, FINDER_SIZE
from training.scenes import Rng, varied_eye

_OVERSAMPLING = 1.5


def _shrunk(picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def outliner_example(seed: int) -> np.ndarray:
    """A crop and its three masks, as the four channels of one picture."""
    rng = np.random.default_rng([seed, 10])
    side, size = int(CROP_SIZE * _OVERSAMPLING), (CROP_SIZE, CROP_SIZE)
    misjudged = rng.choice([0.05, 0.13, 0.24], p=[0.5, 0.35, 0.15]) * rng.normal()
    radius = CROP_IRIS_RADIUS * _OVERSAMPLING * math.exp(misjudged)
    centre = side / 2 + rng.normal(0, 0.06 * radius, 2)
    masks = [np.zeros((side, side), np.uint8)] * 3
    kind = rng.choice(["eye", "shut", "skin", "room"], p=[0.93, 0.025, 0.015, 0.03])
    if kind == "room":
        image = to_bytes(draw_room(rng, (side, side)))
    else:
        if kind == "skin":
            centre += rng.choice([-1, 1], 2) * rng.uniform(2.3, 3.5, 2) * radius
        eye = varied_eye(rng, (side, side), tuple(centre), radius, shut=kind == "shut")
        image = eye.image
        if kind == "eye":
            masks = [to_bytes(mask) for mask in (eye.pupil, eye.iris, eye.visible)]
    return _shrunk(np.dstack([image, *masks]), size)


def finder_example(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """A view, and the x, y and radius of its iris: radius 0 where it has none."""
    rng = np.random.default_rng([seed, 11])
    size = np.array(FINDER_SIZE)
    radius = math.exp(rng.uniform(*np.log(FINDER_RADII)))
    centre = size / 2 + rng.uniform(-1, 1, 2) * np.maximum(size / 2 - 0.7 * radius, 8)
    large = tuple((size * _OVERSAMPLING).astype(int).tolist())
    kind = rng.choice(["eye", "shut", "room"], p=[0.8, 0.06, 0.14])
    if kind == "room":
        image = to_bytes(draw_room(rng, large))
    else:
        place = tuple((centre + 0.5) * _OVERSAMPLING - 0.5)
        image = varied_eye(rng, large, place, radius * _OVERSAMPLING, shut=kind == "shut").image
    return _shrunk(image, FINDER_SIZE), np.array([*centre, radius if kind == "eye" else 0])


def _through_a_camera(picture: np.ndarray, rng: Rng) -> np.ndarray:
    tones = np.linspace(0, 1, 256) ** math.exp(rng.normal(0, 0.3)) * rng.uniform(0.7, 1.3)
    values = cv2.LUT(picture, (255 * np.minimum(tones, 1)).astype(np.float32))
    if rng.uniform() < 0.15:
        values = cv2.GaussianBlur(values, (0, 0), rng.uniform(0.4, 1.3))
    if rng.uniform() < 0.1:
        values *= rng.uniform(0.1, 0.5)
    noise = rng.standard_normal(values.shape, dtype=np.float32)
    return values + noise * float(values.mean() * rng.uniform(0.03, 0.24) ** 2)


def _nudge(rng: Rng, size: tuple[int, int], zoom: float, shift: float) -> np.ndarray:
    middle = (size[0] - 1) / 2, (size[1] - 1) / 2
    move = cv2.getRotationMatrix2D(middle, rng.normal(0, 5), math.exp(rng.normal(0, zoom)))
    move[:, 2] += rng.normal(0, shift, 2)
    if rng.uniform() < 0.5:
        move[0] = -move[0] + (0, 0, size[0] - 1)
    return move


def show_outliner(example: np.ndarray, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    size = (CROP_SIZE, CROP_SIZE)
    if rng.uniform() < 0.5:
        move = _nudge(rng, size, 0.04, 1.5)
        example = cv2.warpAffine(example, move, size, borderMode=cv2.BORDER_REPLICATE)
    elif rng.uniform() < 0.5:
        example = example[:, ::-1]
    crop = net_input.standardise(_through_a_camera(np.ascontiguousarray(example[..., 0]), rng))
    return crop[None], example[..., 1:].transpose(2, 0, 1).astype(np.float32) / 255


def show_finder(example: tuple[np.ndarray, np.ndarray], rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """The view, and for each cell what `Finder` should say."""
    view, (x, y, radius) = example
    move = _nudge(rng, FINDER_SIZE, 0.06, 2)
    view = cv2.warpAffine(view, move, FINDER_SIZE, borderMode=cv2.BORDER_REPLICATE)
    stride = net_input.FINDER_STRIDE
    x, y = (move @ (x, y, 1) + 0.5) / stride - 0.5
    radius *= math.hypot(move[0, 0], move[0, 1])
    rows, columns = np.mgrid[: FINDER_SIZE[1] // stride, : FINDER_SIZE[0] // stride]
    reach = 0.6 + 0.12 * radius / stride
    nearness = np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * reach**2))
    nearness *= (radius > 0) / max(nearness.max(), 0.3)
    answer = np.stack([nearness, x - columns, y - rows, np.full(rows.shape, np.log(radius or 1))])
    view = net_input.standardise_locally(_through_a_camera(view, rng))
    return view[None], answer.astype(np.float32)
