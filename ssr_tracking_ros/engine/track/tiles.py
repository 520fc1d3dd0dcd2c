"""The frame cut into search regions at several scales, and the order in which to visit them."""

from __future__ import annotations

import copy
import math

import cv2
import numpy as np

from ..features.foreground import Foreground
from ..frame import ImageView
from ..geometry import Box
from .tuning import SEARCH


class Tiles:
    """Those longest unvisited come first, sooner when near the prediction or of the target's colours."""

    def __init__(self, frame: ImageView, size: tuple[float, float], region: tuple[float, float]) -> None:
        self._size, self._region, spans = np.array(size), np.array(region), np.array(frame.bounds.size)
        tiles = []
        for scale, weight in SEARCH.scales:
            counts = np.maximum(1, np.ceil((spans - 0.5 * scale * self._size) / (SEARCH.stride * scale * self._region)))
            x, y = np.meshgrid(*((np.arange(n) + 0.5) * span / n for n, span in zip(counts, spans, strict=True)))
            tiles.append(np.stack(np.broadcast_arrays(x.ravel(), y.ravel(), scale, weight), 1))
        self._centres, self._scales, self._weights = np.split(np.concatenate(tiles), (2, 3), 1)
        self._waiting = np.zeros(len(self._centres))

    def for_size(self, frame: ImageView, size: tuple[float, float]) -> Tiles:
        """These, unless the target's size has changed by a tenth."""
        factors = size / self._size
        return self if np.abs(factors - 1).max() < 0.1 else Tiles(frame, size, tuple(self._region * factors))

    def next(self, frame: ImageView, colours: Foreground | None, predicted: Box, count: int) -> tuple[list[Box], Tiles]:
        """A target-sized box in the middle of each tile to visit, and the tiles after that visit."""
        away = np.hypot(*((self._centres - predicted.centre) / self._region).T)
        urge = (
            self._weights[:, 0]
            * (1 + SEARCH.nearness / (1 + away**2))
            * ((0.1 + self._promise(frame, colours)) ** 1.5 if colours else 1)
        )
        after = copy.copy(self)
        after._waiting = self._waiting + urge / urge.max()
        chosen = np.argsort(-after._waiting, kind="stable")[:count]
        after._waiting[chosen] = 0
        return [Box.around(self._centres[i], self._size * self._scales[i]) for i in chosen], after

    def _promise(self, frame: ImageView, colours: Foreground) -> np.ndarray:
        """For each tile, its best blob of the target's colours, as a share of the best of all."""
        step = max(self._size.min() / 4, math.sqrt(frame.bounds.area / SEARCH.colour_map_pixels))
        rows, columns = (max(1, round(side / step)) for side in frame.shape)
        blobs = colours.blob_map(frame, tuple(self._size), (rows, columns))
        wide, high = np.maximum(1, self._region * SEARCH.stride / step).astype(int)
        x, y = (self._centres / frame.bounds.size * (columns, rows)).astype(int).T
        best: np.ndarray = np.maximum(cv2.dilate(blobs, np.ones((high, wide), np.uint8))[y, x], 0)
        return best / (float(best.max()) + 1e-6)
