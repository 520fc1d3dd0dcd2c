"""A filter's coefficients, with the memory and the solver that keep them up to date."""

from __future__ import annotations

import copy
from typing import Protocol, TypeVar

import numpy as np

from ..kernels.solver import Term, blend_energy, conjugate_gradient, smoothed
from .spectra import Layout
from .weights import Penalty

M = TypeVar("M", bound="Model")

OWN_ENERGY = 0.75
PENALTY_SHARE = 0.25
FORGETTING = 50


class Memory(Protocol):
    def add(self, sample: np.ndarray, rate: float) -> None: ...
    def copy(self) -> Memory: ...
    def equations(self, label: np.ndarray) -> tuple[Term, np.ndarray | None]:
        """The data term of the normal equations, and their right side unless the term has it."""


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
        self.momentum: tuple[np.ndarray, float] | None = None

    def copy(self: M) -> M:
        twin = copy.copy(self)
        twin.memory = self.memory.copy()
        return twin

    def add(self, sample: np.ndarray, rate: float) -> None:
        self.memory.add(sample, rate)
        self._newest, self._rate = sample, rate

    def solve(self, iterations: int) -> None:
        self._energy = blend_energy(self._energy, self._newest, self._rate)
        data, right_side = self.memory.equations(self.label)
        self.coefficients, self.momentum = conjugate_gradient(
            data,
            self.penalty.term,
            right_side,
            preconditioner(self.layout, self._energy, self.penalty),
            self.coefficients,
            iterations,
            self.momentum,
            (1 - self._rate) ** FORGETTING,
        )


def preconditioner(layout: Layout, energy: np.ndarray, penalty: Penalty) -> np.ndarray:
    """A smoothed diagonal of the normal equations, from each coefficient's mean `energy` in the samples."""
    own, shared = (1 - PENALTY_SHARE) * OWN_ENERGY, (1 - PENALTY_SHARE) * (1 - OWN_ENERGY)
    return smoothed(energy, layout.block_starts, own, shared, PENALTY_SHARE * penalty.diagonal)
