"""Re-detection: sweep the frame in tiles, across scales, a bounded number a frame."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from ..filters.localisation import grid_offsets
from ..frame import Frame
from ..geometry import Box, distance, overlap
from .memory import Sighting, TargetMemory

_SCALES = ((1.0, 1.0), (0.75, 0.35), (1.33, 0.4), (0.55, 0.1), (1.8, 0.15))
"""Sizes relative to the last seen, and how often each is tried."""
_STRIDE = 0.62
"""Of the search region: the part in which a target is whole and not dimmed by the window."""
_NEARNESS = 3.0
_COLOUR_MAP_PIXELS = 20000
_PLAUSIBLE = -6.0
_HOPEFUL = -2.0
"""Relative to the bar: the evidence that earns a candidate a closer look, and another in the next frame."""
_ENOUGH = 2.0
"""The sum of a candidate's evidence over the bar at which it is believed."""
_SAME = 0.7
"""Candidates closer than this many mean sides are one."""
_FORGOTTEN = 8
_SURVEY_EVERY = 10
_SURVEY_EVIDENCE = 2.5
_FIRST_SURVEY_FRAMES = 3
"""The first frame's survey costs as much as searching this many frames."""


class Sweep:
    """Chooses tiles: those longest unvisited, sooner when near the prediction or of the target's colours."""

    def __init__(self, frame: Frame, size: tuple[float, float], region: tuple[float, float]) -> None:
        self._size, self._region, spans = np.array(size), np.array(region), np.array(frame.bounds.size)
        tiles = []
        for scale, weight in _SCALES:
            counts = np.maximum(1, np.ceil((spans - 0.5 * scale * self._size) / (_STRIDE * scale * self._region)))
            x, y = np.meshgrid(*((np.arange(n) + 0.5) * span / n for n, span in zip(counts, spans, strict=True)))
            tiles.append(np.stack(np.broadcast_arrays(x.ravel(), y.ravel(), scale, weight), 1))
        self._centres, self._scales, self._weights = np.split(np.concatenate(tiles), (2, 3), 1)
        self._waiting = np.zeros(len(self._centres))

    def next(self, frame: Frame, memory: TargetMemory, predicted: Box, count: int) -> list[Box]:
        away = np.hypot(*((self._centres - predicted.centre) / self._region).T)
        urge = self._weights[:, 0] * (1 + _NEARNESS / (1 + away**2)) * (0.1 + self._colour_shares(frame, memory)) ** 2
        self._waiting += urge / urge.max()
        chosen = np.argsort(-self._waiting, kind="stable")[:count]
        self._waiting[chosen] = 0
        return [Box.around(self._centres[i], self._size * self._scales[i]) for i in chosen]

    def _colour_shares(self, frame: Frame, memory: TargetMemory) -> np.ndarray:
        """For each tile, the most target-coloured box in it."""
        step = max(self._size.min() / 4, math.sqrt(frame.bounds.area / _COLOUR_MAP_PIXELS))
        rows, columns = (max(1, round(side / step)) for side in frame.shape)
        shares = memory.colours.share_map(frame, frame.bounds, tuple(self._size), (rows, columns))
        wide, high = np.maximum(1, self._region * _STRIDE / step).astype(int)
        x, y = (self._centres / frame.bounds.size * (columns, rows)).astype(int).T
        best: np.ndarray = cv2.dilate(shares, np.ones((high, wide), np.uint8))[y, x]
        return best


class Survey:
    """While the target's place is known, learns what most resembles it elsewhere, so as to refuse that later."""

    def __init__(self, frame: Frame, memory: TargetMemory, target: Box, region: Box, tiles: int) -> None:
        self._sweep = Sweep(frame, target.size, region.size)
        self._enabled, self._frames = tiles > 0, 0
        self._visit(frame, memory, target, _FIRST_SURVEY_FRAMES * tiles)

    def step(self, frame: Frame, memory: TargetMemory, target: Box, evidence: float) -> None:
        self._frames += 1
        if self._enabled and self._frames % _SURVEY_EVERY == 0 and evidence > _SURVEY_EVIDENCE:
            self._visit(frame, memory, target, 1)

    def _visit(self, frame: Frame, memory: TargetMemory, target: Box, count: int) -> None:
        tiles = [Box.around(tile.centre, target.size) for tile in self._sweep.next(frame, memory, target, count)]
        for detection in memory.filter.sweep(frame, tiles):
            region, grid = detection.response.region, grid_offsets(len(detection.response.values))
            near_x, near_y = (
                np.abs(middle + grid * span - centre) < 0.8 * side
                for middle, span, centre, side in zip(region.centre, region.size, target.centre, target.size)
            )
            other = memory.filter.locate(detection, -1.0 * np.outer(near_y, near_x)).box
            if overlap(other, target) < 0.15:
                memory.learn_other(frame, other)


def look_closely(frame: Frame, memory: TargetMemory, box: Box) -> Sighting:
    """Centre and size a candidate before judging it."""
    filter = memory.filter
    sized = filter.resize(frame, filter.detect(frame, box.centred_within(frame.bounds)), thorough=False)
    return memory.examine(frame, filter.detect(frame, sized.box))


class Bystanders:
    """What was already in view early in a search gains nothing from the search growing long."""

    def __init__(self) -> None:
        self._known: list[tuple[Box, float, int]] = []
        """Where each is, the tolerance when it was first seen, and the steps since it was last."""

    def tolerances(self, boxes: Sequence[Box], shift: np.ndarray, tolerance: float) -> list[float]:
        """Call at each step, with its candidates and the tolerance for a newcomer."""
        known = [(box.moved(shift), first, age + 1) for box, first, age in self._known if age < _FORGOTTEN]
        found = [
            min([tolerance, *(first for other, first, _ in known if distance(box, other) < _SAME)]) for box in boxes
        ]
        unmatched = [entry for entry in known if all(distance(box, entry[0]) >= _SAME for box in boxes)]
        self._known = unmatched + [(box, first, 0) for box, first in zip(boxes, found)]
        return found


class Search:
    """One hunt for the target. A candidate is believed once it has stood out for long enough."""

    def __init__(self, frame: Frame, box: Box, region: Box) -> None:
        self._sweep = Sweep(frame, box.size, region.size)
        self._hope: Box | None = None
        self._credit = 0.0
        self._bystanders = Bystanders()

    def step(
        self,
        frame: Frame,
        memory: TargetMemory,
        predicted: Box,
        shift: np.ndarray,
        tiles: int,
        bar: float,
        tolerance: float,
    ) -> Sighting | None:
        """`shift` is the scene's since the last step; evidence above `bar` adds to a candidate's credit.

        For `tolerance`, see `Sighting.claim`.
        """
        swept = memory.filter.sweep(frame, self._sweep.next(frame, memory, predicted, tiles))
        found = [memory.examine(frame, detection) for detection in swept]
        hope = self._hope and self._hope.moved(shift)
        boxes = [hope] if hope else []
        best = max(found, key=Sighting.claim)
        if best.claim() > _PLAUSIBLE + bar and not (hope and distance(best.box, hope) < 0.3):
            boxes.append(best.box)
        close = [look_closely(frame, memory, box) for box in boxes] or [best]
        tolerances = self._bystanders.tolerances([sighting.box for sighting in close], shift, tolerance)
        best, tolerance = max(zip(close, tolerances), key=lambda pair: pair[0].claim(pair[1]))
        if not hope or distance(best.box, hope) > _SAME:
            self._credit = 0.0
        self._credit = max(0.0, self._credit + best.claim(tolerance) - bar)
        self._hope = best.box if best.claim() > bar + _HOPEFUL else None
        return best if self._credit > _ENOUGH else None
