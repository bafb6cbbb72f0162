"""From a camera's colours to the one channel that recognition reads."""

import cv2
import numpy as np
from numpy.typing import NDArray

_LEAST_COLOUR_VARIETY = 0.035


def to_grey(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The red channel: nearest to infrared, and the one in which a brown iris shows texture."""
    return np.asarray(cv2.extractChannel(image, 0), np.uint8) if image.ndim == 3 else image


def is_visible_light(image: NDArray[np.uint8]) -> bool:
    """Whether hue varies across the picture.

    A colour sensor under infrared gives one tint everywhere, so a tint alone shows nothing. A
    visible-light picture saved as grey cannot be told from infrared.
    """
    if image.ndim == 2:
        return False
    small = cv2.resize(image, (48, 36), interpolation=cv2.INTER_AREA).reshape(-1, 3)
    exposed = small[(small.max(axis=1) > 40) & (small.max(axis=1) < 250)].astype(np.float32)
    if len(exposed) < 20:
        return False
    hue = (exposed[:, 0] - exposed[:, 2]) / exposed.sum(axis=1)
    low, high = np.percentile(hue, (3, 97))
    return bool(high - low > 2 * _LEAST_COLOUR_VARIETY)
