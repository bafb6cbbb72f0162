"""Trains one of the segmenter's networks on rendered eyes, on one core, and exports it to ONNX.

python -m training.train finder
python -m training.train outliner
"""

import argparse
import copy
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from training import examples
from training.networks import Finder, Outliner

MODELS = Path(__file__).parent.parent / "edge_iris" / "vision"
BATCH = 16


def finder_loss(output: Tensor, answer: Tensor) -> Tensor:
    nearness, logit = answer[:, 0], output[:, 0]
    # Weighted toward the wrong cells, since nearly all are easy background.
    wrongness = (logit.sigmoid() - nearness).square()
    entropy = functional.binary_cross_entropy_with_logits(logit, nearness, reduction="none")
    mass = nearness.sum((1, 2), keepdim=True).clamp(min=2)
    presence = (wrongness * entropy / mass.sqrt()).sum()
    error = (output[:, 1:] - answer[:, 1:]).abs()
    misplacement = (error[:, 0] + error[:, 1]) * 4 / answer[:, 3].exp() + 3 * error[:, 2]
    return (presence + 2 * (misplacement * nearness / mass).sum()) / len(output)


def outliner_loss(output: Tensor, masks: Tensor) -> Tensor:
    output = functional.pixel_shuffle(output, 2)
    chance = output.sigmoid()
    overlap = (2 * (chance * masks).sum((2, 3)) + 20) / ((chance + masks).sum((2, 3)) + 20)
    return 3 * functional.binary_cross_entropy_with_logits(output, masks) + (1 - overlap).mean()


RECIPES = {
    "finder": (Finder, examples.finder_example, examples.show_finder, finder_loss),
    "outliner": (Outliner, examples.outliner_example, examples.show_outliner, outliner_loss),
}


def export(network: nn.Module, sample: Tensor, path: Path) -> None:
    axes = {2: "height", 3: "width"} if isinstance(network, Finder) else {}
    shipped = network if axes else nn.Sequential(network, nn.Sigmoid())
    torch.onnx.export(
        copy.deepcopy(shipped).eval().to(memory_format=torch.contiguous_format),
        (sample[:1].contiguous(),),
        path,
        input_names=["picture"],
        output_names=["answer"],
        dynamic_axes={"picture": axes, "answer": axes},
        opset_version=17,
        dynamo=False,
    )


def train(name: str, steps: int, pictures: int, bfloat16: bool, out: Path) -> None:
    build, draw, show, loss_of = RECIPES[name]
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    network = build().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, steps, pct_start=0.05)
    drawn, losses, start = [], [], time.monotonic()
    for step in range(1, steps + 1):
        # Rendering as training goes means that a usable model exists after a minute or two.
        while len(drawn) < min(pictures, 200 + 3 * step):
            drawn.append(draw(len(drawn)))
        shown = [show(drawn[index], rng) for index in rng.integers(len(drawn), size=BATCH)]
        inputs, answers = (torch.from_numpy(np.stack(part)) for part in zip(*shown, strict=True))
        with torch.autocast("cpu", enabled=bfloat16):
            output = network(inputs.contiguous(memory_format=torch.channels_last))
        loss = loss_of(output.float(), answers)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 500 == 0 or step == steps:
            minutes = (time.monotonic() - start) / 60
            print(f"step {step}: loss {np.mean(losses[-500:]):.4f}, {minutes:.1f} min", flush=True)
            export(network, inputs, out / f"{name}.onnx")
            torch.save(network.state_dict(), out / f"{name}.pt")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=RECIPES)
    parser.add_argument("--steps", type=int, default=18_000)
    parser.add_argument("--pictures", type=int, default=30_000)
    parser.add_argument("--bfloat16", action="store_true", help="faster where the CPU has it")
    parser.add_argument("--out", type=Path, default=MODELS)
    options = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    train(options.network, options.steps, options.pictures, options.bfloat16, options.out)


if __name__ == "__main__":
    main()
