"""What the two networks are shown. Training prepares its pictures with the same code."""

import cv2
import numpy as np
from numpy.typing import NDArray

FINDER_SIZE = (128, 96)
FINDER_STRIDE = 4
FINDER_RADII = (6.0, 70.0)  # The iris radii, in its own pixels, that the finder learns.

CROP_SIZE = 128
CROP_IRIS_RADIUS = 48.0
LEAST_BLUR = 0.5  # Pixels of the crop. The outliner reports any blur in quadrature with this.


def standardise_locally(view: NDArray[np.generic]) -> NDArray[np.float32]:
    """Evens out brightness and contrast, so that a window behind the head dims no eye."""
    values = view.astype(np.float32)
    mean = cv2.blur(values, (81, 81))
    centred = values - mean
    spread = np.sqrt(np.maximum(cv2.blur(centred * centred, (81, 81)), 0))
    return np.asarray(centred / (spread + 0.05 * mean + 0.5), np.float32)


def standardise(crop: NDArray[np.generic]) -> NDArray[np.float32]:
    values = crop.astype(np.float32)
    mean, spread = (float(value[0, 0]) for value in cv2.meanStdDev(values))
    return (values - mean) / (spread + 0.02 * mean + 0.2)
