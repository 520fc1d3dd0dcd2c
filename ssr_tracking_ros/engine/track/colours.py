"""Which colours belong to the target: a cue that survives the deformation and blur that defeat a filter."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from ..frame import ImageView
from ..geometry import Box
from ..kernels.colours import Binned, blend_histograms, compare_histograms, window_means

_LEVELS, _GREY_LEVELS = 16, 32
_SIDE = 40
"""Of the patch that covers twice the box."""
_RATE = 0.015


@functools.cache
def _masks() -> np.ndarray:
    """Pixel weights for the target, most at its centre, and for its surroundings."""
    offset = np.abs(np.arange(_SIDE) + 0.5 - _SIDE / 2) / (_SIDE / 4)
    inside = np.maximum(1 - (offset[:, None] ** 2 + offset**2) / 1.2, 0) * (np.maximum(offset[:, None], offset) < 1)
    around = np.maximum(offset[:, None], offset) > 1.1
    return np.stack([inside / inside.sum(), around / around.sum()]).reshape(2, -1).astype(np.float32)


def histograms(frame: ImageView, box: Box) -> np.ndarray:
    """(2, bins): the colours in the box, and those around it."""
    return _binned(frame, box.scaled(2), _SIDE, _SIDE).histograms(_masks())


def _binned(frame: ImageView, region: Box, rows: int, columns: int) -> Binned:
    levels = _LEVELS if frame.colour else _GREY_LEVELS
    return Binned(frame.source, region, frame.angle, frame.channels, rows, columns, levels)


class ColourModel:
    """Its arrays are replaced, never written to, so a shallow copy is independent."""

    def __init__(self, first: np.ndarray) -> None:
        self._histograms = first
        self.learn(first)

    def learn(self, seen: np.ndarray) -> None:
        self._histograms, self._odds = blend_histograms(self._histograms, seen, _RATE)

    def measure(self, seen: np.ndarray) -> tuple[float, float]:
        """How like the target's colours a box's are, and how much more so than its surroundings'."""
        return compare_histograms(self._histograms, self._odds, seen)

    def share_map(self, frame: ImageView, region: Box, size: Sequence[float], shape: tuple[int, ...]) -> np.ndarray:
        """For each point of a grid over `region`, how much of a box there has the target's colours."""
        rows, columns = shape
        wide, high = int(0.4 * size[0] * columns / region.width), int(0.4 * size[1] * rows / region.height)
        return window_means(self._odds_map(frame, region, (rows, columns)), wide, high)

    def _odds_map(self, frame: ImageView, region: Box, shape: tuple[int, int]) -> np.ndarray:
        return _binned(frame, region, *shape).back_projection(self._odds)
