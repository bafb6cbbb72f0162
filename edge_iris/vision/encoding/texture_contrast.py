"""How much texture an iris shows above the sensor's noise.

The finest detail in an iris may be noise, or fibres that a sharp camera resolves. The pupil, the
sclera and the skin tell which: they carry the same noise, and no fibres.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.unwrap import COLUMNS, Strip
from edge_iris.vision.eye import Eye

_FIRST_ROW = 2  # The pupil's edge shows in the rows before, and is no texture.
_NOISE_WAVELENGTH = 4.2  # Pixels. A camera's own smoothing takes more from any finer noise.
_MOST_NOISE_CYCLES = 56  # Around the iris. The strip's sampling takes from any finer.
_TEXTURE_COARSENESS = 4.2  # Times the noise's wavelength.
_BANDWIDTHS = np.array([[0.3], [0.25]])  # Of texture and noise, as spreads of log frequency.
# A camera's smoothing leaves noise up to 1.8 times stronger in the texture's band. It also leaves
# it weak, so the allowance falls toward 1.5 times as the noise grows.
_WEAK_NOISE_ALLOWANCE, _NOISE_ALLOWANCE, _EXTRA_ALLOWANCE = 1.8, 1.5, 0.01
# Only the quieter 70% counts, which leaves out stray lashes. Its mean size is 0.473 sigma.
_QUIET_SHARE, _QUIET_MEAN = 0.7, 0.473
# The frequency at each place of OpenCV's packed spectrum.
_LOG_CYCLES = np.log(np.maximum((np.arange(COLUMNS) + 1) // 2, 1e-3))
_MARGIN = np.ones((1, 7), np.uint8)

# Roughness is measured on the eye at one size, in a grid of square patches.
_SIDE, _PATCHES = 128, 16
# A smoothed second difference. Applied along both axes, it ignores shading and straight edges.
_GRAIN_FILTER = np.convolve(cv2.getGaussianKernel(7, 1.2).ravel(), [1, -2, 1]).astype(np.float32)
_USUAL_IRIS, _PLAINEST = 0.35, 0.12  # Quantiles of the patches. Lashes and glints lie above both.


def roughness(eye: Eye) -> float:
    """The fine detail in the iris over that in the plainest patches around it; 1 if all is noise.

    A camera's sharpening, smoothing and gain act on both alike, and so cancel.
    """
    grey = _resized(eye.detail.values, _SIDE)
    grain = np.abs(cv2.sepFilter2D(grey, -1, _GRAIN_FILTER, _GRAIN_FILTER))
    # Pure black, pure white and whatever lies beyond the frame's edge show no noise at all.
    flat = _resized((grain < 1e-3).astype(np.float32), _PATCHES) > 0.1
    by_patch, visible = _resized(grain, _PATCHES), _resized(eye.visible.values, _PATCHES)
    iris, around = np.sort(by_patch[visible > 0.9]), np.sort(by_patch[(visible < 0.1) & ~flat])
    if not (iris.size and around.size):
        return 1.0
    usual, plainest = iris[int(_USUAL_IRIS * iris.size)], around[int(_PLAINEST * around.size)]
    return max(1.0, float(usual / plainest))


def _resized(values: NDArray[np.float32], side: int) -> NDArray[np.float32]:
    return np.asarray(cv2.resize(values, (side, side), interpolation=cv2.INTER_AREA))


def contrast_above_noise(eye: Eye, strip: Strip) -> float:
    """The contrast at the scale of crypts that noise does not explain; 0 for a smooth iris.

    Noise is about as strong at every wavelength, and texture is far stronger at long ones.
    """
    clear = cv2.erode(strip.usable[_FIRST_ROW:].view(np.uint8), _MARGIN).view(np.bool_)
    quiet = int(_QUIET_SHARE * np.count_nonzero(clear))
    if not quiet:
        return 0.0
    circumference = math.tau * (0.65 * eye.pupil.radius + 0.35 * eye.iris.radius)
    cycles = min(circumference / _NOISE_WAVELENGTH, _MOST_NOISE_CYCLES)
    centres = np.log([[cycles / _TEXTURE_COARSENESS], [cycles]])
    bands = np.exp(-0.5 * np.square((_LOG_CYCLES - centres) / _BANDWIDTHS))
    bands /= np.sqrt(np.mean(bands * bands, axis=1, keepdims=True))
    spectrum = cv2.dft(strip.pixels[_FIRST_ROW:], flags=cv2.DFT_ROWS)
    flags = cv2.DFT_ROWS | cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE
    sizes = [np.abs(cv2.idft(spectrum * band, flags=flags)[clear]) for band in bands.astype("f4")]
    texture, finest = np.partition(sizes, quiet)[:, :quiet].mean(axis=1) / _QUIET_MEAN
    noise = finest / roughness(eye)
    allowed = min(_WEAK_NOISE_ALLOWANCE * noise, _NOISE_ALLOWANCE * noise + _EXTRA_ALLOWANCE)
    return math.sqrt(max(texture**2 - allowed**2, 0))
