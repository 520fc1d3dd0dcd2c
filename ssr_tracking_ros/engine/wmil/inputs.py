"""A search region to the network's two inputs: fine features that place the target, and deep ones that know it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.fft

from ..features.cnn import Backbone
from ..features.colour import colour_names
from ..filters.factorisation import principal_components
from ..kernels.gradients import hog
from .grid import Grid

PATCH_SIDE, FINE_CELL, DEEP_CELL = 192, 4, 16
_KEPT_CHANNELS = (16, 32)


@dataclass(frozen=True)
class Input:
    """One level's features for a batch of patches."""

    values: np.ndarray
    """(batch, rows, columns, channels), windowed."""
    spectrum: np.ndarray
    """Their real FFT over rows and columns."""

    @classmethod
    def of(cls, values: np.ndarray) -> Input:
        return cls(values, scipy.fft.rfft2(values, axes=(1, 2)))

    @classmethod
    def joined(cls, inputs: Sequence[Input]) -> Input:
        return cls(np.concatenate([one.values for one in inputs]), np.concatenate([one.spectrum for one in inputs]))


class Encoder:
    """Keeps the principal components of the features of the patch that it was made with."""

    def __init__(self, backbone: Backbone, patch: np.ndarray) -> None:
        self._backbone = backbone
        self.grids = Grid(PATCH_SIDE // FINE_CELL, 0.5), Grid(PATCH_SIDE // DEEP_CELL, backbone.centres[0] / DEEP_CELL)
        self._windows = [grid.window() for grid in self.grids]
        self._projections = [
            principal_components(maps * np.sqrt(window), count).T
            for maps, window, count in zip(self._maps(patch), self._windows, _KEPT_CHANNELS)
        ]

    def __call__(self, patch: np.ndarray) -> list[Input]:
        return [
            Input.of(_normalised(maps.transpose(1, 2, 0) @ projection)[None] * window[..., None])
            for maps, projection, window in zip(self._maps(patch), self._projections, self._windows)
        ]

    def _maps(self, patch: np.ndarray) -> list[np.ndarray]:
        fine = [_normalised(_centred(feature(patch, FINE_CELL))) for feature in (hog, colour_names)]
        return [np.concatenate(fine), _centred(self._backbone(patch[None])[0][0])]


def _centred(maps: np.ndarray) -> np.ndarray:
    return maps - maps.mean((1, 2), keepdims=True)


def _normalised(maps: np.ndarray) -> np.ndarray:
    """To a mean square of 1, unless they are all but flat."""
    return maps / np.float32(np.sqrt(np.einsum("ijk,ijk->", maps, maps) / maps.size + 1e-6))
