"""SRDCF's solver: Gauss-Seidel sweeps over the real form of the normal equations, channel by channel."""

from __future__ import annotations

from ..kernels.equations import sweep
from .gram import RunningGram
from .model import Model


class GaussSeidelModel(Model):
    memory: RunningGram

    def solve(self, iterations: int) -> None:
        layout, gram, penalty = self.layout, self.memory, self.penalty
        right_side = layout.correlate(gram.mean_sample(), self.label)
        coefficients = self.coefficients.copy()
        memory = gram.products, gram.pairs, layout.starts
        for _ in range(iterations):
            end = 0
            for starts, places, offsets in penalty.planes:
                first, end = end, end + len(starts) - 1
                sweep(*memory, places, offsets, penalty.taps, penalty.diagonal, right_side, coefficients, first, end)
        self.coefficients = coefficients
