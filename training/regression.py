"""Fitting one monotonic, piecewise-linear curve for each cue, by maximum likelihood."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

PIECES = 4
RIDGE, BENDING = 1e-4, 4e-4
"""Penalties on a piece's rise, and on its difference from the next, against the mean loss."""
FALLING = (
    "distractor",
    "distance",
    "doubt",
    "size",
    "slowing",
    "shaken",
    "jumped",
    "elsewhere",
    "track",
    "steadier",
    "company",
)
UNSIGNED = ("texture",)
"""A cue that begins with one of the first only ever falls, and one of the second may do either. The rest rise."""


@dataclass(frozen=True)
class Choices:
    """Candidates in groups, of which at most one is the target. A group's rows are adjacent."""

    cues: np.ndarray
    groups: np.ndarray
    labels: np.ndarray
    """1 for the target, 0 for something else, and 0.5 for a box partly on it, for which either answer is right."""
    weights: np.ndarray
    offsets: np.ndarray
    """Log odds that are not fitted."""

    def __getitem__(self, rows: np.ndarray) -> Choices:
        return Choices(*(column[rows] for column in vars(self).values()))

    def loss(self, odds: np.ndarray) -> tuple[float, np.ndarray]:
        """The mean negative log likelihood of a right answer, and its gradient in the candidates' log `odds`."""
        _, firsts, group = np.unique(self.groups, return_index=True, return_inverse=True)
        chances, weights = np.exp(odds + self.offsets), self.weights[firsts] / self.weights[firsts].sum()
        total = 1 + np.bincount(group, chances)
        right = (np.bincount(group, self.labels == 1) == 0) + np.bincount(group, chances * (self.labels > 0))
        slopes = weights[group] * chances * (1 / total[group] - (self.labels > 0) / right[group])
        return float(weights @ np.log(total / right)), slopes


def direction(name: str) -> int:
    return 0 if name.startswith(UNSIGNED) else -1 if name.startswith(FALLING) else 1


def fit(
    choices: Choices,
    names: Sequence[str],
    used: Sequence[str],
    sign: Callable[[str], int] = direction,
    strength: float = 1,
) -> dict:
    """The arguments of an `evidence.Additive`. Each curve is 0 at the target's median value.

    A curve only rises or only falls, by its cue's `sign`, unless that is 0. `strength` scales the penalties.
    """
    columns = {name: choices.cues[:, names.index(name)] for name in used}
    knots = {name: _knots(name, values) for name, values in columns.items()}
    knots = {name: places for name, places in knots.items() if places[-1] - places[0] > 0.01}
    ramps = np.hstack([((columns[name][:, None] - k[:-1]) / np.diff(k)).clip(0, 1) for name, k in knots.items()])
    owners = np.array([name for name, places in knots.items() for _ in places[1:]])
    middle = ramps.mean(0)
    ramps, bends = (ramps - middle).astype(np.float32), np.diff(np.eye(len(owners)), axis=0)[owners[1:] == owners[:-1]]
    penalty = RIDGE * np.diag(~np.char.startswith(owners, "appearance")) + BENDING * bends.T @ bends
    penalty *= strength

    def objective(unknowns: np.ndarray) -> tuple[float, np.ndarray]:
        rises = unknowns[1:]
        loss, slopes = choices.loss(unknowns[0] + ramps @ rises.astype(np.float32))
        return loss + rises @ penalty @ rises / 2, np.r_[
            slopes.sum(), slopes.astype(np.float32) @ ramps + penalty @ rises
        ]

    bounds = [(0 if sign(name) > 0 else None, 0 if sign(name) < 0 else None) for name in owners]
    found = minimize(
        objective, np.zeros(len(owners) + 1), jac=True, method="L-BFGS-B", bounds=[(None, None), *bounds]
    ).x
    bias, curves = found[0] - middle @ found[1:], {}
    for name, places in knots.items():
        values = np.r_[0, np.cumsum(found[1:][owners == name])]
        typical = np.interp(np.median(columns[name][choices.labels == 1]), places, values)
        bias, curves[name] = bias + typical, [places.round(3).tolist(), (values - typical).round(2).tolist()]
    return {"bias": round(float(bias), 2), "curves": curves}


def _knots(name: str, values: np.ndarray) -> np.ndarray:
    if name.startswith("appearance"):  # a straight line, so that it can be split into its own cues
        return np.array([-25.0, 25.0])
    return np.linspace(*np.quantile(values, (0.003, 0.997)), PIECES + 1)
