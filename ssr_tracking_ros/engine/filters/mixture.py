"""ECO's sample memory: a bounded mixture whose closest components merge."""

from __future__ import annotations

import copy

import numpy as np

from ..compiled import dot, kernel, mix_rows
from .spectra import Layout, add_correlation, add_score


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
        _insert(self.samples, self.weights, self._gram, sample, rate)

    def normal(self, coefficients: np.ndarray) -> np.ndarray:
        """The weighted sum over samples x of conj(x) (x . coefficients)."""
        layout = self._layout
        return _normal(self.samples, self.weights, coefficients, layout.starts, layout.frequencies.shape[1])

    def mean_sample(self) -> np.ndarray:
        return mix_rows(self.weights[None], self.samples.reshape(len(self.weights), -1)).reshape(2, -1)


@kernel
def _insert(samples: np.ndarray, weights: np.ndarray, gram: np.ndarray, sample: np.ndarray, rate: float) -> None:
    slots, new = len(weights), np.argmin(weights)
    slot, values = samples[new].ravel(), sample.ravel()
    for i in range(len(slot)):
        slot[i] = values[i]
    weights *= 1 - rate
    weights[new] = rate
    for j in range(slots):
        if weights[j] > 0:
            gram[new, j] = gram[j, new] = dot(samples[j], sample)
    lightest = np.argmin(weights)
    if weights[lightest] <= rate * (1 - rate) ** (2 * (slots - 1)):  # a free slot, or one nearly forgotten
        weights[lightest] = 0
    else:
        kept, freed, nearest = 0, 1, 1e30
        for i in range(slots):
            for j in range(i + 1, slots):
                if gram[i, i] + gram[j, j] - 2 * gram[i, j] < nearest:
                    kept, freed, nearest = i, j, gram[i, i] + gram[j, j] - 2 * gram[i, j]
        share = weights[freed] / (weights[kept] + weights[freed])
        merged, other = samples[kept].ravel(), samples[freed].ravel()
        for i in range(len(merged)):
            merged[i] += np.float32(share) * (other[i] - merged[i])
        gram[kept] += share * (gram[freed] - gram[kept])
        gram[:, kept] += share * (gram[:, freed] - gram[:, kept])
        weights[kept] += weights[freed]
        weights[freed] = 0
    weights /= weights.sum()


@kernel
def _normal(
    samples: np.ndarray, weights: np.ndarray, coefficients: np.ndarray, starts: np.ndarray, length: int
) -> np.ndarray:
    out, score = np.zeros_like(coefficients), np.empty((2, length), np.float32)
    for j in range(len(weights)):
        if weights[j] > 0:
            score[:] = 0
            add_score(samples[j], coefficients, starts, score)
            add_correlation(samples[j], score, np.float32(weights[j]), starts, out)
    return out
