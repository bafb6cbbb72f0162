"""What the coder learns: to give two views of one iris the most evidence, and strangers none.

This repeats `coder.signs_of` and a code's weight in a form that has gradients.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from edge_iris.vision.encoding import coder, iris_code
from edge_iris.vision.encoding.unwrap import COLUMNS, ROWS

_REACH = 24  # Strangers are compared at this many shifts each way, to measure their spread.
# These are narrower than the product's bands, and keep fewer bits. A coder that learns with the
# product's own comes to rely on what only rendered eyes have, and misses more real owners.
_PACKED_GAINS, _ACROSS_ROWS, _FRAGILE = coder.filters_of(
    coder.Band((23, 15.5), octaves=1.0, smoothing=0.1, sharpening=0.5, fragile=(0.63, 0.14)),
    coder.Band((6.6, 8.1), octaves=0.8, smoothing=0.15, sharpening=-0.2, fragile=(0.42, 0.09)),
)
_GAINS = np.pad(_PACKED_GAINS[..., 1::2], [(0, 0), (0, 0), (1, 0)])


def coder_loss(
    output: tuple[Tensor, Tensor, Tensor], upright: Tensor, mirrored: Tensor, cover: Tensor
) -> Tensor:
    # Even the faint inner edge of a print is enough to make two wearers alike.
    printed = (4 * cover.flatten(0, 1)).clamp(max=1)
    print_loss = functional.binary_cross_entropy_with_logits(output[2].float(), printed)
    return _evidence_loss(output[:2], upright, mirrored) + 0.5 * print_loss


def _evidence_loss(output: tuple[Tensor, Tensor], upright: Tensor, mirrored: Tensor) -> Tensor:
    irises, views = upright.shape
    signs, known = (
        torch.stack(list(map(_turned_back, bits, upright.flatten(), mirrored.flatten())))
        for bits in _bits(*(each.float().contiguous() for each in output))
    )
    weights = _weights(signs, known)
    evidence = _products(signs) / (_products(known).clamp(min=0) + 50).sqrt()
    evidence = evidence * torch.outer(weights, weights)[..., None]
    places = torch.arange(irises * views, device=evidence.device)
    same = places // views == places[:, None] // views
    owners = evidence[same & (places != places[:, None])][:, _REACH].view(irises, -1)
    strangers = evidence[~same].view(irises, -1, 2 * _REACH + 1)
    # Left to the weights alone, the network learns to repeat its bits in ways that they overlook.
    # So owners are measured against the strangers' real spread, judged by its tail.
    variance = (strangers.pow(4).mean((1, 2)) / 3).sqrt()
    variance = (variance + variance.mean()) / 2
    # What strangers share is no evidence. Eyes with like lids share about twice what all eyes do.
    owners = owners - 2 * strangers[..., _REACH - 8 : _REACH + 9].mean()
    # The logarithm makes weak pairs count most, since they are the ones that a door refuses.
    gain = ((owners / variance.sqrt()[:, None]).clamp(min=-2) + 5).log().mean()
    return 0.2 * variance.log().square().mean() - gain


def _bits(cleared: Tensor, trust: Tensor) -> tuple[Tensor, Tensor]:
    """The signs, and where they are known. Their gradients are those of softened steps."""
    gains, across_rows, fragile = map(cleared.new_tensor, (_GAINS, _ACROSS_ROWS, _FRAGILE))
    response = across_rows @ torch.fft.irfft(torch.fft.rfft(cleared) * gains) * trust
    usual = response.abs().sum((2, 3), keepdim=True) / trust.sum((2, 3), keepdim=True)
    strength = response / (usual * fragile + 1e-6)
    hard = cleared.new_tensor(coder.balanced_signs(strength.detach().cpu().numpy()))
    steps = torch.tanh(1.2 * (strength - 1)) + torch.tanh(1.2 * (strength + 1))
    soft, soft_known = (
        0.35 * steps + 0.3 * torch.tanh(strength / 3),
        (2.4 * (strength.abs() - 1)).sigmoid(),
    )
    return soft + (hard - soft).detach(), soft_known + (hard.abs() - soft_known).detach()


def _turned_back(bits: Tensor, upright: Tensor, mirrored: Tensor) -> Tensor:
    return (
        bits.flip(-1).roll(COLUMNS // 2 + int(upright), -1)
        if mirrored
        else bits.roll(int(upright), -1)
    )


def _weights(signs: Tensor, known: Tensor) -> Tensor:
    count = known.sum((1, 2, 3)) + 1
    spectra = torch.view_as_real(torch.fft.rfft2(signs, s=(3 * ROWS // 2, COLUMNS)))
    power = spectra.square().sum((1, 4)) / count[:, None, None]
    rows_alike = (signs[:, :, 1:] * signs[:, :, :-1]).sum((1, 2, 3)) / count
    return torch.stack(list(map(iris_code.weight_for, power.square().mean((1, 2)), rows_alike)))


def _products(codes: Tensor) -> Tensor:
    """The sum of each code's products with each other, at every shift within the reach."""
    spectra = torch.fft.rfft(codes.flatten(1, 2)).permute(2, 0, 1)
    products = torch.fft.irfft((spectra @ spectra.conj().transpose(1, 2)).permute(1, 2, 0))
    return products.roll(_REACH, -1)[..., : 2 * _REACH + 1]
