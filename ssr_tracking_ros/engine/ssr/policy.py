"""The MDP's policy: three linear SVMs, one for each weight map (SSR Eqs. 9 to 11)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..result import MdpState

Phi = tuple[float, float, float]
"""What the policy reads: the changes of log peak and log APCE, and the evidence."""

_SPREADS = np.array([0.3, 1.5, 1.5])
"""The SVMs see the features divided by these. APCE's is wide, since synthetic frames exaggerate its changes."""
_SLACK_COST = 1.0
"""Alpha in Eq. 11."""
_BIAS_SCALE = 10.0
"""The bias is the weight of a constant feature; a large one leaves it almost unpenalised."""
_NEWTON_STEPS = 50
_STATES = sorted(MdpState)


def fit_svm(points: np.ndarray, positive: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The w that minimises |w|^2 / 2 + sum(costs * slack^2), by Newton's method on the points inside the margin.

    It is scikit-learn's `LinearSVC`, whose import alone would add a fifth to the node's memory.
    """
    signed = points * np.where(positive, 1.0, -1.0)[:, None]
    plane = np.zeros(points.shape[1])
    for _ in range(_NEWTON_STEPS):
        weighted = signed.T * (2 * costs * (signed @ plane < 1))
        step = np.linalg.solve(np.eye(len(plane)) + weighted @ signed, weighted.sum(1)) - plane
        if np.abs(step).max() < 1e-9:
            break
        trials = plane + np.outer(0.5 ** np.arange(12), step)
        plane = trials[((trials**2).sum(1) / 2 + np.maximum(1 - trials @ signed.T, 0) ** 2 @ costs).argmin()]
    return plane


class Policy:
    """Fitted to weighted samples of phi, which hold every state at least once."""

    feature_names = ("log peak over its recent level", "log APCE over its recent level", "evidence (log odds)")

    def __init__(self, samples: np.ndarray, labels: np.ndarray, weights: np.ndarray, played: int) -> None:
        self.samples, self.labels = samples, labels
        self.played = played
        """The first so many samples come from the synthetic video; the rest are the prior."""
        points = np.column_stack([samples / _SPREADS, np.full(len(samples), _BIAS_SCALE)])
        planes = np.array([fit_svm(points, labels == state, _SLACK_COST * weights) for state in _STATES])
        self._normals, self._biases = (planes[:, :-1] / _SPREADS).T, planes[:, -1] * _BIAS_SCALE
        self._planes = list(zip(*self._normals.tolist(), self._biases.tolist()))

    def classify(self, features: np.ndarray) -> np.ndarray:
        """The `MdpState` value with the highest score for each row of features (Eq. 9, as an argmax)."""
        states: np.ndarray = np.array(_STATES)[(features @ self._normals + self._biases).argmax(-1)]
        return states

    def choose(self, features: Sequence[float]) -> MdpState:
        """As `classify`, for one row."""
        peak, sharpness, evidence = map(float, features)
        scores = [a * peak + b * sharpness + c * evidence + bias for a, b, c, bias in self._planes]
        return _STATES[scores.index(max(scores))]
