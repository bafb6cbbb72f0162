"""Trains one of the networks on rendered eyes, and exports it to ONNX.

python -m training.train finder
python -m training.train outliner
python -m training.train coder --steps 3000 --batch 4 --pictures 3300

It uses a GPU where there is one, and every core unless `--workers` says otherwise.
"""

import argparse
import multiprocessing
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.lr_scheduler import LambdaLR
from torch.utils.data import DataLoader, Dataset

from training import examples, strips
from training.coder_loss import coder_loss
from training.muon import Muon
from training.networks import Coder, Finder, Outliner
from training.onnx_files import export, restore
from training.showing import show_coder

MODELS = Path(__file__).parent.parent / "edge_iris" / "vision"
_REPORT_STEPS = 500
cv2.setNumThreads(1)  # Each worker has a core of its own.


def finder_loss(output: Tensor, answer: Tensor) -> Tensor:
    output = output.float()
    nearness, logit = answer[:, 0], output[:, 0]
    # Weighted toward the wrong cells, since nearly all are easy background.
    wrongness = (logit.sigmoid() - nearness).square()
    entropy = functional.binary_cross_entropy_with_logits(logit, nearness, reduction="none")
    mass = nearness.sum((1, 2), keepdim=True).clamp(min=2)
    presence = (wrongness * entropy / mass.sqrt()).sum()
    error = (output[:, 1:] - answer[:, 1:]).abs()
    misplacement = (error[:, 0] + error[:, 1]) * 4 / answer[:, 3].exp() + 3 * error[:, 2]
    return (presence + 2 * (misplacement * nearness / mass).sum()) / len(output)


def outliner_loss(output: tuple[Tensor, Tensor], masks: Tensor, facts: Tensor) -> Tensor:
    cells, judged = functional.pixel_shuffle(output[0].float(), 2), output[1].float()
    masks, chance, is_eye = masks / 255, cells.sigmoid(), facts[:, 0]
    overlap = (2 * (chance * masks).sum((2, 3)) + 20) / ((chance + masks).sum((2, 3)) + 20)
    entropy = functional.binary_cross_entropy_with_logits(cells, masks, reduction="none")
    outlines = 3 * entropy.mean((1, 2, 3)) + (1 - overlap).mean(1)
    blur = functional.smooth_l1_loss(judged[:, 1], facts[:, 1], reduction="none", beta=0.1)
    presence = functional.binary_cross_entropy_with_logits(judged[:, 0], is_eye)
    # Only eyes teach outlines, so that an eye of an unfamiliar look is still outlined.
    return ((outlines + 0.15 * blur) * is_eye).mean() + 0.4 * presence


RECIPES = {
    "finder": (Finder, examples.finder_example, examples.show_finder, finder_loss),
    "outliner": (Outliner, examples.outliner_example, examples.show_outliner, outliner_loss),
    "coder": (Coder, strips.iris_views, show_coder, coder_loss),
}
_RATES = {"finder": 7e-4, "outliner": 7e-4, "coder": 3e-3}  # For a batch of one.
_MUON_RATE = 5  # Times that of AdamW.


@dataclass
class Batches(Dataset):
    """Batch `step` of a training run, which is the same whichever worker makes it."""

    drawn: list
    show: Callable
    steps: int
    size: int

    def __len__(self) -> int:
        return self.steps

    def __getitem__(self, step: int) -> list[Tensor]:
        rng = np.random.default_rng([step, 15])
        chosen = rng.choice(len(self.drawn), min(self.size, len(self.drawn)), replace=False)
        shown = [self.show(self.drawn[at], rng) for at in chosen]
        inputs, *answers = (torch.from_numpy(np.stack(part)) for part in zip(*shown, strict=True))
        return [inputs.flatten(0, -4), *answers]  # The coder is shown several views of each iris.


def _optimisers(network: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    """Muon for each layer that a batch norm follows, whose scale is free; AdamW for the rest."""
    layers = (each for each in network.modules() if isinstance(each, nn.Conv2d))
    hidden = [layer.weight for layer in layers if layer.bias is None]
    others = [each for each in network.parameters() if not any(each is one for one in hidden)]
    return [Muon(hidden, _MUON_RATE * rate), torch.optim.AdamW(others, rate, fused=True)]


def train(
    name: str,
    steps: int,
    batch: int,
    pictures: int,
    workers: int,
    rate: float | None,
    resume: Path | None,
    out: Path,
) -> None:
    build, draw, show, loss_of = RECIPES[name]
    start = time.monotonic()
    with multiprocessing.Pool(workers) as pool:
        drawn = pool.map(draw, range(pictures), chunksize=100)
    print(f"{name}: {pictures} pictures in {time.monotonic() - start:.0f} s", flush=True)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    on_gpu = torch.backends.cudnn.benchmark = device == "cuda"
    batches = DataLoader(
        Batches(drawn, show, steps, batch), batch_size=None, num_workers=workers, pin_memory=on_gpu
    )
    torch.manual_seed(0)
    network = build()
    if resume:
        restore(network, Batches(drawn, show, 1, 128)[0][0], resume / f"{name}.onnx")
    network.to(device, memory_format=torch.channels_last)
    optimisers = _optimisers(network, (rate or _RATES[name]) * batch**0.5)
    schedules = [
        LambdaLR(each, lambda done: min((done + 1) / 100, 1, (steps - done) / (0.8 * steps)))
        for each in optimisers
    ]
    losses = []
    for step, parts in enumerate(batches, 1):
        inputs, *answers = (part.to(device, non_blocking=True) for part in parts)
        with torch.autocast(device, torch.bfloat16, enabled=on_gpu):
            output = network(inputs.contiguous(memory_format=torch.channels_last))
        loss = loss_of(output, *answers)
        network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        for each in (*optimisers, *schedules):
            each.step()
        losses.append(loss.detach())
        if step % _REPORT_STEPS == 0 or step == steps:
            mean, seconds = torch.stack(losses).mean(), time.monotonic() - start
            print(f"{name}: step {step}, loss {mean:.4f}, {seconds:.0f} s", flush=True)
            export(network, inputs, out / f"{name}.onnx")
            losses.clear()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=RECIPES)
    parser.add_argument("--steps", type=int, default=18_000)
    parser.add_argument("--batch", type=int, default=16)
    parser.add_argument("--pictures", type=int, default=30_000)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--rate", type=float, help="the peak learning rate, for a batch of one")
    parser.add_argument("--resume", type=Path, help="a folder of weights to start from")
    parser.add_argument("--out", type=Path, default=MODELS)
    train(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
