"""Searching the whole frame, a few tiles at a time: for an unseen target, or for a seen one's distractors."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..filters.localisation import grid_offsets
from ..frame import ImageView
from ..geometry import Box, distance, overlap
from .appearance import Appearance, Match
from .tiles import Tiles
from .tuning import SEARCH


def mine_distractors(frame: ImageView, appearance: Appearance, target: Box, tiles: Tiles, count: int) -> Tiles:
    """Learn what most resembles the target elsewhere, so as to refuse that later."""
    boxes, tiles = tiles.next(frame, appearance.colours, target, count)
    for box in boxes:
        detection = appearance.filter.sweep(frame, Box.around(box.centre, target.size))
        region, grid = detection.response.region, grid_offsets(len(detection.response.values))
        near_x, near_y = (
            np.abs(middle + grid * span - centre) < 0.8 * side
            for middle, span, centre, side in zip(region.centre, region.size, target.centre, target.size)
        )
        other = appearance.filter.locate(detection, -1.0 * np.outer(near_y, near_x)).box
        if overlap(other, target) < 0.15:
            appearance.learn_distractor(frame, other)
    return tiles


def look_closely(frame: ImageView, appearance: Appearance, box: Box) -> Match:
    """Centre and size a candidate before judging it."""
    filter = appearance.filter
    sized = filter.resize(frame, filter.detect(frame, box.centred_within(frame.bounds)))
    return appearance.match(frame, filter.detect(frame, sized.box))


@dataclass(frozen=True)
class Redetection:
    """One search for the target. A candidate is taken once it has stood out for long enough."""

    tiles: Tiles
    pending: Box | None = None
    support: float = 0.0
    """The pending candidate's evidence above the gate, summed over frames."""

    def step(
        self, frame: ImageView, appearance: Appearance, near: Box, shift: np.ndarray, count: int, gate: float
    ) -> tuple[Match | None, Redetection]:
        """The confirmed candidate, if any, and the search after this frame. `shift` is the scene's."""
        boxes, tiles = self.tiles.next(frame, appearance.colours, near, count)
        best = max((appearance.match(frame, appearance.filter.sweep(frame, box)) for box in boxes), key=_evidence)
        pending = self.pending and self.pending.moved(shift)
        boxes = [pending] if pending else []
        if best.evidence > SEARCH.plausible + gate and not (pending and distance(best.box, pending) < 0.3):
            boxes.append(best.box)
        best = max([look_closely(frame, appearance, box) for box in boxes] or [best], key=_evidence)
        support = self.support if pending and distance(best.box, pending) <= SEARCH.same else 0.0
        support = max(0.0, support + best.evidence - gate)
        after = Redetection(tiles, best.box if best.evidence > gate + SEARCH.promising else None, support)
        return best if support > SEARCH.confirmation else None, after


def _evidence(match: Match) -> float:
    return match.evidence
