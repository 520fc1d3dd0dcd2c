"""A sample memory without samples: the running average of their products, at each frequency.

For exponentially decaying weights this is the exact data term of SSR Eq. 5 over every frame so far.
Its size grows with the square of the number of channels, and not with the number of frames.
"""

from __future__ import annotations

import copy

import numpy as np

from ..kernels.equations import GramTerm
from ..kernels.vectors import blended
from .spectra import Layout


class RunningGram:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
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
        self._term().blend(sample, rate)
        self._mean = blended(self._mean, sample, rate)

    def equations(self, label: np.ndarray) -> tuple[GramTerm, np.ndarray]:
        return self._term(), self._layout.correlate(self._mean, label)

    def _term(self) -> GramTerm:
        return GramTerm(self.products, self.pairs, self._layout.starts)
