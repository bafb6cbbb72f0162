"""Wider views: a face with two eyes in a room, and frames with no eye at all."""

import math
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.simulation.eyes import render
from edge_iris.simulation.fields import Field, blurred, bump, clouds, paint, step, to_bytes
from edge_iris.simulation.pose import Pose
from edge_iris.simulation.scene import Scene, good_scene

_HALF_EYE_SPACING = 5.2  # Iris radii: eyes are about 62 mm apart and an iris is 12 mm across.


def draw_room(rng: np.random.Generator, size: tuple[int, int]) -> Field:
    """Clutter of the kind that a doorway's camera sees, round things included."""
    width, height = size
    span = max(size)
    room = rng.uniform(0.05, 0.8) + rng.uniform(0, 0.2) * clouds(rng, (height, width), span / 3)
    for _ in range(rng.integers(0, 25)):
        x, y = int(rng.integers(width)), int(rng.integers(height))
        across, down = (1 + int(span * rng.uniform(0.1, 0.55) ** 2) for _ in range(2))
        tone, pen = rng.uniform(), int(rng.choice([-1, -1, 1 + span // 100]))
        match rng.integers(4):
            case 0:
                cv2.rectangle(room, (x - across, y - down), (x + across, y + down), tone, pen)
            case 1:
                cv2.ellipse(room, (x, y), (across, down), rng.uniform(0, 180), 0, 360, tone, pen)
            case 2:
                cv2.circle(room, (x, y), 1 + across // 2, tone, pen)
            case _:
                end = int(rng.integers(width)), int(rng.integers(height))
                cv2.line(room, (x, y), end, tone, 1 + across // 8)
    room += rng.uniform(0, 0.4) ** 2 * clouds(rng, room.shape, span * rng.uniform(0.05, 0.3) ** 2)
    return blurred(room, min(span * rng.uniform(0, 0.008), 8))


def render_no_eye(seed: int, size: tuple[int, int] = (640, 480)) -> NDArray[np.uint8]:
    """An empty room."""
    rng = np.random.default_rng([seed, 4])
    room = draw_room(rng, size)
    return to_bytes(room + rng.standard_normal(room.shape, dtype=np.float32) / 128)


def render_face(
    left: int, right: int, shot: int = 0, size: tuple[int, int] = (1920, 1080)
) -> NDArray[np.uint8]:
    """A face in a room, in infrared. The person's left eye is on the picture's right."""
    rng = np.random.default_rng([left, right, shot, 5])
    width, height = size
    head = replace(
        good_scene(left, shot),
        size=size,
        centre=(width * rng.uniform(0.45, 0.55), height * rng.uniform(0.35, 0.45)),
        iris_radius=width / 32,
    )
    canvas = draw_room(rng, size)
    draw_head(canvas, head)
    tilt = math.radians(head.tilt)
    for identity, side in ((left, 1), (right, -1)):
        reach = side * _HALF_EYE_SPACING * head.iris_radius
        place = head.centre[0] + reach * math.cos(tilt), head.centre[1] + reach * math.sin(tilt)
        _set_eye(canvas, replace(head, identity=identity, centre=place))
    return to_bytes(canvas)


def draw_head(canvas: Field, head: Scene) -> None:
    pose = Pose(head)
    paint(canvas, head.look.hair, step(16 - pose.distance_from(0, -1, 0.78), 0.3))
    skin = head.look.skin * head.exposure * (1 - 0.002 * pose.x**2)
    for x, y, stretch, extent in ((-1.4, 7, 1.4, 0.5), (1.4, 7, 1.4, 0.5), (0, 11.5, 7, 0.5)):
        skin *= 1 - 0.7 * bump(pose.distance_from(x, y, stretch), extent)
    paint(canvas, skin, step(15 - pose.distance_from(0, 3, 0.75), 0.2))


def _set_eye(canvas: Field, eye: Scene) -> None:
    reach = 4.2 * eye.iris_radius
    left, top = (max(0, int(at - reach)) for at in eye.centre)
    patch = canvas[top : int(eye.centre[1] + reach), left : int(eye.centre[0] + reach)]
    eye = replace(
        eye,
        size=(patch.shape[1], patch.shape[0]),
        centre=(eye.centre[0] - left, eye.centre[1] - top),
    )
    feather = step(3.6 - Pose(eye).distance_from(0, 0), 0.4)
    paint(patch, render(eye).image.astype(np.float32) / 255, feather)
