"""ECO's sample memory: a bounded mixture whose closest components merge."""

from __future__ import annotations

import copy

import numpy as np

from ..kernels import mixtures
from ..kernels.vectors import mix_rows
from .spectra import Layout


class SampleMixture:
    """Weighted samples, and the data term of SSR Eq. 5 over them."""

    def __init__(self, layout: Layout, capacity: int = 30) -> None:
        self._layout = layout
        self.samples = np.zeros((capacity + 1, 2, layout.size), np.float32)  # one slot is always free
        self.weights = np.zeros(capacity + 1)
        self._gram = np.zeros((capacity + 1, capacity + 1))

    def copy(self) -> SampleMixture:
        return copy.deepcopy(self, {id(self._layout): self._layout})

    def add(self, sample: np.ndarray, rate: float) -> None:
        """Give `sample` the weight `rate`, and scale the others to make room."""
        mixtures.insert(self.samples, self.weights, self._gram, sample, rate)

    def normal(self, coefficients: np.ndarray) -> np.ndarray:
        """The weighted sum over samples x of conj(x) (x . coefficients)."""
        return mixtures.normal(self.samples, self.weights, coefficients, self._layout.starts)

    def mean_sample(self) -> np.ndarray:
        return mix_rows(self.weights[None], self.samples.reshape(len(self.weights), -1)).reshape(2, -1)
