"""The three networks of recognition."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from edge_iris.vision.encoding.coder import MARGIN
from edge_iris.vision.encoding.unwrap import COLUMNS, ROWS

Size = int | tuple[int, int]


def _block(
    inputs: int, outputs: int, kernel: Size, stride: Size, padding: int = 0, dilation: int = 1
) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def _layer(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    return _block(inputs, outputs, 3, stride, dilation, dilation)


def _stem(outputs: int) -> nn.Module:
    return _block(1, outputs, 4, 2, 1)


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
    """For each of the code's two bands: the strip cleared of lashes, and the trust it deserves.

    And for each row: the logit that a contact lens's print covers it.
    """

    def __init__(self) -> None:
        super().__init__()
        # It works on pairs of columns, which buys two more layers for the same time.
        self.near = nn.Sequential(_block(8, 16, (3, 4), (1, 2), 1), _layer(16, 16))
        self.around = nn.Sequential(_block(16, 32, 2, 2), _layer(32, 32))
        self.overview = _block(32, 48, (ROWS // 2, 1), 1)
        self.context = nn.Conv2d(48, 32, 1)
        self.up = _layer(32, 16, dilation=2)
        self.joined = _layer(16, 16)
        self.head = nn.Conv2d(16, 7, 3, padding=1)
        self.print_head = nn.Conv2d(48, ROWS, 1)
        with torch.no_grad():  # It starts out trusting whatever the outliner calls visible.
            self.head.weight.mul_(0.1)
            self.head.bias.zero_()
            self.print_head.bias.fill_(-2.5)

    def forward(self, maps: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        near = self.near(maps)
        around = self.around(near)
        overview = self.overview(around.mean(3, keepdim=True))
        around = _doubled(self.up(around + self.context(overview)))
        pairs = self.head(self.joined(near + around))[..., MARGIN // 2 : -MARGIN // 2]
        corrections, logits = pairs.split([4, 3], dim=1)
        corrections = corrections.reshape(-1, 2, 2, ROWS, COLUMNS // 2).permute(0, 1, 3, 4, 2)
        corrections = corrections.reshape(-1, 2, ROWS, COLUMNS)
        logits = functional.interpolate(logits, scale_factor=(1.0, 2.0))
        maps = maps[..., MARGIN:-MARGIN]
        visibility = maps[:, 5:6]  # From -1 to 1.
        kept, trust = (logits + (4 * visibility - 3)).sigmoid().split([1, 2], dim=1)
        cleared = kept * (maps[:, :4].mean(1, keepdim=True) + corrections)
        return cleared, trust * (visibility > -0.6), self.print_head(overview).flatten(1)
