"""Fourier series of feature maps of several resolutions: C-COT's continuous operator.

A patch is the unit square centred on the origin. A real function on it is stored as the real and
imaginary parts, (2, n), of one coefficient from each conjugate pair. Frequencies are ordered by
square rings, so those of a coarse map are the first of a fine one's. A sample or a filter is all its
channels end to end, as a `Layout` describes.

The constant term has no conjugate twin, so filters, labels and scores store it divided by the square
root of two. Plain dot products of stored arrays are then half the true inner products.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..kernels import spectra as kernels
from ..kernels.peaks import Rings
from ..kernels.sampling import transform

SWEEP_TAPER = 0.3
"""The window for a search that should not favour the centre."""
_CUBIC = -0.75


def frequency_count(radius: int) -> int:
    return 2 * radius * (radius + 1) + 1


@functools.cache
def frequencies(radius: int) -> np.ndarray:
    """(2, n) whole cycles per patch along x and y, up to `radius` on each."""
    x, y = np.mgrid[0 : radius + 1, -radius : radius + 1].reshape(2, -1)
    kept = np.stack([x, y])[:, (x > 0) | (y >= 0)]
    return np.ascontiguousarray(kept[:, np.argsort(np.abs(kept).max(0), kind="stable")])


@functools.cache
def rings(radius: int) -> Rings:
    return Rings(frequencies(radius))


def interpolation_spectrum(omega: np.ndarray) -> np.ndarray:
    """The Fourier transform of the cubic convolution kernel, at radians per cell."""
    w, a = np.where(omega == 0, 1.0, omega), _CUBIC
    top = 24 * (1 - np.cos(w)) + 12 * a * (1 - np.cos(2 * w)) - w * ((12 + 16 * a) * np.sin(w) + 4 * a * np.sin(2 * w))
    return np.where(omega == 0, 1.0, top / w**4)


@functools.cache
def analysis(cells: int, lead: float, taper: float) -> tuple[np.ndarray, np.ndarray, Rings]:
    """Cosine rows over sine rows of the transform along one axis, with window and interpolation folded in; the
    transpose; and the frequencies that it gives.

    At these sizes two small matrix products beat an FFT, and any number of cells is as fast as any other.
    """
    k = np.arange((cells + 1) // 2)[:, None]
    angle = 2 * np.pi * k * ((np.arange(cells) + lead) / cells - 0.5)
    edge = np.minimum(np.arange(cells) + 1, cells - np.arange(cells)) / (cells + 1)
    window = np.sin(np.pi * np.minimum(edge / taper, 0.5)) ** 2
    gain = interpolation_spectrum(2 * np.pi * k / cells) * window / cells
    basis = np.vstack([gain * np.cos(angle), gain * np.sin(angle)]).astype(np.float32)
    return basis, basis.T.copy(), rings((cells - 1) // 2)


class Layout:
    """Where each channel of some square feature maps lies in a flat spectrum."""

    def __init__(self, shapes: Sequence[tuple[int, int]], leads: Sequence[float]) -> None:
        """For each map: its number of channels and side in cells; and where in its cell a value is centred."""
        self.leads, self.cells = leads, [cells for _, cells in shapes]
        channels = [count for count, _ in shapes]
        self.radii = [(cells - 1) // 2 for _, cells in shapes]
        self.radius = max(self.radii)
        self.frequencies, self.rings = frequencies(self.radius), rings(self.radius)
        lengths = np.repeat([frequency_count(radius) for radius in self.radii], channels)
        self.starts = np.concatenate([[0], np.cumsum(lengths)])
        """Channel c is `spectrum[:, starts[c] : starts[c + 1]]`."""
        self.size = int(self.starts[-1])
        firsts = np.concatenate([[0], np.cumsum(channels)])
        self.block_starts = [self.starts[a : b + 1] for a, b in pairwise(firsts)]
        self._firsts: list[int] = self.starts[firsts[:-1]].tolist()

    def zeros(self) -> np.ndarray:
        return np.zeros((2, self.size), np.float32)

    def blocks(self, spectrum: np.ndarray) -> list[np.ndarray]:
        """A (..., channels, frequencies) view for each feature map."""
        return [
            spectrum[..., starts[0] : starts[-1]].reshape(*spectrum.shape[:-1], len(starts) - 1, -1)
            for starts in self.block_starts
        ]

    def transform(self, maps: Sequence[np.ndarray], taper: float = 1.0) -> np.ndarray:
        """The spectrum of windowed feature maps. A `taper` of 1 is a Hann window; less leaves a flat top."""
        out = np.empty((2, self.size), np.float32)
        for features, cells, lead, first in zip(maps, self.cells, self.leads, self._firsts, strict=True):
            transform(features, analysis(cells, lead, taper), first, out)
        return out

    def shifted(self, sample: np.ndarray, offset: Sequence[float]) -> np.ndarray:
        """The sample with the point at `offset`, in patch sides, moved to the origin."""
        return kernels.shifted(sample, self.starts, self.rings, offset[0], offset[1])

    def score(self, sample: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """The spectrum of the filter's response (SSR Eq. 2)."""
        return kernels.score(sample, coefficients, self.starts)

    def correlate(self, sample: np.ndarray, score: np.ndarray) -> np.ndarray:
        """The adjoint of `score` in its coefficients."""
        return kernels.correlate(sample, score, self.starts)

    def label(self, sigma: float) -> np.ndarray:
        """A Gaussian of height 1 at the origin; `sigma` is in patch sides."""
        out = np.zeros((2, self.frequencies.shape[1]), np.float32)
        out[0] = 2 * np.pi * sigma**2 * np.exp(-2 * (np.pi * sigma) ** 2 * (self.frequencies**2).sum(0))
        out[0, 0] /= np.sqrt(2)
        return out
