"""Where a feature map's cells lie around the target, and how its responses are read between them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Grid:
    """Places are (x, y) in sides of the search region, from its centre."""

    side: int
    """In cells."""
    centre: float
    """Where in a cell, from 0 to 1, its feature is centred."""

    @property
    def places(self) -> np.ndarray:
        return (np.arange(self.side) + self.centre) / self.side - 0.5

    def reader(self, places: np.ndarray) -> np.ndarray:
        """(..., cells) weights that interpolate one axis of a response at (...) places."""
        return np.sinc((places[..., None] - self.places) * self.side).astype(np.float32)

    def label(self, place: np.ndarray, width: float) -> np.ndarray:
        """The y of Eq. 1: a Gaussian of height 1 at `place`."""
        across, down = np.exp(-0.5 * ((self.places - place[:, None]) / width) ** 2)
        return np.outer(down, across).astype(np.float32)

    def window(self) -> np.ndarray:
        hann = np.cos(np.pi * self.places) ** 2
        return np.outer(hann, hann).astype(np.float32)

    def support(self, size: np.ndarray) -> np.ndarray:
        """A mask of the cells of a kernel of that (width, height), wrapped around cell (0, 0)."""
        across, down = np.abs(np.fft.fftfreq(self.side)) <= np.maximum(size[:, None] / 2, 1.01 / self.side)
        return np.outer(down, across)
