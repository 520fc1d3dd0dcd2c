"""Whether several targets keep their identities: IDF1 (Ristani and others) and CLEAR MOT (Bernardin, Stiefelhagen)."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..engine.geometry import overlap

MATCH_OVERLAP = 0.5
Boxes = Mapping[int, np.ndarray]
"""Of one frame, by target."""


class Identity(NamedTuple):
    """Counts of boxes, which add up over recordings."""

    true: int = 0
    claimed: int = 0
    matched: int = 0
    switches: int = 0
    identified: int = 0
    """Matched under the best single pairing of tracks with true targets."""

    @property
    def idf1(self) -> float:
        return 2 * self.identified / max(1, self.true + self.claimed)

    @property
    def mota(self) -> float:
        return 1 - (self.true + self.claimed - 2 * self.matched + self.switches) / max(1, self.true)


def identity_score(frames: Iterable[tuple[Boxes, Boxes]], targets: int) -> Identity:
    """From each frame's true boxes and claimed boxes."""
    together, partners = np.zeros((targets, targets), int), dict[int, int]()
    true = claimed = matched = switches = 0
    for truth, found in frames:
        true, claimed = true + len(truth), claimed + len(found)
        if not (truth and found):
            continue
        labels, tracks = list(truth), list(found)
        overlaps = overlap(np.array(list(truth.values()))[:, None], np.array(list(found.values())))
        close = overlaps >= MATCH_OVERLAP
        together[np.ix_(labels, tracks)] += close
        for row, label in enumerate(labels):  # a pair stays together for as long as it matches
            if partners.get(label) in found and close[row, column := tracks.index(partners[label])]:
                close[row], close[:, column], matched = False, False, matched + 1
        for row, column in zip(*linear_sum_assignment(close * (overlaps + targets), maximize=True)):
            if close[row, column]:
                matched, switches = matched + 1, switches + (labels[row] in partners)
                partners[labels[row]] = tracks[column]
    return Identity(true, claimed, matched, switches, int(together[linear_sum_assignment(together, True)].sum()))
