"""The edges in a box, compared directly: a cue that the filter's background and window cannot sway."""

from __future__ import annotations

import numpy as np

from ..features.hog import hog
from ..frame import Frame
from ..geometry import Box

_SIDE, _CELL, _ORIENTED = 32, 4, 27
_FAMILIAR = 0.75
_REFINEMENT = 0.1


def shape_of(frame: Frame, box: Box) -> np.ndarray:
    """A unit vector; the product of two is their correlation."""
    edges = hog(frame.patch(box.scaled(1.1), (_SIDE, _SIDE)), _CELL)[:_ORIENTED].ravel()
    return unit(edges - edges.mean())


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / (float(vector @ vector) ** 0.5 + 1e-3)


class Gallery:
    """A bounded set of shapes. A familiar shape refines its match; a new one replaces the longest unmatched."""

    def __init__(self, capacity: int) -> None:
        self._shapes = np.zeros((capacity, _ORIENTED * (_SIDE // _CELL) ** 2), np.float32)
        self._matched = np.zeros(capacity)

    def likeness(self, shape: np.ndarray) -> float:
        return float((self._shapes @ shape).max())

    def add(self, shape: np.ndarray) -> None:
        scores = self._shapes @ shape
        slot = scores.argmax()
        if scores[slot] > _FAMILIAR:
            shape = unit(self._shapes[slot] + _REFINEMENT * (shape - self._shapes[slot]))
        else:
            slot = self._matched.argmin()
        self._shapes[slot], self._matched[slot] = shape, self._matched.max() + 1
