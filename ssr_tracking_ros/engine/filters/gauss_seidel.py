"""SRDCF's solver: Gauss-Seidel sweeps over the real form of the normal equations, channel by channel."""

from __future__ import annotations

import numpy as np

from ..compiled import kernel
from .gram import RunningGram, add_row
from .model import Model
from .weights import fold, unfold


class GaussSeidelModel(Model):
    memory: RunningGram

    def solve(self, iterations: int) -> None:
        layout, gram, penalty = self.layout, self.memory, self.penalty
        right_side = layout.correlate(gram.mean_sample(), self.label)
        coefficients = self.coefficients.copy()
        for _ in range(iterations):
            channel = 0
            for starts, places, offsets in penalty.planes:
                for _ in starts[1:]:
                    rest, own = _decouple(gram.products, gram.pairs, layout.starts, right_side, coefficients, channel)
                    start = layout.starts[channel]
                    _sweep(rest, own + penalty.diagonal, places, offsets, penalty.taps, coefficients, start)
                    channel += 1
        self.coefficients = coefficients


@kernel
def _decouple(
    products: np.ndarray, pairs: np.ndarray, starts: np.ndarray, right_side: np.ndarray, vector: np.ndarray, c: int
) -> tuple[np.ndarray, np.ndarray]:
    """Channel c's right side once the other channels are accounted for, and its own energy."""
    a, b = starts[c], starts[c + 1]
    row = np.zeros((2, b - a), np.float32)
    add_row(products, pairs, starts, vector, c, row)
    own = products[0, pairs[c * len(starts)] :][: b - a]
    for part in range(2):
        line, wanted, held = row[part], right_side[part, a:], vector[part, a:]
        for i in range(b - a):
            line[i] = wanted[i] - line[i] + own[i] * held[i]
    return row, own


@kernel
def _sweep(
    rest: np.ndarray,
    diagonal: np.ndarray,
    places: np.ndarray,
    offsets: np.ndarray,
    taps: np.ndarray,
    vector: np.ndarray,
    start: int,
) -> None:
    size = 2 * (np.abs(places).max() + offsets.max()) + 1
    plane, wanted, centre = np.zeros(size, np.float32), np.zeros(size, np.float32), size // 2
    unfold(vector[0, start:], vector[1, start:], places, plane)
    unfold(rest[0], rest[1], places, wanted)
    for i in range(len(places)):
        for at in (centre + places[i], centre - places[i]):
            total = wanted[np.uint64(at)]
            for t in range(len(taps)):
                total -= taps[t] * (plane[np.uint64(at + offsets[t])] + plane[np.uint64(at - offsets[t])])
            plane[np.uint64(at)] = total / diagonal[i]
    fold(plane, places, vector[0, start:], vector[1, start:])
