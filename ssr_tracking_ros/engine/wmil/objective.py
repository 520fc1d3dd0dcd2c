"""What SGD minimises: the regression loss of Eq. 1, minus a weight times the bags' likelihood of Eq. 14."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .bags import BagClassifier
from .grid import Grid
from .instances import NEGATIVE, OFFSETS, POSITIVE

_LABEL_WIDTHS = (1 / 12, 1 / 4)
"""For each level, over the box's mean side. The wide one lets the deep features tolerate deformation."""


@dataclass(frozen=True)
class Bags:
    """What the superpixels say of a batch's instances."""

    scores: np.ndarray
    """(batch, offsets, offsets), from Eq. 6."""
    weights: np.ndarray
    """(batch, positives), the w_j of Eq. 7."""


@dataclass(frozen=True)
class Loss:
    value: float
    slopes: list[np.ndarray]
    """For each level, the gradient in its outputs."""
    curvatures: list[np.ndarray]
    """For each level, (batch,): the regression loss's second derivative in any value of a response."""


class Objective:
    """`size` is the target's (width, height), and `places` are its (batch, 2) centres, in sides of the search region.

    `outputs` holds each level's `Pass.outputs`. An instance's K features are these at its centre, and its score.
    """

    def __init__(self, grids: Sequence[Grid], size: np.ndarray, bag_weight: float) -> None:
        self._grids, self._size, self._bag_weight = grids, size, bag_weight
        self._classifier: BagClassifier | None = None

    def fit_classifier(self, outputs: Sequence[np.ndarray], places: np.ndarray, bags: Bags) -> None:
        instances = _instances(outputs, self._readers(places), bags)
        if self._classifier is None:
            self._classifier = BagClassifier(*instances)
        else:
            self._classifier.learn(*instances)

    def __call__(
        self, outputs: Sequence[np.ndarray], places: np.ndarray, shares: np.ndarray, bags: Bags | None
    ) -> Loss:
        """`shares` are the frames' parts in the loss. Without `bags` it is the regression loss alone."""
        value, slopes, curvatures = 0.0, [], []
        for output, grid, width in zip(outputs, self._grids, _LABEL_WIDTHS):
            labels = np.array([grid.label(place, width * np.sqrt(self._size.prod())) for place in places])
            errors = output.sum(0) - labels
            curvatures.append(np.asarray(shares / np.sum(labels[0] ** 2), np.float32))
            slope = curvatures[-1][:, None, None] * errors
            slopes.append(np.stack([slope, slope]))
            value += float(np.sum(slope * errors)) / 2
        if bags and self._classifier:
            readers, gains = self._readers(places), self._bag_weight * shares
            inner, outer = _instances(outputs, readers, bags)
            pulls = np.zeros((*bags.scores.shape, inner.shape[-1]))
            likelihoods, pulls[:, POSITIVE], pulls[:, NEGATIVE] = self._classifier.likelihood(
                inner, outer, bags.weights
            )
            value -= float(gains @ likelihoods)
            for_outputs = np.moveaxis(pulls[..., :-1], -1, 0) * gains[:, None, None]
            for slope, pull, (across, down) in zip(slopes, np.split(for_outputs, len(slopes)), readers):
                slope -= down.swapaxes(1, 2) @ pull @ across
        return Loss(value, slopes, curvatures)

    def _readers(self, places: np.ndarray) -> list[np.ndarray]:
        """For each level, (x and y, batch, offsets, cells)."""
        return [grid.reader(places.T[..., None] + self._size[:, None, None] * OFFSETS) for grid in self._grids]


def _instances(outputs: Sequence[np.ndarray], readers: Sequence[np.ndarray], bags: Bags) -> tuple[np.ndarray, ...]:
    """The features of the positive instances, and of the negative ones."""
    read = [down @ output @ across.swapaxes(1, 2) for output, (across, down) in zip(outputs, readers)]
    features = np.moveaxis(np.concatenate([*read, bags.scores[None]]), 0, -1)
    return features[:, POSITIVE], features[:, NEGATIVE]
