"""What is in a box, compared directly: cues that the filter's background and window cannot sway."""

from __future__ import annotations

import copy
from typing import NamedTuple

import numpy as np

from ..features.foreground import glimpse
from ..frame import ImageView
from ..geometry import Box
from ..kernels.colours import palette
from ..kernels.foreground import Glimpse
from ..kernels.gradients import hog
from ..kernels.vectors import best_row, blended, deviation, standardised

_SIDE, _CELL, _ORIENTED = 32, 4, 27
_REFINEMENT = 0.1
_OFFSETS = (np.arange(_SIDE) + 0.5) / _SIDE - 0.5
_MIDDLE = np.exp(-0.5 * ((_OFFSETS[:, None] / 0.3) ** 2 + (_OFFSETS / 0.15) ** 2)).astype(np.float32)
"""The pixels' weights in a palette. The sides of a box are mostly background."""


class View(NamedTuple):
    """Shapes and palettes are unit vectors, so that the product of two is their correlation."""

    shape: np.ndarray
    palette: np.ndarray
    """The colours from top to bottom. They tell people apart far better than shapes, which change at each step."""
    texture: float
    """The spread of the grey levels."""
    glimpse: Glimpse

    @classmethod
    def of(cls, frame: ImageView, box: Box) -> View:
        patch = frame.patch(box.scaled(1.1), (_SIDE, _SIDE))
        shape, colours = standardised(hog(patch, _CELL)[:_ORIENTED]), standardised(palette(patch, _MIDDLE))
        return cls(shape, colours, deviation(patch[len(patch) // 2]), glimpse(frame, box))


class Gallery:
    """A bounded set of unit vectors. A `familiar` one refines its match; a new one replaces the longest unmatched."""

    def __init__(self, capacity: int, familiar: float) -> None:
        self._vectors: list[np.ndarray] = []
        self._familiar, self._matched = familiar, [0] * capacity

    def copy(self) -> Gallery:
        twin = copy.copy(self)
        twin._vectors, twin._matched = self._vectors.copy(), self._matched.copy()
        return twin

    def likeness(self, vector: np.ndarray) -> float:
        return best_row(self._vectors, vector)[1]

    def add(self, vector: np.ndarray) -> None:
        slot, likeness = best_row(self._vectors, vector)
        if likeness > self._familiar:
            vector = standardised(blended(self._vectors[slot], vector, _REFINEMENT))
        else:
            slot = self._matched.index(min(self._matched))
        self._vectors[slot : slot + 1], self._matched[slot] = [vector], max(self._matched) + 1
