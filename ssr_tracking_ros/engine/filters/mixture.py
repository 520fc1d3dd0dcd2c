"""ECO's sample memory: a bounded mixture whose closest components merge."""

from __future__ import annotations

import copy

import numpy as np

from ..kernels import mixtures
from ..kernels.solver import Term
from .spectra import Layout


class SampleMixture:
    """Weighted samples, and the data term of SSR Eq. 5 over them."""

    def __init__(self, layout: Layout, capacity: int = 30) -> None:
        self._layout = layout
        self.samples = np.zeros((capacity + 1, 2, layout.size), np.float32)  # one slot is always free
        self.weights = np.zeros(capacity + 1)
        self._gram = np.zeros((capacity + 1, capacity + 1))

    def copy(self) -> SampleMixture:
        twin = copy.copy(self)
        twin.samples, twin.weights, twin._gram = self.samples.copy(), self.weights.copy(), self._gram.copy()
        return twin

    def add(self, sample: np.ndarray, rate: float) -> None:
        """Give `sample` the weight `rate`, and scale the others to make room."""
        mixtures.insert(self.samples, self.weights, self._gram, sample, rate)

    def equations(self, label: np.ndarray) -> tuple[Term, None]:
        """The term has its own right side, which saves a pass over the samples."""
        return mixtures.SampleTerm(self.samples, self.weights, self._layout.starts, label), None
