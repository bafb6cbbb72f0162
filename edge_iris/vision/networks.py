"""Runs the ONNX files that ship inside the package."""

from functools import cache
from importlib.resources import files
from typing import Literal

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

Network = Literal["finder", "outliner", "coder"]


def run(network: Network, picture: NDArray[np.float32]) -> list[NDArray[np.float32]]:
    """Each of the network's outputs for one standardised picture, or one stack of maps."""
    inputs = {"picture": picture.reshape(1, -1, *picture.shape[-2:])}
    return [batch[0] for batch in _session(network).run(None, inputs)]


@cache
def warm_up() -> None:
    """Loads the files now, so that the first picture takes no longer than any other."""
    blank = np.zeros((CROP_SIZE, CROP_SIZE), np.float32)
    run("finder", blank)
    run("outliner", blank)
    _session("coder")
    _session("ranker")


def unsigned(centroids: NDArray[np.int8]) -> NDArray[np.uint8]:
    """The form in which `best_products` takes them: each value plus 128."""
    return np.asarray(centroids.view(np.uint8) ^ 128, np.uint8)


def best_products(centroids: NDArray[np.uint8], vectors: NDArray[np.int8]) -> NDArray[np.int32]:
    """Each centroid's largest dot product with any of the vectors, both given as rows.

    The vectors must stay within 63 of zero, or processors without VNNI saturate.
    """
    rows = centroids.reshape(-1, vectors.shape[1])
    inputs = {"centroids": rows, "vectors": np.ascontiguousarray(vectors.T)}
    return np.asarray(_session("ranker").run(None, inputs)[0].reshape(centroids.shape[:-1]))


@cache
def _session(name: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # The networks are too small to share between cores; bulk work runs one image on each.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    options.enable_cpu_mem_arena = False  # An arena would keep the largest frame's memory.
    model = files(__package__).joinpath(f"{name}.onnx").read_bytes()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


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
