"""What is measured once for each frame, whatever the number of targets: the camera's motion."""

from __future__ import annotations

import functools
import math

import numpy as np
from scipy import fft

from .frame import ImageView
from .kernels.spectra import whitened
from .kernels.vectors import windowed

_THUMBNAIL_PIXELS = 96 * 72
_SMOOTHING = 1.0
"""Width of the correlation peak, in thumbnail pixels."""
_MIN_COHERENCE = 0.15


class Scene:
    """The phases of one image's thumbnail. It keeps no reference to the image."""

    def __init__(self, pixels: np.ndarray) -> None:
        view = ImageView(pixels, (pixels.shape[0], pixels.shape[1]), False)
        self._shape, window, low_pass = _tables(view.shape)
        self._phases = whitened(fft.rfft2(windowed(view.patch(view.bounds, self._shape)[0], window)), low_pass)

    def shift_since(self, previous: Scene) -> np.ndarray | None:
        """(x, y) in sides of the image, by phase correlation; None when the two have nothing in common."""
        if previous._shape != self._shape:
            return None
        surface = fft.irfft2(self._phases * previous._phases.conj(), self._shape)
        rows, columns = self._shape
        row, column = divmod(int(surface.argmax()), columns)
        peak = float(surface[row, column])
        if peak < _MIN_COHERENCE:
            return None
        x = column + _vertex(surface[row, column - 1], peak, surface[row, (column + 1) % columns])
        y = row + _vertex(surface[row - 1, column], peak, surface[(row + 1) % rows, column])
        return np.array([(x / columns + 0.5) % 1 - 0.5, (y / rows + 0.5) % 1 - 0.5])


@functools.lru_cache(8)
def _tables(image_shape: tuple[int, int]) -> tuple[tuple[int, int], np.ndarray, np.ndarray]:
    """The thumbnail's shape, its window, and the gain of each frequency."""
    shrink = math.sqrt(_THUMBNAIL_PIXELS / math.prod(image_shape))
    rows, columns = (fft.next_fast_len(max(16, round(side * shrink)), True) for side in image_shape)
    window = np.sqrt(np.outer(np.hanning(rows), np.hanning(columns))).astype(np.float32)
    squared = fft.fftfreq(rows)[:, None] ** 2 + fft.rfftfreq(columns) ** 2
    low_pass = np.exp(-2 * (np.pi * _SMOOTHING) ** 2 * squared)
    return (rows, columns), window, np.sqrt(low_pass / fft.irfft2(low_pass, (rows, columns))[0, 0]).astype(np.float32)


def _vertex(before: float, peak: float, after: float) -> float:
    """The offset of the Gaussian through three neighbouring values."""
    a, b = (math.log(peak / max(float(value), 1e-3)) for value in (before, after))
    return (a - b) / (2 * (a + b) + 1e-9)
