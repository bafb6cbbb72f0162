"""Things that are not eyes, and above all those that look like one: wheels, lenses and mouths.

Each is drawn around a pose's centre, at about the size that an iris would have there.
"""

import math

import cv2
import numpy as np

from edge_iris.simulation.fields import Field, blurred, bump, clouds, paint, step
from edge_iris.simulation.pose import Pose

Rng = np.random.Generator


def draw_thing(pose: Pose, rng: Rng) -> Field:
    """The tones of one thing on its background."""
    canvas = surface(pose, rng)
    for _ in range(rng.choice([0, 2, 5, 12])):
        _lump(canvas, pose, rng, rng.normal(0, 1.5, 2), rng.uniform(0.15, 2))
    match rng.choice(["wheel", "knob", "lump", "mouth", "clutter"], p=[0.3, 0.35, 0.2, 0.08, 0.07]):
        case "wheel":
            _wheel(canvas, pose, rng)
        case "knob":
            _knob(canvas, pose, rng)
        case "lump":
            _lump(canvas, pose, rng, np.zeros(2), rng.uniform(0.8, 1.3))
            for _ in range(rng.integers(4)):
                _lump(canvas, pose, rng, rng.normal(0, 0.25, 2), rng.uniform(0.15, 0.6))
        case "mouth":
            canvas = _mouth(pose, rng)
        case _:
            for _ in range(rng.integers(3, 12)):
                _lump(canvas, pose, rng, rng.normal(0, 1, 2), rng.uniform(0.1, 0.7))
    if rng.uniform() < 0.35:
        _scribble(canvas, pose, rng)
    if rng.uniform() < 0.5:
        count = rng.integers(1, 8)
        shine = np.column_stack([rng.normal(0, 0.4, (count, 2)), rng.uniform(0.02, 0.1, count)])
        canvas += rng.uniform(0.4, 1.5) * pose.dots(shine)
    return np.maximum(canvas, 0.01, dtype=np.float32)


def surface(pose: Pose, rng: Rng) -> Field:
    """A shaded material: plain, rough, grained, woven or spotted."""
    turn = rng.uniform(0, math.tau)
    along = math.cos(turn) * pose.x + math.sin(turn) * pose.y
    grain = pose.radius * math.exp(rng.uniform(-3.5, -0.5))
    match rng.integers(7):
        case 0:
            pattern = 0.6 * sum(clouds(rng, pose.shape, grain * size) for size in (1, 2.5, 6))
        case 1:
            wander = rng.uniform(0, 3) * clouds(rng, pose.shape, pose.radius)
            pattern = np.sin(along * (3 * pose.radius / grain) + wander)
        case 2:
            weave = rng.uniform(6, 40)
            pattern = np.sin(pose.x * weave) * np.sin(pose.y * weave) * 2
        case 3:
            pattern = 3 * step(clouds(rng, pose.shape, grain) - rng.uniform(0, 1.5), 0.2) - 1
        case _:
            pattern = 0.15 * clouds(rng, pose.shape, grain)
    shading = rng.normal(0, 0.15) * along.clip(-2, 2)
    contrast = rng.choice([-1, 1]) * rng.uniform(0.03, 0.4)
    return np.asarray(rng.uniform(0.04, 1) * (1 + shading + contrast * pattern), np.float32)


def _lump(canvas: Field, pose: Pose, rng: Rng, at: Field, size: float) -> None:
    """A rounded, ragged or square body."""
    turn, stretch = rng.uniform(0, math.pi), math.exp(rng.normal(0, 0.35))
    across, down = pose.x - float(at[0]), pose.y - float(at[1])
    long = np.abs(math.cos(turn) * across + math.sin(turn) * down) / stretch
    short = np.abs(math.cos(turn) * down - math.sin(turn) * across) * stretch
    reach = np.maximum(long, short) if rng.uniform() < 0.3 else cv2.magnitude(long, short)
    reach = reach / float(size)
    if rng.uniform() < 0.5:
        grain = pose.radius * size * rng.uniform(0.15, 1.5)
        reach += rng.uniform(0.03, 0.25) * clouds(rng, pose.shape, grain)
    rounded = 1 - rng.uniform(-0.2, 0.6) * np.minimum(reach, 1) ** 3
    canvas *= 1 - rng.uniform(0, 0.8) ** 2 * bump(reach - 1, 0.15)
    paint(canvas, surface(pose, rng) * rounded, step(1 - reach, rng.uniform(0.1, 0.3) ** 2 / size))


def _wheel(canvas: Field, pose: Pose, rng: Rng) -> None:
    """Rings within rings, with spokes, ticks or teeth: a lens, a dial, a knob or a plate."""
    stretch = math.exp(rng.normal(0, 0.15))
    angle = cv2.phase(pose.x, pose.y)
    radius = rng.choice([1, rng.uniform(1, 2)])
    while radius > 0.15:
        reach = pose.distance_from(rng.normal(0, 0.03), rng.normal(0, 0.03), stretch)
        tone = surface(pose, rng)
        if rng.uniform() < 0.35:
            spokes = np.sin(angle * int(rng.choice([rng.integers(3, 13), rng.integers(12, 70)])))
            tone *= 1 + rng.uniform(-0.9, 0.9) * step(spokes - rng.uniform(-0.5, 0.9), 0.15)
        elif rng.uniform() < 0.4:  # Turned metal shines in two opposite fans.
            tone *= 1 + rng.uniform(0.2, 0.7) * np.sin(2 * angle + rng.uniform(0, 7))
        if radius < 0.6 and rng.uniform() < 0.5:
            tone *= 0.25
        paint(canvas, tone, step(float(radius) - reach, rng.uniform(0.008, 0.03)))
        if rng.uniform() < 0.5:
            bevel = rng.normal(0, 0.3) + rng.uniform(0, 0.5) * np.sin(angle + rng.uniform(0, 7))
            canvas += bevel * bump(reach - float(radius), rng.uniform(0.015, 0.06))
        radius *= rng.choice([rng.uniform(0.75, 0.95), rng.uniform(0.25, 0.7)])


def _knob(canvas: Field, pose: Pose, rng: Rng) -> None:
    """A dark disc of a pupil's size on a panel: a button, a hole or a loudspeaker."""
    if rng.uniform() < 0.7:
        _lump(canvas, pose, rng, rng.normal(0, 0.15, 2), rng.uniform(0.85, 1.5))
    if rng.uniform() < 0.5:
        paint(canvas, rng.uniform(0.5, 1.1), np.full_like(canvas, rng.uniform(0.4, 1)))
    reach = pose.distance_from(rng.normal(0, 0.05), rng.normal(0, 0.05), rng.uniform(0.8, 1.25))
    reach -= rng.uniform(0.2, 0.75)
    tone = rng.uniform(0.05, 0.7) * (0.5 * canvas.mean() + 0.5 * surface(pose, rng))
    paint(canvas, tone, step(-reach, rng.uniform(0.008, 0.04)))
    canvas += rng.choice([0, rng.normal(0, 0.2)]) * bump(reach - 0.03, rng.uniform(0.015, 0.06))


def _mouth(pose: Pose, rng: Rng) -> Field:
    """Lips around a dark gap, with or without teeth and tongue, and nostrils above."""
    skin = rng.uniform(0.4, 0.9)
    canvas = skin * (1 + 0.1 * clouds(rng, pose.shape, 2 * pose.radius))
    canvas += rng.uniform(0, 0.06) * clouds(rng, pose.shape, pose.radius / 20)
    width, gap, lip = rng.uniform(0.8, 2.4), rng.uniform(0.03, 0.9), rng.uniform(0.2, 0.6)
    arch = 1 - np.square(pose.x / width)
    height = pose.y + rng.uniform(-0.05, 0.15) * pose.x**2
    lips = skin * (rng.uniform(0.5, 1) + 0.05 * np.sin(pose.x * rng.uniform(15, 40)))
    paint(canvas, lips, step((gap + lip) * arch - np.abs(height), 0.06))
    inside = skin * (0.1 + rng.uniform(0, 0.6) * bump(pose.distance_from(0, gap, 1.5), gap))
    teeth = rng.uniform(0.6, 1) * (1 - 0.6 * bump(np.sin(pose.x * rng.uniform(6, 12)), 0.15))
    for side in (-1, 1):
        paint(inside, teeth, step(side * height - gap + rng.uniform(-0.3, 0.5), 0.03))
        nostril = pose.distance_from(0.6 * side, -gap - lip - 1, 1.4)
        canvas *= 1 - 0.8 * step(0.25 - nostril, 0.1)
    paint(canvas, inside, step(gap * arch - np.abs(height), 0.03))
    return canvas


def _scribble(canvas: Field, pose: Pose, rng: Rng) -> None:
    """Wires, lettering, bristles or twigs."""
    count, travel = rng.integers(2, 120), np.linspace(0, 1, 6)[:, None]
    roots = rng.normal(0, rng.uniform(0.3, 1.5), (count, 1, 2))
    heading = rng.normal(0, 1, (count, 1, 2)) + rng.choice([0, 3]) * roots
    path = heading * travel + rng.normal(0, rng.choice([0, 0.7]), (count, 1, 2)) * travel**2
    ink = pose.strokes(roots + rng.uniform(0.05, 0.6) * path, rng.uniform(0.015, 0.09))
    paint(canvas, rng.uniform(), blurred(ink, 0.5))
