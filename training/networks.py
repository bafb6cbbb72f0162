"""The three networks of recognition."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from edge_iris.vision.encoding.coder import MARGIN


def _layer(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def _stem(outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(1, outputs, 4, 2, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)


class Finder(nn.Module):
    """For each 4x4 cell: the logit of an iris centre, its offset in cells, and log radius."""

    def __init__(self) -> None:
        super().__init__()
        self.quarter = nn.Sequential(_stem(16), _layer(16, 16, 2), _layer(16, 16))
        self.eighth = nn.Sequential(_layer(16, 32, 2), _layer(32, 32))
        self.sixteenth = nn.Sequential(
            _layer(32, 48, 2), _layer(48, 32, dilation=2), _layer(32, 32)
        )
        self.up_eighth = _layer(32, 16)
        self.head = nn.Sequential(_layer(16, 16), nn.Conv2d(16, 4, 1))
        with torch.no_grad():
            self.head[1].bias.copy_(torch.tensor([-4.0, 0, 0, 3.0]))

    def forward(self, view: Tensor) -> Tensor:
        quarter = self.quarter(view)
        eighth = self.eighth(quarter)
        eighth = self.up_eighth(eighth + _doubled(self.sixteenth(eighth)))
        return self.head(quarter + _doubled(eighth))


class Outliner(nn.Module):
    """A U-Net. For each 2x2 cell of a crop: four logits each of pupil, iris disc, visible iris.

    And for the whole crop: the logit that it is an eye, and the log of its blur in pixels.
    """

    def __init__(self) -> None:
        super().__init__()
        self.half_size = nn.Sequential(_stem(16), _layer(16, 16))
        self.quarter = nn.Sequential(_layer(16, 32, 2), _layer(32, 32))
        self.eighth = nn.Sequential(_layer(32, 48, 2), _layer(48, 48))
        self.sixteenth = nn.Sequential(
            _layer(48, 48, 2), _layer(48, 48, dilation=2), _layer(48, 48)
        )
        self.up_eighth = _layer(48, 32)
        self.up_quarter = _layer(32, 16)
        self.head = nn.Sequential(_layer(16, 16), nn.Conv2d(16, 12, 1))
        self.overview = nn.Sequential(_layer(48, 48, 2), nn.AdaptiveAvgPool2d(1), nn.Flatten())
        self.judge = nn.Sequential(nn.Linear(48 + 32, 48), nn.ReLU(), nn.Linear(48, 2))

    def forward(self, crop: Tensor) -> tuple[Tensor, Tensor]:
        half = self.half_size(crop)
        quarter = self.quarter(half)
        eighth = self.eighth(quarter)
        sixteenth = self.sixteenth(eighth)
        eighth = self.up_eighth(eighth + _doubled(sixteenth))
        quarter = self.up_quarter(quarter + _doubled(eighth))
        summary = torch.cat([self.overview(sixteenth), eighth.mean((2, 3))], dim=1)
        return self.head(half + _doubled(quarter)), self.judge(summary)


class ShippedOutliner(Outliner):
    """Gives chances for the cells' logits, since that is quicker inside the network than out."""

    def forward(self, crop: Tensor) -> tuple[Tensor, Tensor]:
        cells, facts = super().forward(crop)
        return cells.sigmoid(), facts


class Coder(nn.Module):
    """For each of the code's two bands: the strip cleared of lashes, and the trust it deserves."""

    def __init__(self) -> None:
        super().__init__()
        self.near = nn.Sequential(_layer(8, 16), _layer(16, 16))
        self.around = nn.Sequential(
            nn.Conv2d(16, 24, (2, 4), (2, 4), bias=False),
            nn.BatchNorm2d(24),
            nn.ReLU(inplace=True),
            _layer(24, 24),
            _layer(24, 16, dilation=2),
        )
        self.head = nn.Conv2d(16, 5, 3, padding=1)
        with torch.no_grad():  # It starts out trusting whatever the outliner calls visible.
            self.head.weight.mul_(0.1)
            self.head.bias.zero_()

    def forward(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        near = self.near(maps)
        around = functional.interpolate(self.around(near), scale_factor=(2.0, 4.0))
        answer, maps = (each[..., MARGIN:-MARGIN] for each in (self.head(near + around), maps))
        corrections, logits = answer.split([2, 3], dim=1)
        visibility = maps[:, 5:6]  # From -1 to 1.
        kept, trust = (logits + 4 * visibility - 3).sigmoid().split([1, 2], dim=1)
        return kept * (maps[:, :4].mean(1, keepdim=True) + corrections), trust * (visibility > -0.6)
