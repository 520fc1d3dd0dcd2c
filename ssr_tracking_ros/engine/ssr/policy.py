"""The MDP's policy: three linear SVMs, one for each weight map (SSR Eqs. 9 to 11)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..result import MdpState

_SPREADS = np.array([0.3, 1.5, 1.5])
"""The SVMs see the features divided by these. APCE's is wide, since synthetic frames exaggerate its changes."""
_SLACK_COST = 1.0
"""Alpha in Eq. 11."""


class Policy:
    """Fitted to weighted samples of phi, which hold every state at least once."""

    feature_names = ("log peak over its recent level", "log APCE over its recent level", "evidence (log odds)")

    def __init__(self, samples: np.ndarray, labels: np.ndarray, weights: np.ndarray, played: int) -> None:
        from sklearn.svm import LinearSVC

        self.samples, self.labels = samples, labels
        self.played = played
        """The first so many samples come from the synthetic video; the rest are the prior."""
        svms = LinearSVC(C=_SLACK_COST, dual=False, intercept_scaling=10, random_state=0)
        svms.fit(samples / _SPREADS, labels, weights)
        self._normals, self._biases, self._states = (svms.coef_ / _SPREADS).T, svms.intercept_, svms.classes_

    def classify(self, features: np.ndarray) -> np.ndarray:
        """The `MdpState` value with the highest score for each row of features (Eq. 9, as an argmax)."""
        states: np.ndarray = self._states[(features @ self._normals + self._biases).argmax(-1)]
        return states

    def choose(self, features: Sequence[float]) -> MdpState:
        return MdpState(int(self.classify(np.array(features))))
