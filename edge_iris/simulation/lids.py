"""Eyelids, the skin around them, lashes and brow."""

import math

import numpy as np
from numpy.typing import NDArray

from edge_iris.simulation.fields import Field, blurred, bump, clouds, step
from edge_iris.simulation.pose import Pose
from edge_iris.simulation.scene import Scene

Points = NDArray[np.float64]


class Lids:
    """The two lid margins, as heights along the line from corner to corner."""

    def __init__(self, scene: Scene, pose: Pose, rng: np.random.Generator) -> None:
        self._scene, self._pose, self._rng = scene, pose, rng
        anatomy = scene.anatomy
        self._middle = -2 * math.sin(scene.gaze[0]) + rng.uniform(-0.15, 0.15)
        self._bottom = anatomy.lower_lid * (0.6 + 0.4 * scene.openness) - math.sin(scene.gaze[1])
        gap = scene.openness * (anatomy.upper_lid + anatomy.lower_lid)
        self._top = self._bottom - gap
        self._corner = self._bottom - max(gap, 0.7) * rng.uniform(0.2, 0.45)
        self._slope, self._skew = rng.uniform(-0.1, 0.1), rng.uniform(-0.25, 0.25)
        self.below_upper = pose.y - self._margin(pose.x, self._top)
        self.above_lower = self._margin(pose.x, self._bottom) - pose.y
        self._along = (pose.x - self._middle) / anatomy.half_width
        self._span = step(1 - np.abs(self._along), 0.1)
        inside = np.minimum(self.below_upper, self.above_lower) - pose.pixel / 2
        edge = max(rng.uniform(0.008, 0.035), pose.pixel / 2)
        self.opening = step(inside, edge) * step(1 - np.abs(self._along), 0.02)

    def _margin(self, x: NDArray[np.floating], peak: float) -> Field:
        along = np.clip((x - self._middle) / self._scene.anatomy.half_width, -1.3, 1.3)
        arch = (1 - along * along) * (1 + self._skew * along)
        margin = self._corner + self._slope * along + (peak - self._corner) * arch
        return np.asarray(margin, np.float32)

    def shade(self) -> Field:
        """The share of the eyeball's tone that the lids' shadow leaves."""
        look, rng = self._scene.look, self._rng
        shade = 1 - look.lid_shadow * bump(self.below_upper, rng.uniform(0.1, 0.6))
        shade *= 1 - rng.uniform(0, 0.25) * bump(self.above_lower, rng.uniform(0.02, 0.06))
        shade *= 1 - rng.uniform(0, 0.4) * bump(np.abs(self._along) - 1, 0.15)
        return shade

    def skin(self) -> Field:
        look, rng, pose = self._scene.look, self._rng, self._pose
        skin = 1 + 0.04 * clouds(rng, pose.shape, pose.radius * rng.uniform(0.7, 2))
        skin += look.skin_grain * clouds(rng, pose.shape, pose.radius * rng.uniform(0.02, 0.08))
        for side, strength in ((self.below_upper, 0.35), (self.above_lower, 0.12)):
            for _ in range(2):
                crease = bump(side + rng.uniform(0.2, 0.9), rng.uniform(0.02, 0.15))
                skin *= 1 - strength * rng.uniform() ** 2 * crease * bump(self._along, 1.2)
        wet_edge = bump(self.above_lower + 0.09, 0.08) * self._span
        skin *= look.skin * (1 + rng.uniform(-0.15, 0.15) * wet_edge)
        return skin

    def hair(self) -> Field:
        """Cover of lashes, the line that they grow from, and the brow."""
        anatomy, rng, pose = self._scene.anatomy, self._rng, self._pose
        lift, thickness = rng.uniform(0, 0.16), rng.uniform(0.03, 0.12)
        line = anatomy.lash_line * bump(self.below_upper + lift, thickness) * self._span
        line *= 1 + 0.25 * clouds(rng, pose.shape, pose.radius / 14)
        line += (
            rng.uniform(0, 0.5)
            * anatomy.lash_line
            * self._span
            * bump(self.above_lower + 0.2, 0.05)
        )
        if anatomy.eyeliner:
            outside = -np.minimum(self.below_upper, self.above_lower)
            band = step(rng.uniform(0.04, 0.12) - np.abs(outside - rng.uniform(0.1, 0.25)), 0.03)
            line += anatomy.eyeliner * band * self._span
        droops = rng.uniform(size=anatomy.lashes) < anatomy.lash_droop
        upper = self._lashes(self._top, -lift - thickness / 2, np.where(droops, 1.0, -0.8))
        lower = self._lashes(self._bottom, 0.2, np.full(anatomy.lashes // 3, 0.6))
        lashes = pose.strokes(np.concatenate([upper, lower]), anatomy.lash_width)
        lashes = blurred(lashes, anatomy.lash_blur * pose.radius)
        cover = 1 - (1 - np.clip(line, 0, 1)) * (1 - lashes) * (1 - self._brow())
        return np.asarray(cover, np.float32)

    def _lashes(self, peak: float, offset: float, downward: Points) -> Points:
        anatomy, rng, count = self._scene.anatomy, self._rng, len(downward)
        along = rng.uniform(-0.95, 0.95, count)
        x = self._middle + anatomy.half_width * along
        roots = np.stack([x, self._margin(x, peak) + offset + rng.normal(0, 0.035, count)], 1)
        # Neighbours lean together, which is what makes lashes clump.
        lean = rng.uniform(-0.6, 0.6) + rng.uniform(0.3, 1.2) * along + rng.normal(0, 0.15, count)
        lean += rng.uniform(0, 0.3) * np.sin(x * rng.uniform(10, 25))
        length = anatomy.lash_length * rng.uniform(0.35, 1.1, count) * np.abs(downward)
        heading = np.stack([np.sin(lean), np.cos(lean) * np.sign(downward)], 1)
        curl = np.stack([lean * rng.uniform(0, 0.6), -rng.uniform(0, 0.4, count)], 1)
        travel = np.linspace(0, 1, 6)[:, None]
        path = heading[:, None] * travel + curl[:, None] * travel**2
        lashes = roots[:, None] + length[:, None, None] * path
        if anatomy.lash_clumping:
            tips, apart = lashes[:, -1, 0], rng.uniform(0.15, 0.4)
            pull = anatomy.lash_clumping * (np.round(tips / apart) * apart - tips)
            lashes[..., 0] += pull[:, None] * travel.T
        return np.asarray(lashes)

    def _brow(self) -> Field:
        rng, pose = self._rng, self._pose
        if pose.y.min() > 1 - self._scene.anatomy.brow_height:
            return np.zeros(pose.shape, np.float32)
        x = rng.uniform(-3, 3, 260)
        y = -self._scene.anatomy.brow_height + 0.07 * x**2 + rng.normal(0, 0.2, len(x))
        sweep = rng.normal((rng.choice([-0.6, 0.6]), -0.15), 0.12, (len(x), 2))
        hairs = np.stack([x, y], 1)[:, None] + sweep[:, None] * np.linspace(0, 1, 3)[:, None]
        band = bump(pose.y + self._scene.anatomy.brow_height - 0.07 * pose.x**2, 0.4)
        band *= rng.uniform(0.1, 0.8) * step(3 - np.abs(pose.x), 0.5)
        return np.maximum(pose.strokes(hairs, 0.025), band)

    def wet_spots(self) -> Points:
        """Highlights on the tear film along the lower lid and in the corner: x, y, radius."""
        rng = self._rng
        count = int(rng.integers(0, 9))
        x = rng.normal(rng.uniform(-0.4, 0.4), 0.15, count)
        x[: count // 3] += rng.choice([-0.85, 0.85]) * self._scene.anatomy.half_width
        y = self._margin(x, self._bottom) - rng.uniform(0, 0.05, count)
        return np.stack([x, y, rng.uniform(0.008, 0.028, count)], 1)
