"""Where a frame's matches come from: around the prediction, at tracklets, and from tiles of the whole frame."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..filters.interface import Detection
from ..filters.localisation import grid_offsets
from ..frame import ImageView
from ..geometry import Box, distance
from ..kernels.peaks import local_maxima
from ..kernels.vectors import plus_scaled
from .appearance import Appearance, Match
from .tuning import LOCAL, SEARCH


@dataclass(slots=True)
class Searcher:
    """One appearance, looking at one frame. Nothing here changes it."""

    frame: ImageView
    appearance: Appearance
    relit: bool

    def around(self, box: Box, most: int = 1) -> list[Match]:
        """The best peaks near `box`, best first."""
        best = self._best_near(box)
        return [self._match(best), *map(self._match, self._other_peaks(best, most - 1))]

    def again(self, first: Match, others: Sequence[Box]) -> list[Match]:
        """For a weak match: the window may have dimmed it, or the target is at one of the `others` of its guesses."""
        least, enough = LOCAL.second_look
        searched, found = [Box.around(first.detection.response.region.centre, first.box.size)], []
        for box in (*[first.box] * (first.evidence > least), *others) if first.evidence < enough else ():
            if all(distance(box, one) > LOCAL.off_centre for one in searched):
                searched.append(box)
                found.append(self.around(box)[0])
        return found

    def sweep(self, boxes: Iterable[Box], target: Box | None = None) -> list[Match]:
        """The best place in each tile, but for a known `target`'s. Best first."""
        found = []
        for box in boxes:
            best = self.appearance.filter.sweep(self.frame, box)
            if target and best.box.overlap(target) > 0:
                best = next(iter(self._other_peaks(best, 1, 0.0)), best)
            found.append(self._match(best))
        return sorted(found, key=lambda match: -match.evidence)

    def at(self, box: Box) -> Match:
        """Of what is in `box`, though something nearby may match better."""
        best = self._best_near(box)
        is_there = best.box.overlap(box) > SEARCH.same
        return self._match(best if is_there else self.appearance.filter.rescore(best.at(box)))

    def closely(self, box: Box) -> Match:
        """Centre and size a match before judging it."""
        filter = self.appearance.filter
        sized = filter.resize(self.frame, filter.detect(self.frame, box.centred_within(self.frame.bounds)))
        return self._match(filter.detect(self.frame, sized.box))

    def _match(self, detection: Detection) -> Match:
        return self.appearance.match(self.frame, detection, self.relit)

    def _best_near(self, box: Box) -> Detection:
        """Colour and nearness choose between peaks; they do not move one."""
        detection = self.appearance.filter.detect(self.frame, box.centred_within(self.frame.bounds))
        response = detection.response
        bias = _bonuses(len(response.values))
        if not self.relit:
            shares = self.appearance.foreground.share_map(self.frame, response.region, box.size, response.values.shape)
            bias = plus_scaled(bias, shares, LOCAL.colour_bonus)
        return self.appearance.filter.locate(detection, bias)

    def _other_peaks(self, best: Detection, most: int, least: float = LOCAL.least_peak) -> list[Detection]:
        if not most:
            return []
        found, peaks = [best], local_maxima(best.response.values, least * max(best.peak, 0.1), most + 1)
        for peak in peaks if len(peaks) > 1 else ():
            other = self.appearance.filter.locate(best, peak)
            if all(other.box.overlap(one.box) < SEARCH.same for one in found):
                found.append(other)
        return found[1 : most + 1]


def distinct(matches: Iterable[Match]) -> list[Match]:
    """The best match of each object."""
    kept: list[Match] = []
    for match in sorted(matches, key=lambda match: -match.evidence):
        if not any(same_object(match.box, other.box) for other in kept):
            kept.append(match)
    return kept


def same_object(first: Box, second: Box) -> bool:
    """At any size."""
    small, large = sorted((first, second), key=lambda box: box.area)
    return first.overlap(second) >= SEARCH.same or distance(small, large) < SEARCH.concentric


@functools.cache
def _bonuses(side: int) -> np.ndarray:
    offsets = grid_offsets(side)
    return (-LOCAL.distance_cost * np.hypot(offsets[:, None], offsets)).astype(np.float32)
