"""The MDP's policy: three linear SVMs, one for each weight map (SSR Eqs. 9 to 11)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..result import MdpState

FEATURE_NAMES = ("log peak over its recent level", "log APCE over its recent level", "evidence (log odds)")
_SPREADS = np.array([0.3, 0.5, 2.0])
"""Of the features on real footage. The SVMs see them divided by these."""
_SLACK_COST = 1.0
"""Alpha in Eq. 11."""


class Policy:
    """Fitted to weighted samples of phi, which hold every state at least once."""

    def __init__(self, samples: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> None:
        from sklearn.svm import LinearSVC

        self.samples, self.labels = samples, labels
        self.feature_names = FEATURE_NAMES[: samples.shape[1]]
        spreads = _SPREADS[: samples.shape[1]]
        svms = LinearSVC(C=_SLACK_COST, dual=False, intercept_scaling=10, random_state=0)
        svms.fit(samples / spreads, labels, weights)
        self._normals, self._biases, self._states = (svms.coef_ / spreads).T, svms.intercept_, svms.classes_

    def classify(self, features: np.ndarray) -> np.ndarray:
        """The `MdpState` value with the highest score for each row of features (Eq. 9, as an argmax)."""
        states: np.ndarray = self._states[(features @ self._normals + self._biases).argmax(-1)]
        return states

    def choose(self, features: Sequence[float]) -> MdpState:
        return MdpState(self.classify(np.array(features[: len(self.feature_names)])))
