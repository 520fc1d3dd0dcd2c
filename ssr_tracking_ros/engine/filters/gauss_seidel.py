"""SRDCF's solver: Gauss-Seidel sweeps over the real form of the normal equations, channel by channel."""

from __future__ import annotations

from ..kernels.equations import gauss_seidel
from .gram import RunningGram
from .model import Model


class GaussSeidelModel(Model):
    memory: RunningGram

    def solve(self, iterations: int) -> None:
        data, right_side = self.memory.equations(self.label)
        self.coefficients = gauss_seidel(data, self.penalty.term, right_side, self.coefficients, iterations)
