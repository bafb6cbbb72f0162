"""Runs the ONNX files that ship inside the package."""

from functools import cache
from importlib.resources import files
from typing import Literal

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from edge_iris.vision.net_input import CROP_SIZE

Network = Literal["finder", "outliner"]


def run(network: Network, picture: NDArray[np.float32]) -> list[NDArray[np.float32]]:
    """Each of the network's outputs for one standardised picture."""
    return [batch[0] for batch in _session(network).run(None, {"picture": picture[None, None]})]


@cache
def warm_up() -> None:
    """Loads the files now, so that the first picture takes no longer than any other."""
    blank = np.zeros((CROP_SIZE, CROP_SIZE), np.float32)
    run("finder", blank)
    run("outliner", blank)
    _session("ranker")


def best_products(centroids: NDArray[np.int8], vectors: NDArray[np.int8]) -> NDArray[np.int32]:
    """Each centroid's largest dot product with any of the vectors, both given as rows.

    The vectors must stay within 63 of zero, or processors without VNNI saturate.
    """
    unsigned = (centroids.view(np.uint8) ^ 128).reshape(-1, vectors.shape[1])
    inputs = {"centroids": unsigned, "vectors": np.ascontiguousarray(vectors.T)}
    return np.asarray(_session("ranker").run(None, inputs)[0].reshape(centroids.shape[:-1]))


@cache
def _session(name: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # The networks are too small to share between cores; bulk work runs one image on each.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    model = files(__package__).joinpath(f"{name}.onnx").read_bytes()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
