"""The feature sets that filters are built on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..kernels.gradients import hog
from .cnn import Backbone
from .colour import colour_names, intensities, name_table

Table = Callable[[int], tuple[np.ndarray, int]]
"""As `name_table`."""

LEVELLING_FLOOR = 0.5
"""Of a map's mean square. Cells stronger than this are damped; raising the weaker ones would raise their noise."""


@dataclass(frozen=True)
class Block:
    """One feature map."""

    cell: int
    """Its stride, in pixels of the patch."""
    kept: int | None = None
    """How many mixtures of its channels a filter keeps; None for the channels as they are."""
    lead: float = 0.5
    """Where in its cell a feature is centred."""
    energy: float = 1.0
    """The mean square to which each patch's map is brought."""
    levelled: bool = False
    """Whether strong cells are first damped, so that no bright spot outweighs the target."""
    centred: bool = False
    """Whether a filter first takes from each channel its mean over the patch."""


@dataclass(frozen=True)
class Features:
    blocks: tuple[Block, ...]
    extract: Callable[[np.ndarray], list[np.ndarray]]
    """From a patch to a map for each block."""
    tables: tuple[Table | None, ...] = ()
    """Where `extract` only gives HOG (None) and colour tables' rows, each block's. One kernel then does it all."""

    def __add__(self, other: Features) -> Features:
        tables = self.tables + other.tables if self.tables and other.tables else ()
        return Features(self.blocks + other.blocks, lambda patch: self.extract(patch) + other.extract(patch), tables)


def _single(extract: Callable[[np.ndarray, int], np.ndarray], block: Block, *tables: Table | None) -> Features:
    return Features((block,), lambda patch: [extract(patch, block.cell)], tables)


def hog_features(cell: int, kept: int | None = None) -> Features:
    return _single(hog, Block(cell, kept), None)


def colour_features(cell: int, kept: int | None = None, energy: float = 1.0) -> Features:
    return _single(colour_names, Block(cell, kept, energy=energy), name_table)


def centred(features: Features) -> Features:
    """Each channel less its mean over the patch, which says nothing of position and would take most of the energy."""
    return replace(features, blocks=tuple(replace(block, centred=True) for block in features.blocks))


def pixel_features(cell: int) -> Features:
    return _single(intensities, Block(cell))


def grey_features(cell: int) -> Features:
    return _single(lambda patch, _: intensities(patch.mean(0)[None], cell), Block(cell))


def cnn_features(
    backbone: Backbone, kept: Sequence[int | None], energy: Sequence[float], levelled: bool = False
) -> Features:
    """The backbone's layers, each channel less its mean over the patch, which says nothing of position."""

    def extract(patch: np.ndarray) -> list[np.ndarray]:
        maps = [np.ascontiguousarray(layer[0]) for layer in backbone(patch[None])]
        return [_levelled(_centred(layer)) for layer in maps] if levelled else maps

    layers = zip(backbone.strides, kept, backbone.centres, energy, strict=True)
    blocks = (
        Block(stride, count, centre / stride, level, levelled, not levelled) for stride, count, centre, level in layers
    )
    return Features(tuple(blocks), extract)


def _centred(maps: np.ndarray) -> np.ndarray:
    sums = np.einsum("cyx->c", maps)  # several times faster than `mean`, at these sizes
    return maps - (sums / np.float32(maps[0].size))[:, None, None]


def _levelled(maps: np.ndarray) -> np.ndarray:
    strength = (maps * maps).mean(0)
    return maps / np.sqrt(strength + (LEVELLING_FLOOR * float(strength.mean()) + 1e-6))
