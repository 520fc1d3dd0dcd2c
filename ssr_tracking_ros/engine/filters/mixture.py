"""ECO's sample memory: a bounded mixture whose closest components merge."""

from __future__ import annotations

import copy

import numpy as np

from ..kernels import mixtures
from ..kernels.solver import Term
from .spectra import Layout


class SampleMixture:
    """Weighted samples, and the data term of SSR Eq. 5 over them.

    Every frame reads them all, at the speed of memory, so each is held as 16-bit multiples of a unit of its own.
    Copies share them.
    """

    def __init__(self, layout: Layout, capacity: int = 30) -> None:
        self._layout = layout
        self.samples = [np.zeros((2, layout.size), np.int16)] * (capacity + 1)  # one slot is always free
        self.units, self.weights = np.zeros(capacity + 1), np.zeros(capacity + 1)
        self._gram = np.zeros((capacity + 1, capacity + 1))

    def copy(self) -> SampleMixture:
        twin = copy.copy(self)
        twin.samples, twin.units = self.samples.copy(), self.units.copy()
        twin.weights, twin._gram = self.weights.copy(), self._gram.copy()
        return twin

    def add(self, sample: np.ndarray, rate: float) -> None:
        """Give `sample` the weight `rate`, and scale the others to make room."""
        mixtures.insert(self.samples, self.units, self.weights, self._gram, sample, rate)

    def equations(self, label: np.ndarray) -> tuple[Term, None]:
        """The term has its own right side, which saves a pass over the samples."""
        return mixtures.SampleTerm(self.samples, self.units, self.weights, self._layout.starts, label), None
