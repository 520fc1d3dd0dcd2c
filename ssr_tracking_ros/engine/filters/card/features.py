"""The feature maps of a batch of patches, as `features.blocks` makes them for one."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...features import hog
from ...features.blocks import LEVELLING_FLOOR, Features


class Extractor:
    """Made for one set of features and one side of the patch."""

    def __init__(self, features: Features, side: int, device: str) -> None:
        assert features.backbone
        self._blocks, self._backbone = features.blocks, features.backbone
        self._gain, self._bias = (
            torch.tensor(part, device=device) for part in (self._backbone.gain, self._backbone.bias)
        )
        self._votes = {
            block.cell: torch.tensor(_votes(side, block.cell), device=device)
            for block in self._blocks
            if block.kind == "hog"
        }

    def __call__(self, patches: Tensor) -> list[Tensor]:
        """From (n, 1 or 3, side, side) BGR to (n, channels, cells, cells) for each block, at the block's energy."""
        layers = iter(self._backbone.network(patches.flip(1) * self._gain + self._bias))
        maps = []
        for block in self._blocks:
            if block.kind == "cnn":
                plain = centred(next(layers))
            elif block.kind == "hog":
                plain = _normalised(_histograms(patches, self._votes[block.cell]))
            else:
                assert block.kind == "pixels"
                plain = functional.avg_pool2d(patches, block.cell) / 255 - 0.5
            if block.levelled:
                strength = plain.square().mean(1, keepdim=True)
                plain = plain / (strength + LEVELLING_FLOOR * strength.mean((2, 3), keepdim=True) + 1e-6).sqrt()
            maps.append(plain * (block.energy / (plain.square().mean((1, 2, 3), keepdim=True) + 1e-6)).sqrt())
        return maps


def centred(maps: Tensor) -> Tensor:
    return maps - maps.mean((-2, -1), keepdim=True)


def _votes(side: int, cell: int) -> np.ndarray:
    """(cells, inner pixels): each pixel's share in each cell, along one axis."""
    cells = side // cell
    places = np.clip((np.arange(1, side - 1) + 0.5) / cell - 0.5, 0, cells - 1)
    return np.maximum(1 - np.abs(places - np.arange(cells)[:, None]), 0).astype(np.float32)


def _histograms(patches: Tensor, votes: Tensor) -> Tensor:
    dx, dy = patches[..., 1:-1, 2:] - patches[..., 1:-1, :-2], patches[..., 2:, 1:-1] - patches[..., :-2, 1:-1]
    energy, strongest = (dx * dx + dy * dy).max(1, keepdim=True)
    dx, dy = dx.gather(1, strongest), dy.gather(1, strongest)
    run, rise = dx.abs(), dy.abs()
    step = torch.cat([rise > run * float(slope) for slope in hog.BORDERS], 1).sum(1, keepdim=True)
    step = torch.where(dx < 0, hog.BINS // 2 - step, step)
    step = torch.where(dy < 0, -step % hog.BINS, step)
    bins = torch.arange(hog.BINS, device=patches.device)[:, None, None]
    return votes @ ((step == bins) * energy.sqrt()) @ votes.T


def _normalised(signed: Tensor) -> Tensor:
    unsigned, cells = signed[:, : hog.BINS // 2] + signed[:, hog.BINS // 2 :], signed.shape[-1]
    energy = functional.pad(unsigned.square().sum(1, keepdim=True), (1, 1, 1, 1), "replicate")
    gains = (functional.avg_pool2d(energy, 2, 1, divisor_override=1) + 1).rsqrt()
    corners = torch.stack([gains[..., y : y + cells, x : x + cells] for y in (0, 1) for x in (0, 1)], 1)
    clipped = (torch.cat([signed, unsigned], 1)[:, None] * corners).clamp(max=float(hog.CLIP))
    return torch.cat([0.5 * clipped.sum(1), float(hog.TEXTURE_GAIN) * clipped[:, :, : hog.BINS].sum(2)], 1)
