"""All that is known of the target's looks, and how well a box matches it."""

from __future__ import annotations

import copy
import math
from dataclasses import dataclass
from operator import sub

import numpy as np

from ..features.foreground import Foreground
from ..filters.interface import Detection, Filter
from ..filters.scale import ROTATION, ScaleFilter
from ..frame import ImageView
from ..geometry import Box
from ..kernels.vectors import along, blended
from ..ssr.policy import Phi
from .evidence import COLOUR, SHAPE, fitted
from .tuning import LEARNING
from .views import Gallery, View

_COLOURS, _PEAK = slice(len(COLOUR)), len(COLOUR + SHAPE)


@dataclass(eq=False, slots=True)
class Match:
    detection: Detection
    cues: list[float]
    """The values of `evidence.appearance_cues`."""
    evidence: float
    """Log odds that the box holds the target, by its looks alone."""
    view: View

    @property
    def box(self) -> Box:
        return self.detection.box

    @property
    def log_peak(self) -> float:
        return self.cues[_PEAK]

    @property
    def steadiness(self) -> float:
        """How little its shape has changed over the last few frames."""
        return _nearness(self.cues[len(COLOUR)])

    @property
    def looks(self) -> list[float]:
        """The colours, the recent shape and the response: they say how far the filter's box can be trusted."""
        return self.cues[: len(COLOUR) + 1] + self.cues[_PEAK : _PEAK + 2]

    @property
    def phi(self) -> Phi:
        peak, sharpness = self.cues[len(self.cues) // 2 + _PEAK :][:2]
        return peak, sharpness, self.evidence


class Appearance:
    def __init__(self, frame: ImageView, box: Box, filter: Filter) -> None:
        self.filter = filter
        self.first = filter.detect(frame, box).at(box)
        self.evidence = fitted(len(filter.measure(self.first)) > 2)
        view = View.of(frame, box)
        self.foreground = Foreground(view.glimpse, frame.channels)
        self._turner = _new_turner(frame, box)
        self._recent, self._palette = view.shape, view.palette
        self._own = Gallery(LEARNING.own_shapes, LEARNING.familiar_shape)
        self._other_shapes = Gallery(LEARNING.distractors, LEARNING.familiar_shape)
        self._other_palettes = Gallery(LEARNING.distractors, LEARNING.familiar_palette)
        self._own.add(self._recent)
        self._frames = 0
        measures = self._measure(self.first, view)
        self._levels = list(map(sub, measures, LEARNING.first_drops))
        self._rates = np.take(LEARNING.level_rates, np.arange(len(measures)), mode="clip").tolist()

    def snapshot(self) -> Appearance:
        twin = copy.copy(self)
        twin.filter, twin._own = self.filter.snapshot(), self._own.copy()
        twin.foreground, twin._turner = copy.copy(self.foreground), copy.copy(self._turner)
        return twin

    def match(self, frame: ImageView, detection: Detection, relit: bool = False) -> Match:
        """While the scene is `relit`, the colours abstain."""
        return self._match(detection, View.of(frame, detection.box), relit)

    def review(self, match: Match, relit: bool) -> Match:
        """What this appearance makes of another snapshot's match."""
        return self._match(self.filter.rescore(match.detection), match.view, relit)

    def learn(self, match: Match) -> None:
        """Take the match as the target. The filter's samples and its update are left to the caller."""
        self._frames += 1
        self.foreground.learn(match.view.glimpse)
        self.filter.guide(self.foreground)
        self._own.add(match.view.shape)
        self._recent = blended(self._recent, match.view.shape, LEARNING.shape_rate)
        changes, least = match.cues[len(self._levels) :], 1 / (self._frames + 3)
        self._palette = blended(self._palette, match.view.palette, max(LEARNING.palette_rate, least))
        self._levels = [
            level + max(rate, least) * change for level, rate, change in zip(self._levels, self._rates, changes)
        ]

    def follow_turn(self, frame: ImageView, box: Box) -> float:
        """How far the target has turned beyond the view. It learns the target at that angle."""
        changes, sample = self._turner.fit(frame, box)
        self._turner.learn(sample)
        return float(changes[2])

    def correct(self, frame: ImageView, box: Box, relit: bool) -> Detection:
        """Learn from a box that is known to be right. If it does not look like the target, the target has changed."""
        match = self.match(frame, self.filter.correct(frame, box, is_certain=True), relit)
        self.learn(match)
        if relit or match.evidence < LEARNING.unchanged:
            self.relearn_colours(match.view)
            self._recent = match.view.shape
            self._turner = _new_turner(frame, box)
        return match.detection

    def learn_distractor(self, match: Match) -> None:
        """Snapshots share what is known not to be the target."""
        self._other_shapes.add(match.view.shape)
        self._other_palettes.add(match.view.palette)

    def copy_distractors(self, other: Appearance) -> None:
        """Know what the other knows now, and no longer share it."""
        self._other_shapes, self._other_palettes = other._other_shapes.copy(), other._other_palettes.copy()

    def relearn_colours(self, view: View) -> None:
        self._palette, self._levels = view.palette, self._levels.copy()
        self.foreground.learn(view.glimpse, 1.0)
        self.filter.guide(self.foreground)
        self._levels[_COLOURS] = map(sub, self._measure_colours(view), LEARNING.first_drops[_COLOURS])

    def _match(self, detection: Detection, view: View, relit: bool) -> Match:
        measures = self._measure(detection, view)
        if relit:
            measures[_COLOURS] = self._levels[_COLOURS]
        cues = [*measures, *map(sub, measures, self._levels)]
        return Match(detection, cues, self.evidence.appearance.of(cues), view)

    def _measure(self, detection: Detection, view: View) -> list[float]:
        shapes = (
            along(self._recent, view.shape),
            self._own.likeness(view.shape),
            max(self._other_shapes.likeness(view.shape), LEARNING.unrelated),
            math.log(view.texture + 1),
        )
        return [*self._measure_colours(view), *shapes, *self.filter.measure(detection)]

    def _measure_colours(self, view: View) -> tuple[float, ...]:
        own = _nearness(along(self._palette, view.palette))
        other = _nearness(max(self._other_palettes.likeness(view.palette), LEARNING.unrelated))
        return own, own - other, self.foreground.contrast(view.glimpse)


def _nearness(correlation: float) -> float:
    """On this scale, a step means as much for a target that keeps its colours as for one whose colours vary."""
    return -math.log(1 + LEARNING.palette_noise - correlation)


def _new_turner(frame: ImageView, box: Box) -> ScaleFilter:
    return ScaleFilter(frame, box, ROTATION, LEARNING.turn_pixels, LEARNING.turn_span)
