"""The edges in a box, compared directly: a cue that the filter's background and window cannot sway."""

from __future__ import annotations

import copy

import numpy as np

from ..frame import ImageView
from ..geometry import Box
from ..kernels.gradients import hog
from ..kernels.vectors import best_row, blended, deviation, standardised

_SIDE, _CELL, _ORIENTED = 32, 4, 27
_FAMILIAR = 0.75
_REFINEMENT = 0.1


def shape_of(frame: ImageView, box: Box) -> tuple[np.ndarray, float]:
    """A unit vector, so that the product of two is their correlation; and the spread of the box's grey levels."""
    patch = frame.patch(box.scaled(1.1), (_SIDE, _SIDE))
    return standardised(hog(patch, _CELL)[:_ORIENTED]), deviation(patch[len(patch) // 2])


class Gallery:
    """A bounded set of shapes. A familiar shape refines its match; a new one replaces the longest unmatched."""

    def __init__(self, capacity: int) -> None:
        self._shapes = np.zeros((capacity, _ORIENTED * (_SIDE // _CELL) ** 2), np.float32)
        self._matched = [0] * capacity
        self._count = 0

    def copy(self) -> Gallery:
        twin = copy.copy(self)
        twin._shapes, twin._matched = self._shapes.copy(), self._matched.copy()
        return twin

    def likeness(self, shape: np.ndarray) -> float:
        return best_row(self._shapes, self._count, shape)[1]

    def add(self, shape: np.ndarray) -> None:
        slot, likeness = best_row(self._shapes, self._count, shape)
        if likeness > _FAMILIAR:
            shape = standardised(blended(self._shapes[slot], shape, _REFINEMENT))
        else:
            slot = self._matched.index(min(self._matched))
            self._count = max(self._count, slot + 1)
        self._shapes[slot], self._matched[slot] = shape, max(self._matched) + 1
