"""ECO's factorised convolution: learn which few mixtures of the channels to keep."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..kernels.solver import Function, Term, conjugate_gradient
from .model import preconditioner
from .spectra import Layout
from .weights import Penalty

_RIDGE = 1e-7
_PRECONDITIONING = 40.0


def principal_components(features: np.ndarray, count: int) -> np.ndarray:
    """The (count, channels) projection that keeps most of a feature map's variance."""
    vectors = np.linalg.eigh(np.cov(features.reshape(len(features), -1)))[1]
    return np.ascontiguousarray(vectors[:, ::-1][:, :count].T, np.float32)


class Factorisation:
    """The first frame's joint problem in the filter and the projections."""

    def __init__(self, raw: Sequence[np.ndarray], layout: Layout, label: np.ndarray, penalty: Penalty) -> None:
        """`raw` has each block's unprojected spectrum, (2, channels, frequencies)."""
        self._raw, self._layout, self._label, self._penalty = raw, layout, label, penalty

    def sample(self, projections: Sequence[np.ndarray]) -> np.ndarray:
        return np.hstack([(p @ x).reshape(2, -1) for p, x in zip(projections, self._raw, strict=True)])

    def improve(
        self, coefficients: np.ndarray, projections: Sequence[np.ndarray], iterations: int
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        """One Gauss-Newton step."""
        layout, sample = self._layout, self.sample(projections)
        ends = np.cumsum([coefficients.size, *(p.size for p in projections)])

        def split(vector: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
            changes = [vector[a:b].reshape(p.shape) for a, b, p in zip(ends, ends[1:], projections, strict=False)]
            return vector[: ends[0]].reshape(2, -1), changes

        def adjoint(score: np.ndarray) -> np.ndarray:
            pulls = layout.blocks(layout.correlate(coefficients, score))
            parts = [(pull @ x.transpose(0, 2, 1)).sum(0) for pull, x in zip(pulls, self._raw, strict=True)]
            return np.concatenate([layout.correlate(sample, score), *parts], axis=None)

        def normal(vector: np.ndarray) -> np.ndarray:
            trial, changes = split(vector)
            out = adjoint(layout.score(sample, trial) + layout.score(self.sample(changes), coefficients))
            out[: ends[0]] += self._penalty.term(trial).ravel()
            out[ends[0] :] += _RIDGE / 2 * vector[ends[0] :]
            return out

        right_side = adjoint(self._label)
        right_side[ends[0] :] -= _RIDGE / 2 * np.concatenate(projections, axis=None)
        energy = float((self._label**2).sum()) / sum(x.shape[1] for x in self._raw)
        rest = np.ones(ends[-1] - ends[0], np.float32)
        diagonal = preconditioner(layout, (sample * sample).sum(0), self._penalty)
        scales = np.concatenate([diagonal, diagonal, rest * _PRECONDITIONING * (energy + _RIDGE / 2)])
        start = np.concatenate([coefficients.ravel(), 0 * rest])
        solution, _ = conjugate_gradient(Function(normal, len(start)), Term(), right_side, scales, start, iterations)
        improved, changes = split(solution)
        return improved.copy(), [p + change for p, change in zip(projections, changes, strict=True)]
