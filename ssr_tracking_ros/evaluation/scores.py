"""One-pass scores: OTB's success and precision, and the long-term F-score."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..engine.geometry import overlap

OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)
DISTANCE_THRESHOLDS = np.arange(51)
PRECISION_DISTANCE = 20


@dataclass(frozen=True)
class Score:
    success: np.ndarray
    """For each of `OVERLAP_THRESHOLDS`, the share of frames with the target in view that overlap by more."""
    closeness: np.ndarray
    """For each of `DISTANCE_THRESHOLDS`, the share of those frames whose centre is within it."""
    f_score: float

    @property
    def auc(self) -> float:
        return float(self.success.mean())

    @property
    def precision(self) -> float:
        return float(self.closeness[PRECISION_DISTANCE])


def score(found: np.ndarray, tracking: np.ndarray, truth: np.ndarray) -> Score:
    """Score (frames, 4) boxes against true ones, which are NaN while the target is absent.

    `tracking` says in which frames the tracker claimed a sighting. The first frame was given to the
    tracker: it counts as perfect for success and precision, as in OTB, and not at all for the F-score.
    """
    in_view = np.isfinite(truth).all(1)
    overlaps = np.minimum(np.nan_to_num(overlap(found, truth)), 1)
    distances = np.hypot(*((found - truth)[:, :2] + (found - truth)[:, 2:] / 2).T)
    overlaps[0], distances[0] = 1, 0
    # The harmonic mean of the overlap's mean over claimed frames and its mean over frames in view.
    earned = (overlaps * tracking)[1:].sum()
    f_score = 2 * earned / max(1, tracking[1:].sum() + in_view[1:].sum())
    return Score(
        (overlaps[in_view, None] > OVERLAP_THRESHOLDS).mean(0),
        (distances[in_view, None] <= DISTANCE_THRESHOLDS).mean(0),
        float(f_score),
    )


def mean_score(scores: Iterable[Score]) -> Score:
    """Each sequence counts once, whatever its length."""
    success, closeness, f_scores = zip(*((one.success, one.closeness, one.f_score) for one in scores))
    return Score(np.mean(success, axis=0), np.mean(closeness, axis=0), float(np.mean(f_scores)))
