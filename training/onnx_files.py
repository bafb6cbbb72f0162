"""The networks as the package ships them, and back again."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx.numpy_helper import from_array, to_array
from torch import Tensor, nn

from training.networks import Coder, Finder, Outliner, ShippedOutliner

_HALF = ".half"
_SHIPPED = {
    Finder: (Finder, ["answer"]),
    Outliner: (ShippedOutliner, ["answer", "facts"]),
    Coder: (Coder, ["cleared", "trust", "printed"]),
}


def export(network: nn.Module, sample: Tensor, path: Path) -> None:
    build, outputs = _SHIPPED[type(network)]
    shipped = build()
    shipped.load_state_dict(network.state_dict())
    axes = {2: "height", 3: "width"} if build is Finder else {}
    torch.onnx.export(
        shipped.eval(),
        (sample[:1].cpu().contiguous(),),
        path,
        input_names=["picture"],
        output_names=outputs,
        dynamic_axes={"picture": axes, outputs[0]: axes},
        opset_version=17,
        dynamo=False,
    )
    halve(path)


def halve(path: Path) -> None:
    """Stores the weights in half precision. onnxruntime widens them again as it loads the file."""
    model = onnx.load(path)
    for tensor in model.graph.initializer:
        name, values = tensor.name, to_array(tensor)
        tensor.CopyFrom(from_array(values.astype(np.float16), name + _HALF))
        cast = onnx.helper.make_node("Cast", [name + _HALF], [name], to=onnx.TensorProto.FLOAT)
        model.graph.node.insert(0, cast)
    onnx.save(model, path)


@torch.no_grad()
def restore(network: nn.Module, sample: Tensor, path: Path) -> None:
    """Gives `network` an exported file's weights, to train on from there.

    Exporting folds each batch norm into its convolution, so each is set to undo itself on `sample`.
    """
    graph = onnx.load(path).graph
    tensors = {t.name.removesuffix(_HALF): torch.tensor(to_array(t)) for t in graph.initializer}
    hooks = []
    for node in (node for node in graph.node if node.op_type in ("Conv", "Gemm")):
        name = node.name.split("/")[-2]
        layer, (weight, bias) = network.get_submodule(name), (tensors[at] for at in node.input[1:])
        layer.weight.copy_(weight)
        if layer.bias is not None:
            layer.bias.copy_(bias)
            continue

        def undo(norm: nn.Module, inputs: tuple[Tensor], bias: Tensor = bias) -> None:
            variance, mean = torch.var_mean(inputs[0], (0, 2, 3))
            norm.weight.copy_((variance + norm.eps).sqrt())
            norm.bias.copy_(mean + bias)

        hooks.append(network.get_submodule(name[:-1] + "1").register_forward_pre_hook(undo))
    network(sample)
    for hook in hooks:
        hook.remove()
