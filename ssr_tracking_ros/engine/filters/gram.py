"""A sample memory without samples: the running average of their products, at each frequency.

For exponentially decaying weights this is the exact data term of SSR Eq. 5 over every frame so far.
Its size grows with the square of the number of channels, and not with the number of frames.
"""

from __future__ import annotations

import copy

import numpy as np

from ..compiled import kernel
from .spectra import Layout, conjugate_multiply_add, multiply_add


class RunningGram:
    def __init__(self, layout: Layout) -> None:
        self._starts = layout.starts
        lengths = np.diff(layout.starts)
        shared = np.triu(np.minimum.outer(lengths, lengths))
        self.pairs = np.cumsum(np.append(0, shared))
        """conj(x[c]) x[d], for c <= d, starts at `pairs[c * channels + d]` and ends where the next starts."""
        self.products = np.zeros((2, self.pairs[-1]), np.float32)
        self._mean = layout.zeros()

    def copy(self) -> RunningGram:
        twin = copy.copy(self)
        twin.products = self.products.copy()
        return twin

    def add(self, sample: np.ndarray, rate: float) -> None:
        _blend(self.products, self.pairs, self._starts, sample, np.float32(rate))
        self._mean = self._mean + rate * (sample - self._mean)

    def normal(self, coefficients: np.ndarray) -> np.ndarray:
        return _normal(self.products, self.pairs, self._starts, coefficients)

    def mean_sample(self) -> np.ndarray:
        return self._mean


@kernel
def _blend(products: np.ndarray, pairs: np.ndarray, starts: np.ndarray, sample: np.ndarray, rate: np.float32) -> None:
    channels = len(starts) - 1
    for c in range(channels):
        ar, ai = sample[0, starts[c] :], sample[1, starts[c] :]
        for d in range(c, channels):
            a, b = pairs[c * channels + d], pairs[c * channels + d + 1]
            br, bi, real, imaginary = sample[0, starts[d] :], sample[1, starts[d] :], products[0, a:b], products[1, a:b]
            for i in range(len(real)):
                p, q, r, s = ar[i], ai[i], br[i], bi[i]
                real[i] += rate * (p * r + q * s - real[i])
                imaginary[i] += rate * (p * s - q * r - imaginary[i])


@kernel
def add_row(
    products: np.ndarray, pairs: np.ndarray, starts: np.ndarray, vector: np.ndarray, c: int, out: np.ndarray
) -> None:
    """Add channel c of (the Gram matrix times `vector`) to the start of `out`."""
    channels = len(starts) - 1
    for d in range(channels):
        pair = min(c, d) * channels + max(c, d)
        real, imaginary = products[0, pairs[pair] : pairs[pair + 1]], products[1, pairs[pair] :]
        if d >= c:
            multiply_add(real, imaginary, vector[0, starts[d] :], vector[1, starts[d] :], out[0], out[1])
        else:
            conjugate_multiply_add(real, imaginary, vector[0, starts[d] :], vector[1, starts[d] :], out[0], out[1])


@kernel
def _normal(products: np.ndarray, pairs: np.ndarray, starts: np.ndarray, vector: np.ndarray) -> np.ndarray:
    out = np.empty_like(vector)
    for c in range(len(starts) - 1):
        row = np.zeros((2, starts[c + 1] - starts[c]), np.float32)
        add_row(products, pairs, starts, vector, c, row)
        out[:, starts[c] : starts[c + 1]] = row
    return out
