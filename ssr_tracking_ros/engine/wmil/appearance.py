"""Which superpixels look like the target: mean-shift clusters and their confidence (Eqs. 4 and 5)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import MeanShift

from ..features.superpixels import Superpixels

_BANDWIDTH = 0.08
_SEEDS = 24
"""Mean shift climbs from this many superpixels, unlike each other; starting from all would take seconds."""
_ETA = 2.0
_KEPT = 0.8
"""The share of the clusters' areas that survives an update."""


def spread_seeds(points: np.ndarray, count: int) -> np.ndarray:
    """Greedy k-means++. Ubuntu 22.04's scikit-learn does not offer it on its own."""
    random, trials = np.random.RandomState(0), 2 + int(np.log(count))
    chosen = [int(random.uniform() * len(points))]
    nearest = cdist(points[chosen], points, "sqeuclidean")[0]
    while len(chosen) < count:
        totals = nearest.cumsum()
        drawn = totals.searchsorted(random.uniform(size=trials) * totals[-1])
        outcomes = np.minimum(nearest, cdist(points[drawn], points, "sqeuclidean"))
        best = outcomes.sum(1).argmin()
        chosen.append(drawn[best])
        nearest = outcomes[best]
    return points[chosen]


class Appearance:
    """`inside` is a (rows, columns) mask of the target, the same in every segmented patch."""

    def __init__(self, views: Sequence[Superpixels], inside: np.ndarray) -> None:
        self._inside = inside.ravel()
        features = np.concatenate([view.features for view in views])
        seeds = spread_seeds(features, min(_SEEDS, len(features)))
        clusters = MeanShift(bandwidth=_BANDWIDTH, seeds=seeds, max_iter=10).fit(features)
        self.centres: np.ndarray = clusters.cluster_centers_
        self._areas = self._measured(views)

    @property
    def cluster_confidence(self) -> np.ndarray:
        """Eq. 4: 1 for a cluster seen only on the target, -1 for one seen only around it."""
        on_target, around = self._areas
        return (on_target - around) / np.maximum(on_target + around, 1e-9)

    def confidence_map(self, view: Superpixels) -> np.ndarray:
        """Eq. 5, for each pixel: its cluster's confidence, fading with its superpixel's distance from the centre."""
        distances = cdist(view.features, self.centres)
        return (np.exp(-_ETA * distances.min(1)) * self.cluster_confidence[distances.argmin(1)])[view.labels]

    def learn(self, views: Sequence[Superpixels]) -> None:
        self._areas = _KEPT * self._areas + (1 - _KEPT) * self._measured(views)

    def _measured(self, views: Sequence[Superpixels]) -> np.ndarray:
        """(2, clusters): S+ and S- of Eq. 4, in pixels a view."""
        count = len(self.centres)
        clusters = np.array([cdist(view.features, self.centres).argmin(1)[view.labels].ravel() for view in views])
        areas = [np.bincount(clusters[:, part].ravel(), minlength=count) for part in (self._inside, ~self._inside)]
        return np.array(areas) / len(views)
