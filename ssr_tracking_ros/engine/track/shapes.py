"""The edges in a box, compared directly: a cue that the filter's background and window cannot sway."""

from __future__ import annotations

import copy
import math

import cv2
import numpy as np

from ..features.hog import hog
from ..frame import ImageView
from ..geometry import Box
from ..kernels.vectors import dot, row_dots, standardised

_SIDE, _CELL, _ORIENTED = 32, 4, 27
_FAMILIAR = 0.75
_REFINEMENT = 0.1


def shape_of(frame: ImageView, box: Box) -> tuple[np.ndarray, float]:
    """A unit vector, so that the product of two is their correlation; and the spread of the box's grey levels."""
    patch = frame.patch(box.scaled(1.1), (_SIDE, _SIDE))
    return standardised(hog(patch, _CELL)[:_ORIENTED].ravel()), float(cv2.meanStdDev(patch[len(patch) // 2])[1][0, 0])


def correlation(mean_shape: np.ndarray, shape: np.ndarray) -> float:
    return dot(mean_shape, shape) / (math.sqrt(dot(mean_shape, mean_shape)) + 1e-3)


class Gallery:
    """A bounded set of shapes. A familiar shape refines its match; a new one replaces the longest unmatched."""

    def __init__(self, capacity: int) -> None:
        self._shapes = np.zeros((capacity, _ORIENTED * (_SIDE // _CELL) ** 2), np.float32)
        self._matched = np.zeros(capacity)
        self._count = 0

    def copy(self) -> Gallery:
        twin = copy.copy(self)
        twin._shapes, twin._matched = self._shapes.copy(), self._matched.copy()
        return twin

    def likeness(self, shape: np.ndarray) -> float:
        return float(row_dots(self._shapes[: self._count], shape).max(initial=0))

    def add(self, shape: np.ndarray) -> None:
        scores = row_dots(self._shapes[: self._count + 1], shape)
        slot = scores.argmax()
        if scores[slot] > _FAMILIAR:
            shape = standardised(self._shapes[slot] + _REFINEMENT * (shape - self._shapes[slot]))
        else:
            slot = self._matched.argmin()
            self._count = max(self._count, int(slot) + 1)
        self._shapes[slot], self._matched[slot] = shape, self._matched.max() + 1
