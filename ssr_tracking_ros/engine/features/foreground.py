"""How likely a pixel is to be the target's, by its colour and texture. It follows a target that turns or deforms."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from ..frame import ImageView
from ..geometry import Box
from ..kernels.colours import back_projection, pooled_rows, rare_projection, window_means
from ..kernels.foreground import PATCH_SIDE, Glimpse
from .blocks import Block, Features

_LEVELS = {3: 8, 1: 24}
"""For each of so many channels."""
_TEXTURES = 4
_RATE = 0.05
_SPREAD = 0.275
"""Of the target's weights, in sides of the box."""
_CELL = 4
_COMMON = 16.0
"""How much a colour's share of the whole image counts against it, beside its share of the surroundings."""


def glimpse(frame: ImageView, box: Box) -> Glimpse:
    return Glimpse(frame.source, box.scaled(2), frame.angle, frame.channels, _LEVELS[frame.channels])


@functools.cache
def _masks() -> np.ndarray:
    offsets = np.abs(np.arange(PATCH_SIDE) + 0.5 - PATCH_SIDE / 2) / (PATCH_SIDE / 2)
    around = np.maximum(offsets[:, None], offsets) > 0.6
    inside = np.exp(-(offsets[:, None] ** 2 + offsets**2) / (2 * _SPREAD**2)) * ~around
    return np.stack([inside / inside.sum(), around / around.sum()]).reshape(2, -1).astype(np.float32)


class Foreground:
    """Its arrays are replaced, never written to, so a shallow copy is independent."""

    def __init__(self, first: Glimpse, channels: int) -> None:
        self.channels = channels
        self._histograms = np.zeros((2, _TEXTURES * _LEVELS[channels] ** channels), np.float32)
        self.learn(first, 1.0)

    def learn(self, seen: Glimpse, rate: float = _RATE) -> None:
        self._histograms, self.chances, by_colour = seen.blend(self._histograms, _masks(), rate)
        self.table = by_colour, _LEVELS[self.channels]
        """The chance of each colour, whatever its texture, as `colour.name_table` gives names."""

    def contrast(self, seen: Glimpse) -> float:
        """How much likelier the pixels in a box are to be the target's than those around it."""
        return seen.contrast(self.chances, _masks())

    def share_map(self, frame: ImageView, region: Box, size: Sequence[float], shape: tuple[int, ...]) -> np.ndarray:
        """For each point of a grid over `region`, how much of a box there has the target's colours."""
        rows, columns = shape
        wide, high = int(0.4 * size[0] * columns / region.width), int(0.4 * size[1] * rows / region.height)
        chances = back_projection(frame.source, region, frame.angle, self.channels, rows, columns, *self.table)
        return window_means(chances, wide, high)

    def blob_map(self, frame: ImageView, size: Sequence[float], shape: tuple[int, int]) -> np.ndarray:
        """For each point of a grid over the image, how far a box there stands out by the target's rarer colours."""
        by_colour = self._histograms.reshape(2, -1, _TEXTURES) @ np.ones(_TEXTURES, np.float32)
        chances = rare_projection(
            frame.source, frame.bounds, self.channels, *shape, by_colour, _LEVELS[self.channels], _COMMON
        )
        wide, high = size[0] * shape[1] / frame.bounds.width, size[1] * shape[0] / frame.bounds.height
        inner, outer = (window_means(chances, int(reach * wide), int(reach * high)) for reach in (0.35, 1.0))
        contrast: np.ndarray = inner - outer
        return contrast


def foreground_features(frame: ImageView, box: Box, energy: float) -> Features:
    """One channel: the chance of each cell's colours, as this first frame has them."""
    table = Foreground(glimpse(frame, box), frame.channels).table
    block = Block(_CELL, energy=energy, centred=True)
    return Features((block,), lambda patch: [pooled_rows(patch, *table, _CELL)], (lambda channels: table,))
