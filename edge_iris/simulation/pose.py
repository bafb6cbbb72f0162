"""Coordinates that follow the head: iris radii from the iris centre, x right and y down."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.simulation.fields import Field
from edge_iris.simulation.scene import Scene

_SUBPIXEL_BITS = 4


class Pose:
    """Each pixel's place on the face, and a pen that draws there."""

    def __init__(self, scene: Scene) -> None:
        width, height = scene.size
        self.shape = (height, width)
        self.radius = float(scene.iris_radius)
        self.pixel = 1 / self.radius
        cos, sin = math.cos(math.radians(scene.tilt)), math.sin(math.radians(scene.tilt))
        across = (np.arange(width, dtype=np.float32) - float(scene.centre[0])) * self.pixel
        down = (np.arange(height, dtype=np.float32) - float(scene.centre[1]))[:, None] * self.pixel
        self.x: Field = cos * across + sin * down
        self.y: Field = cos * down - sin * across
        self._to_pixels = self.radius * np.array([[cos, sin], [-sin, cos]])
        self._centre = np.array(scene.centre)

    def to_pixels(self, x: float, y: float) -> tuple[float, float]:
        across, down = np.array([x, y]) @ self._to_pixels + self._centre
        return float(across), float(down)

    def distance_from(self, x: float, y: float, stretch: float = 1.0) -> Field:
        return np.asarray(cv2.magnitude((self.x - float(x)) / float(stretch), self.y - float(y)))

    def strokes(self, curves: NDArray[np.float64], width: float) -> Field:
        """Cover (0 to 1) of tapering lines through `curves`, shaped (lines, points, 2)."""
        ink = np.zeros(self.shape, np.uint8)
        points = ((curves @ self._to_pixels + self._centre) * 2**_SUBPIXEL_BITS).astype(np.int32)
        for share, taper in ((1.0, 0.5), (0.65, 1.0)):
            thickness = width * self.radius * taper
            lines = list(points[:, : max(2, round(share * points.shape[1]))].copy())
            # A line thinner than a pixel is drawn fainter instead.
            tone = 255 * min(thickness / 1.3, 1.0)
            pen = max(1, round(thickness - 0.5))
            cv2.polylines(ink, lines, False, tone, pen, cv2.LINE_AA, _SUBPIXEL_BITS)
        return ink.astype(np.float32) / 255

    def dots(self, dots: NDArray[np.float64]) -> Field:
        """Cover of discs, each a row of x, y and radius."""
        ink = np.zeros(self.shape, np.uint8)
        centres = ((dots[:, :2] @ self._to_pixels + self._centre) * 2**_SUBPIXEL_BITS).astype(int)
        for (x, y), radius in zip(centres.tolist(), dots[:, 2] * self.radius, strict=True):
            size = round(max(radius - 0.5, 0.1) * 2**_SUBPIXEL_BITS)
            cv2.circle(ink, (x, y), size, 255 * min(radius, 1), -1, cv2.LINE_AA, _SUBPIXEL_BITS)
        return ink.astype(np.float32) / 255
