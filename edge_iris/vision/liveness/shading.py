"""Reads from the shading of an eye which way the light on it has turned.

An iris is flat, and the sclera falls away steeply on both sides of it. So a lamp at one side
brightens the sclera on that side and dims the other, and leaves the iris almost even. A flat sheet
has no such step, and a rolled one turns the light on the iris too. Dividing one frame by the last
takes away whatever is printed.
"""

import cv2
import numpy as np

from edge_iris.vision.eye import Boundary
from edge_iris.vision.tracking.picture import Grey
from edge_iris.vision.tracking.tones import Light, light_of

# A smooth sheet measures 0 or less. An eyeball that scatters half of its shading away measures 0.3.
LEAST_RELIEF = 0.08

# In iris radii: four cells in a row, two of sclera and two of outer iris, below the upper lid.
_SCLERA, _IRIS = 1.32, 0.76
_ACROSS = np.concatenate(
    [
        side * middle + np.linspace(-reach, reach, 7)[None]
        for side in (-1, 1)
        for middle, reach in ((_SCLERA, 0.16), (_IRIS, 0.11))
    ]
)
_X = np.tile(_ACROSS, 10).astype(np.float32)
_Y = np.broadcast_to(np.linspace(-0.1, 0.35, 10).repeat(7), _X.shape).astype(np.float32)
# An uneven beam or a rolled sheet shades the iris too, and that slope is carried out to the sclera
# and taken off. Half as much again is taken for a roll, which steepens toward its edge.
_STEEPENING = 1.5


def read_shading(grey: Grey, iris: Boundary) -> Light:
    """The logarithm of the light at points of each cell."""
    x, y = _X * np.float32(iris.radius) + iris.x, _Y * np.float32(iris.radius) + iris.y
    cells = cv2.remap(grey, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return np.asarray(np.log(light_of(np.asarray(cells, np.uint8)) + 1e-3), np.float32)


def relief(before: Light, after: Light) -> float:
    """How far the light has turned to the picture's right, on the side that shows it less.

    It is 0 unless both sides agree, since half of the eye may be a print.
    """
    changes = np.sort(after - before, axis=1)[:, _X.shape[1] // 2].tolist()
    left_sclera, left_iris, right_sclera, right_iris = changes
    middle, carried = (left_iris + right_iris) / 2, (right_iris - left_iris) / 2 * _SCLERA / _IRIS
    sides = middle - left_sclera, right_sclera - middle
    for way in (1, -1):
        smooth = max(way * carried, way * carried * _STEEPENING)
        if (least := min(way * side for side in sides) - smooth) > 0:
            return float(way * least)
    return 0.0


def light_turned(relief: float, lamp_share: float) -> int:
    """1 to the right, -1 to the left, or 0. Daylight waters the lamps' shading down."""
    least = LEAST_RELIEF * lamp_share
    return (relief > least) - (relief < -least)
