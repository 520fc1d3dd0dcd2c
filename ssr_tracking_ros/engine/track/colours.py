"""Which colours belong to the target: a cue that survives the deformation and blur that defeat a filter."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import cv2
import numpy as np

from ..compiled import dot, kernel
from ..frame import ImageView
from ..geometry import Box

_LEVELS, _GREY_LEVELS = 16, 32
_SIDE = 40
"""Of the patch that covers twice the box."""
_RATE = 0.015
_BLOB_ODDS = 0.4


@functools.cache
def _masks() -> np.ndarray:
    """Pixel weights for the target, most at its centre, and for its surroundings."""
    offset = np.abs(np.arange(_SIDE) + 0.5 - _SIDE / 2) / (_SIDE / 4)
    inside = np.maximum(1 - (offset[:, None] ** 2 + offset**2) / 1.2, 0) * (np.maximum(offset[:, None], offset) < 1)
    around = np.maximum(offset[:, None], offset) > 1.1
    return np.stack([inside / inside.sum(), around / around.sum()]).reshape(2, -1).astype(np.float32)


@kernel
def _bins(patch: np.ndarray) -> np.ndarray:
    planes = patch.reshape(len(patch), -1)
    levels = _LEVELS if len(patch) == 3 else _GREY_LEVELS
    out = np.zeros(planes.shape[1], np.uint32)
    for plane in planes:
        for i in range(len(out)):
            out[i] = out[i] * levels + np.int32(plane[i] * np.float32(levels / 256))
    return out


@kernel
def _count(bins: np.ndarray, masks: np.ndarray, size: int) -> np.ndarray:
    out = np.zeros((2, size), np.float32)
    for i in range(len(bins)):
        out[0, bins[i]] += masks[0, i]
        out[1, bins[i]] += masks[1, i]
    return out


@kernel
def _blob(odds: np.ndarray) -> tuple[np.ndarray, float]:
    """The rectangle near the middle that best encloses high odds, and its contrast with the rest.

    Its edges are left, top, right and bottom, in sides of the box.
    """
    side = len(odds)
    low, high = np.full(2, side // 4), np.full(2, 3 * side // 4)
    for turn in range(4):
        axis = turn % 2
        totals = np.zeros(side + 1)
        for i in range(side):
            strip = odds[low[1] : high[1], i].mean() if axis == 0 else odds[i, low[0] : high[0]].mean()
            totals[i + 1] = totals[i] + strip - _BLOB_ODDS
        best = -1e9
        for start in range(side // 2 + 3):
            for end in range(max(start + side // 5, side // 2 - 2), side + 1):
                if totals[end] - totals[start] > best:
                    best, low[axis], high[axis] = totals[end] - totals[start], start, end
    inside = odds[low[1] : high[1], low[0] : high[0]]
    contrast = inside.mean() - (odds.sum() - inside.sum()) / max(odds.size - inside.size, 1)
    return np.concatenate((low, high)) * 2 / side, contrast


@kernel
def _blend(held: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The updated histograms, and for each bin the chance that a pixel in it is the target's."""
    blended = held + np.float32(_RATE) * (seen - held) + np.float32(1e-12)  # never denormal, which is slow
    return blended, blended[0] / (blended[0] + blended[1] + np.float32(1e-4))


@kernel
def _bhattacharyya(a: np.ndarray, b: np.ndarray) -> float:
    total = np.float32(0)
    for i in range(len(a)):
        total += np.sqrt(a[i] * b[i])
    return float(total)


def histograms(frame: ImageView, box: Box) -> np.ndarray:
    """(2, bins): the colours in the box, and those around it."""
    patch = frame.patch(box.scaled(2), (_SIDE, _SIDE))
    return _count(_bins(patch), _masks(), _LEVELS**3 if frame.colour else _GREY_LEVELS)


class ColourModel:
    """Its arrays are replaced, never written to, so a shallow copy is independent."""

    def __init__(self, frame: ImageView, box: Box) -> None:
        self._histograms = histograms(frame, box)
        self.learn(self._histograms)

    def learn(self, seen: np.ndarray) -> None:
        self._histograms, self._odds = _blend(self._histograms, seen)

    def likeness(self, seen: np.ndarray) -> float:
        """The Bhattacharyya coefficient of the colours in a box and the target's."""
        return _bhattacharyya(self._histograms[0], seen[0])

    def contrast(self, seen: np.ndarray) -> float:
        """How much more of a box than of its surroundings has the target's colours."""
        return dot(seen[0], self._odds) - dot(seen[1], self._odds)

    def share_map(self, frame: ImageView, region: Box, size: Sequence[float], shape: tuple[int, ...]) -> np.ndarray:
        """For each point of a grid over `region`, how much of a box there has the target's colours."""
        rows, columns = shape
        window = int(0.4 * size[0] * columns / region.width) * 2 + 1, int(0.4 * size[1] * rows / region.height) * 2 + 1
        return cv2.blur(self._odds_map(frame, region, (rows, columns)), window)

    def blob(self, frame: ImageView, box: Box) -> tuple[np.ndarray, float]:
        """The edges and the contrast of the patch of the target's colours at the box; see `_blob`."""
        return _blob(self._odds_map(frame, box.scaled(2), (_SIDE, _SIDE)))

    def _odds_map(self, frame: ImageView, region: Box, shape: tuple[int, int]) -> np.ndarray:
        return self._odds.take(_bins(frame.patch(region, shape))).reshape(shape)
