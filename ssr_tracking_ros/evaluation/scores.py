"""One-pass scores of one target: OTB's success and precision, and how far its status can be trusted."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, fields

import numpy as np

from ..engine.geometry import overlap

OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)
DISTANCE_THRESHOLDS = np.arange(51)
PRECISION_DISTANCE = 20


@dataclass(frozen=True)
class Rules:
    in_view: float = 0.7
    hidden: float = 0.05
    """Shares of the target that are visible. Between the two, any status is right."""
    held: float = 0.3
    wrong: float = 0.1
    """Overlaps."""
    grace: int = 15
    """Frames after a return that are not judged."""
    window: int = 10
    """Frames by which a return and a track's end are judged."""
    regained: float = 0.8
    kept: float = 0.5
    """Shares of that window in which the target must be held."""


RULES = Rules()


@dataclass(frozen=True)
class Score:
    """A figure is NaN where the sequence has no frame to measure it on."""

    success: np.ndarray
    """For each of `OVERLAP_THRESHOLDS`, the share of frames with a true box that overlap by more."""
    closeness: np.ndarray
    """For each of `DISTANCE_THRESHOLDS`, the share of those frames whose centre is within it."""
    f_score: float
    held: float
    wrong_lock: float
    false_lock: float
    regained: float
    any_wrong_lock: float
    kept: float
    box_iou: float
    mask_iou: float

    @property
    def auc(self) -> float:
        return float(self.success.mean())

    @property
    def precision(self) -> float:
        return float(self.closeness[PRECISION_DISTANCE])


def score(
    found: np.ndarray,
    tracking: np.ndarray,
    truth: np.ndarray,
    visible: np.ndarray | None = None,
    frames: np.ndarray | None = None,
    mask_overlaps: Iterable[float] = (),
) -> Score:
    """Score (frames, 4) boxes against true ones, which are NaN while the target is absent.

    `tracking` says in which frames the tracker claimed a sighting, and `visible` how much of the target shows. The
    first frame was given to the tracker: it counts as perfect for success and precision, as in OTB, and for no other.
    """
    present, later = np.isfinite(truth).all(1), np.arange(len(truth)) > 0
    share = present * (1.0 if visible is None else np.nan_to_num(visible, nan=1.0))
    seen, gone = later & (share >= RULES.in_view), later & (share <= RULES.hidden)
    overlaps = np.minimum(np.nan_to_num(overlap(found, truth)), 1)
    distances = np.hypot(*((found - truth)[:, :2] + (found - truth)[:, 2:] / 2).T)
    overlaps[0], distances[0] = 1, 0
    held, wrong = tracking & (overlaps >= RULES.held), tracking & (overlaps < RULES.wrong)
    return Score(
        success=(overlaps[present, None] > OVERLAP_THRESHOLDS).mean(0),
        closeness=(distances[present, None] <= DISTANCE_THRESHOLDS).mean(0),
        # The harmonic mean of the overlap's mean over claimed frames and its mean over frames in view.
        f_score=float(2 * overlaps[tracking & seen].sum() / max(1, tracking[seen | gone].sum() + seen.sum())),
        held=known_mean(held[seen]),
        wrong_lock=known_mean(wrong[seen]),
        false_lock=known_mean(tracking[gone]),
        regained=_regained(held, seen, gone, np.arange(len(truth)) if frames is None else frames),
        any_wrong_lock=known_mean(wrong[later]),
        kept=float(held[seen][-RULES.window :].mean() >= RULES.kept) if seen.any() else np.nan,
        box_iou=known_mean(overlaps[later & present]),
        mask_iou=known_mean(mask_overlaps),
    )


def _regained(held: np.ndarray, seen: np.ndarray, gone: np.ndarray, frames: np.ndarray) -> float:
    """The share of returns after which the target is held. One that ends within the grace does not count."""
    absences, steps, outcomes = np.cumsum(gone), np.diff(frames, prepend=frames[0]), []
    for absence in np.unique(absences[seen & (absences > 0)]):
        back = np.flatnonzero(seen & (absences == absence))
        judged = back[np.cumsum(steps[back]) - steps[back[0]] >= RULES.grace][: RULES.window]
        outcomes += [held[judged].mean() >= RULES.regained] if len(judged) else []
    return known_mean(outcomes)


def known_mean(values: Iterable[float]) -> float:
    """Of those that are not NaN."""
    array = np.fromiter(values, float)
    known = array[~np.isnan(array)]
    return float(known.mean()) if len(known) else np.nan


def mean_score(scores: Iterable[Score]) -> Score:
    """Each sequence counts once, whatever its length."""
    listed = list(scores)
    success, closeness, *figures = ([getattr(one, field.name) for one in listed] for field in fields(Score))
    return Score(np.mean(success, axis=0), np.mean(closeness, axis=0), *map(known_mean, figures))
