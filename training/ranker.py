"""Writes ranker.onnx: no weights, only a product of bytes, which NumPy has no fast way to do.

python -m training.ranker
"""

from pathlib import Path

import onnx
from onnx import TensorProto, helper

GRAPH = helper.make_graph(
    [
        helper.make_node("MatMulInteger", ["centroids", "vectors", "zero"], ["products"]),
        helper.make_node("ReduceMax", ["products"], ["best"], axes=[1], keepdims=0),
    ],
    "ranker",
    [
        helper.make_tensor_value_info("centroids", TensorProto.UINT8, ["centroid", "feature"]),
        helper.make_tensor_value_info("vectors", TensorProto.INT8, ["feature", "tilt"]),
    ],
    [helper.make_tensor_value_info("best", TensorProto.INT32, ["centroid"])],
    [helper.make_tensor("zero", TensorProto.UINT8, [], [128])],
)

if __name__ == "__main__":
    model = helper.make_model(GRAPH, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, Path(__file__).parent.parent / "edge_iris" / "vision" / "ranker.onnx")
