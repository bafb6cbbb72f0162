"""The door camera's tone curve, which turns light into grey levels, and its inverse.

It is a gamma of 2.2 with a straight toe. A Pi 4 cannot bend its curve below its first knot, and
unlit frames lie there, so both Pis are given the same toe.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.tracking.picture import Grey

Light = NDArray[np.float32]  # Linear, with 1 for white.

GAMMA = 2.2
TOE = 1 / 64  # The light at the first knot.
_TOE_SLOPE = TOE ** (1 / GAMMA) / TOE
_TONES = np.arange(256) / 255
_LIGHT_OF_GREY = np.maximum(_TONES**GAMMA, np.minimum(_TONES / _TOE_SLOPE, TOE)).astype(np.float32)


def light_of(grey: Grey) -> Light:
    return np.asarray(cv2.LUT(grey, _LIGHT_OF_GREY), np.float32)


def gamma_encoded(light: Light) -> Grey:
    """Without the toe, as an ordinary image file has it. The light must be above zero."""
    return np.asarray(cv2.convertScaleAbs(cv2.pow(light, 1 / GAMMA), alpha=255), np.uint8)
