"""Fitting the outline: one small network, shared by a box's four edges, for how far out the true edge is."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from rounds import FOLDS, Run, fold_of, weights_of

from ssr_tracking_ros.engine.geometry import overlap
from ssr_tracking_ros.engine.kernels.foreground import perceptron

UNITS, STEPS, BATCH = 16, 2000, 128
RATE, DECAY = 6e-3, 1.0
"""With more units, more steps or less decay, it learns the sequences and does worse on those left out."""
SPREAD, OUTPUT = 0.5, 0.2
"""Of each cue once it is standardised, and of the offsets."""


class EdgeTable:
    """The followed frames of many runs. A long run weighs little more than a short one."""

    def __init__(self, runs: Sequence[Run]) -> None:
        weights = weights_of(runs) / [len(one.edges) + 20 for _, one in runs]
        rows = [(*row, fold_of(name), weight) for (name, one), weight in zip(runs, weights) for row in one.edges]
        self.cues, self.offsets, self.folds, self.weights = map(np.array, zip(*rows))

    def fit(self, rows: np.ndarray) -> np.ndarray:
        """The layers of `perceptron`, from those rows."""
        torch.manual_seed(0)
        torch.set_num_threads(1)
        mean, scale = self.cues[rows].mean((0, 1)), SPREAD / (self.cues[rows].std((0, 1)) + 0.01)
        cues, offsets = torch.tensor((self.cues - mean) * scale), torch.tensor(self.offsets)
        hidden, output = torch.nn.Linear(len(mean), UNITS), torch.nn.Linear(UNITS, 1, bias=False)
        optimiser = torch.optim.AdamW([*hidden.parameters(), *output.parameters()], RATE, weight_decay=DECAY)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, STEPS)
        chances = self.weights * rows / (self.weights @ rows)
        for batch in np.random.default_rng(0).choice(len(rows), (STEPS, BATCH), p=chances):
            misses = OUTPUT * output(hidden(cues[batch]).relu())[..., 0] - offsets[batch]
            optimiser.zero_grad()
            ((misses**2 + 0.02**2).sqrt() + 0.3).log().mean().backward()  # like the overlap, it levels off
            optimiser.step()
            schedule.step()
        weights, bias, out = (part.detach().numpy() for part in (hidden.weight, hidden.bias, output.weight))
        layers = np.column_stack([weights * scale, bias - weights @ (mean * scale), OUTPUT * out[0]]).astype(float)
        return layers[np.abs(layers[:, -1]) > 1e-3].round(4)

    def held_out(self) -> tuple[float, float]:
        """The mean overlap of the filter's box, and as outlined by a model that saw nothing of its sequence."""
        found = np.zeros_like(self.offsets)
        for fold in range(FOLDS):
            own, layers = self.folds == fold, self.fit(self.folds != fold).astype(np.float32)
            found[own] = np.reshape(perceptron(np.concatenate(self.cues[own]), layers), (-1, 4))
        plain, outlined = (overlap(_boxes(offsets), _boxes(self.offsets)) for offsets in (0 * found, found))
        return np.average(plain, weights=self.weights), np.average(outlined, weights=self.weights)


def _boxes(offsets: np.ndarray) -> np.ndarray:
    return np.hstack([-offsets[:, :2], np.maximum(1 + offsets[:, :2] + offsets[:, 2:], 0.01)])
