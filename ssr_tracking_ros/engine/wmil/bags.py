"""Gaussian weak classifiers, and the likelihood of the positive and negative bags (Eqs. 7 to 14).

Instance features are (frames, instances, K) arrays, one of positives and one of negatives.
"""

from __future__ import annotations

import numpy as np

_GAMMA = 0.8
_LEAST_DEVIATION = 0.2
"""On the scale of a response, whose peak is 1. Narrower Gaussians give gradients that swamp the regression's."""


class BagClassifier:
    def __init__(self, positives: np.ndarray, negatives: np.ndarray) -> None:
        self.means = np.array([bag.mean((0, 1)) for bag in (positives, negatives)])
        self.deviations = np.array([bag.std((0, 1)) for bag in (positives, negatives)])
        """Like `means`, (2, K): the positives', then the negatives'."""

    def learn(self, positives: np.ndarray, negatives: np.ndarray) -> None:
        """Eqs. 12 and 13, for both classes."""
        for mean, deviation, bag in zip(self.means, self.deviations, (positives, negatives)):
            mean += (1 - _GAMMA) * (bag.mean((0, 1)) - mean)
            deviation += (1 - _GAMMA) * (np.sqrt(np.mean((bag - mean) ** 2, (0, 1))) - deviation)

    def log_odds(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """H of Eqs. 10 and 11 for (..., K) features, and its gradient in them. Eq. 8 is the sigmoid of H."""
        deviations = np.maximum(self.deviations, _LEAST_DEVIATION)
        positive, negative = ((features - mean) / deviation for mean, deviation in zip(self.means, deviations))
        weak = (negative**2 - positive**2) / 2 + np.log(deviations[1] / deviations[0])
        return weak.sum(-1), negative / deviations[1] - positive / deviations[0]

    def likelihood(
        self, positives: np.ndarray, negatives: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """L(H) of Eq. 14 for each frame, and its gradients in `positives` and in `negatives`."""
        positive, positive_gradient = self._bag(positives, weights, 1)  # Eq. 7
        negative, negative_gradient = self._bag(negatives, np.array(1 / negatives.shape[1]), -1)  # Eq. 9
        return positive + negative, positive_gradient, negative_gradient

    def _bag(self, features: np.ndarray, weights: np.ndarray, sign: int) -> tuple[np.ndarray, np.ndarray]:
        """The logarithm of the weighted mean probability that a bag's instances are of its class, and its gradient."""
        odds, slopes = self.log_odds(features)
        right = -np.logaddexp(0, -sign * odds)
        terms = np.log(weights) + right
        total = np.logaddexp.reduce(terms, axis=1)
        return total, (-sign * np.exp(terms - total[:, None]) * np.expm1(right))[..., None] * slopes
