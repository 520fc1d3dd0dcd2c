"""Which direction to believe in each frame between two keyframes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...engine.geometry import overlap


@dataclass(frozen=True)
class MergeTuning:
    same: float = 0.25
    """The overlap from which two boxes are on one object."""
    nearness: float = 0.2
    """What being next to its own keyframe is worth to a direction, in units of confidence."""
    switch: float = 1.0
    """The cost of changing direction between frames in which the two disagree, in frames of full confidence."""


MERGING = MergeTuning()


class Merged(NamedTuple):
    boxes: np.ndarray
    is_backward: np.ndarray
    """Whose status, confidence and mask each frame takes."""
    at_odds: np.ndarray
    """Both claim a sighting, in different places."""


def merge(forward: np.ndarray, backward: np.ndarray, tuning: MergeTuning = MERGING) -> Merged:
    """From each direction's (frames, 5) of box and confidence, both in order of time.

    Where the two are on one object, their boxes are blended, each counting more near its own keyframe, since both
    drift. Elsewhere the surer one is taken, without flitting between objects.
    """
    agree = overlap(forward[:, :4], backward[:, :4]) >= tuning.same
    progress = np.arange(1, len(forward) + 1) / (len(forward) + 1)
    lead = backward[:, 4] - forward[:, 4] + tuning.nearness * (2 * progress - 1)
    is_backward = _best_path(lead, tuning.switch * ~(agree[1:] | agree[:-1]))
    share = np.where(agree, progress, is_backward)[:, None]
    at_odds = ~agree & (np.minimum(forward[:, 4], backward[:, 4]) >= 0.5)
    return Merged((1 - share) * forward[:, :4] + share * backward[:, :4], is_backward, at_odds)


def _best_path(lead: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Viterbi over two states: where to take the second, which gains `lead`, when each change has its cost."""
    ahead = lead.copy()  # of the best path that ends in the second state, over the best that ends in the first
    for place, cost in enumerate(costs):
        ahead[place + 1] += min(max(ahead[place], -cost), cost)
    path = ahead > 0
    for place in reversed(range(len(costs))):
        if abs(ahead[place]) < costs[place]:
            path[place] = path[place + 1]
    return path
