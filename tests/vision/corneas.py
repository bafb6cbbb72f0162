"""Plain drawn eyes, whose glints are exactly where a test puts them."""

import cv2
import numpy as np

from edge_iris.vision.eye import Boundary, Cutout, Eye
from edge_iris.vision.tracking.glints import read_cornea


def drawn_cornea(*spots, radius=100, brightness=1.0, smear=1):
    """Each spot is x and y, and maybe half its width and height, in iris radii."""
    middle = 2 * radius
    image = np.full((2 * middle, 2 * middle), 190, np.uint8)
    cv2.circle(image, (middle, middle), radius, 110, cv2.FILLED)
    cv2.circle(image, (middle, middle), round(0.4 * radius), 15, cv2.FILLED)
    rows, columns = (np.indices(image.shape) - middle) / radius
    for x, y, *axes in spots:
        across, down = axes or (0.04, 0.04)
        image[np.hypot((columns - x) / across, (rows - y) / down) <= 1] = 255
    image = cv2.blur(cv2.convertScaleAbs(image, alpha=brightness), (smear, 1))
    unused = Cutout(0, 0, 1, np.zeros((1, 1), np.float32))
    pupil, iris = Boundary(middle, middle, 0.4 * radius), Boundary(middle, middle, radius)
    return read_cornea(image, Eye(pupil, iris, unused, unused))
