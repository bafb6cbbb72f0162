"""Runs the segmenter's two networks, which ship inside the package."""

from functools import cache
from importlib.resources import files
from typing import Literal

import numpy as np
import onnxruntime
from numpy.typing import NDArray

Network = Literal["finder", "outliner"]


def run(network: Network, picture: NDArray[np.float32]) -> NDArray[np.float32]:
    """The network's output channels for one standardised picture."""
    return np.asarray(_session(network).run(None, {"picture": picture[None, None]})[0][0])


@cache
def _session(network: Network) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # The networks are too small to share between cores; bulk work runs one image on each.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    model = files(__package__).joinpath(f"{network}.onnx").read_bytes()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
