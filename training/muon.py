"""The Muon optimiser (Jordan and others, 2024) for convolutions; PyTorch's takes matrices only."""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM, _DECAY = 0.92, 0.03
_POLYNOMIAL = 3.4445, -4.775, 2.0315  # Repeated, it takes every singular value to about 1.


class Muon(torch.optim.Optimizer):
    """Moves each layer equally far in every direction that its mean gradient points."""

    def __init__(self, weights: Iterable[Tensor], rate: float) -> None:
        super().__init__(weights, {"lr": rate})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weight in group["params"]:
            gradient = weight.grad.reshape(len(weight), -1)
            mean = self.state[weight].setdefault("mean", torch.zeros_like(gradient))
            move = _orthogonal(gradient.lerp(mean.lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM))
            weight.mul_(1 - _DECAY * group["lr"]).sub_(move.view(weight.shape), alpha=group["lr"])


def _orthogonal(matrix: Tensor) -> Tensor:
    matrix, (first, third, fifth) = matrix / (matrix.norm() + 1e-9), _POLYNOMIAL
    for _ in range(5):
        square = matrix @ matrix.T
        matrix = first * matrix + (third * square + fifth * square @ square) @ matrix
    return matrix
