"""A filter's coefficients, with the memory and the solver that keep them up to date."""

from __future__ import annotations

import copy
from typing import Protocol, TypeVar

import numpy as np

from .conjugate_gradient import Momentum, conjugate_gradient
from .spectra import Layout
from .weights import Penalty

M = TypeVar("M", bound="Model")

OWN_ENERGY = 0.75
PENALTY_SHARE = 0.25
FORGETTING = 50


class Memory(Protocol):
    def add(self, sample: np.ndarray, rate: float) -> None: ...
    def normal(self, coefficients: np.ndarray) -> np.ndarray: ...
    def mean_sample(self) -> np.ndarray: ...
    def copy(self) -> Memory: ...


class Model:
    """Minimises SSR Eq. 5 by warm-started conjugate gradient, as C-COT and ECO do.

    `coefficients` is replaced, never written to, so a reference to it is a frozen filter.
    """

    def __init__(self, layout: Layout, label: np.ndarray, penalty: Penalty, memory: Memory, first: np.ndarray) -> None:
        self.layout, self.label, self.penalty, self.memory = layout, label, penalty, memory
        self.coefficients = layout.zeros()
        memory.add(first, 1.0)
        self._newest, self._rate = first, 0.0
        self._energy = (first * first).sum(0)
        self.momentum: Momentum | None = None

    def copy(self: M) -> M:
        twin = copy.copy(self)
        twin.memory = self.memory.copy()
        return twin

    def add(self, sample: np.ndarray, rate: float) -> None:
        self.memory.add(sample, rate)
        self._newest, self._rate = sample, rate

    def solve(self, iterations: int) -> None:
        self._energy = self._energy + self._rate * ((self._newest * self._newest).sum(0) - self._energy)
        self.coefficients, self.momentum = conjugate_gradient(
            lambda trial: self.memory.normal(trial) + self.penalty(trial),
            self.layout.correlate(self.memory.mean_sample(), self.label),
            preconditioner(self.layout, self._energy, self.penalty),
            self.coefficients,
            iterations,
            self.momentum,
            (1 - self._rate) ** FORGETTING,
        )


def preconditioner(layout: Layout, energy: np.ndarray, penalty: Penalty) -> np.ndarray:
    """A smoothed diagonal of the normal equations, from each coefficient's mean `energy` in the samples."""
    blocks = [OWN_ENERGY * block + (1 - OWN_ENERGY) * block.mean(0) for block in layout.blocks(energy)]
    return (1 - PENALTY_SHARE) * np.concatenate(blocks, axis=None) + PENALTY_SHARE * penalty.diagonal
