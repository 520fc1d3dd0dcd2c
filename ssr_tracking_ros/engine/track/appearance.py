"""All that is known of the target's looks, and how well a box matches it."""

from __future__ import annotations

import copy
import math
from dataclasses import dataclass, replace

import numpy as np

from ..filters.interface import Detection, Filter
from ..filters.scale import ROTATION, ScaleFilter
from ..frame import ImageView
from ..geometry import Box
from ..ssr.policy import Phi
from .colours import ColourModel, histograms
from .evidence import COLOUR, SHAPE, fitted
from .shapes import Gallery, correlation, shape_of
from .tuning import ANCHOR, LEARNING

_COLOURS, _PEAK = slice(len(COLOUR)), len(COLOUR + SHAPE)


@dataclass(frozen=True, eq=False)
class Match:
    detection: Detection
    cues: np.ndarray
    """The values of `evidence.appearance_cues`."""
    evidence: float
    """Log odds that the box holds the target, by its looks alone."""
    shape: np.ndarray
    texture: float
    colours: np.ndarray

    @property
    def box(self) -> Box:
        return self.detection.box

    @property
    def sharpness(self) -> float:
        return float(self.cues[_PEAK + 1])

    @property
    def phi(self) -> Phi:
        peak, sharpness = self.cues[len(self.cues) // 2 + _PEAK :][:2]
        return peak, sharpness, self.evidence


class Appearance:
    def __init__(self, frame: ImageView, box: Box, filter: Filter) -> None:
        self.filter = filter
        self.first = replace(filter.detect(frame, box), box=box)
        self.evidence = fitted(len(filter.measure(self.first)) > 2)
        colours = histograms(frame, box)
        self.colours = ColourModel(colours)
        self._turner = ScaleFilter(frame, box, ROTATION, LEARNING.turn_pixels)
        self._recent, texture = shape_of(frame, box)
        self._own, self._distractors = Gallery(LEARNING.own_shapes), Gallery(LEARNING.distractor_shapes)
        self._own.add(self._recent)
        self._frames = 0
        measures = self._measure(self.first, self._recent, texture, colours)
        self._levels = measures - LEARNING.first_drops[: len(measures)]
        self._rates = np.where(np.arange(len(measures)) < len(COLOUR), *LEARNING.level_rates)

    def snapshot(self) -> Appearance:
        twin = copy.copy(self)
        twin.filter, twin.colours, twin._own = self.filter.snapshot(), copy.copy(self.colours), self._own.copy()
        twin._turner = copy.copy(self._turner)
        return twin

    def match(self, frame: ImageView, detection: Detection, relit: bool = False) -> Match:
        """While the scene is `relit`, the colours abstain."""
        return self._match(detection, *shape_of(frame, detection.box), histograms(frame, detection.box), relit)

    def review(self, match: Match, relit: bool) -> Match:
        """What this appearance makes of another snapshot's match."""
        return self._match(self.filter.rescore(match.detection), match.shape, match.texture, match.colours, relit)

    def learn(self, match: Match) -> None:
        """Take the match as the target. The filter's samples and its update are left to the caller."""
        self._frames += 1
        self.colours.learn(match.colours)
        self._own.add(match.shape)
        self._recent = self._recent + LEARNING.shape_rate * (match.shape - self._recent)
        changes = match.cues[len(self._levels) :]
        self._levels = self._levels + np.maximum(self._rates, 1 / (self._frames + 3)) * changes

    def follow_turn(self, frame: ImageView, box: Box) -> float:
        """How far the target has turned beyond the view. It learns the target at that angle."""
        changes, sample = self._turner.fit(frame, box)
        self._turner.learn(sample)
        return float(changes[2])

    def correct(self, frame: ImageView, box: Box, relit: bool) -> Detection:
        """Learn from a box that is known to be right. If it does not look like the target, the target has changed."""
        match = self.match(frame, self.filter.correct(frame, box), relit)
        self.learn(match)
        if relit or match.evidence < ANCHOR.convinced:
            self.relearn_colours(match.colours)
            self._recent = match.shape
            self._turner = ScaleFilter(frame, box, ROTATION, LEARNING.turn_pixels)
        return match.detection

    def learn_distractor(self, match: Match) -> None:
        """Snapshots share what is known not to be the target."""
        self._distractors.add(match.shape)

    def relearn_colours(self, colours: np.ndarray) -> None:
        self.colours, self._levels = ColourModel(colours), self._levels.copy()
        self._levels[_COLOURS] = np.subtract(self.colours.measure(colours), LEARNING.first_drops[_COLOURS])

    def _match(
        self, detection: Detection, shape: np.ndarray, texture: float, colours: np.ndarray, relit: bool
    ) -> Match:
        measures = self._measure(detection, shape, texture, colours)
        if relit:
            measures[_COLOURS] = self._levels[_COLOURS]
        cues = np.concatenate([measures, measures - self._levels])
        return Match(detection, cues, float(self.evidence.appearance(cues)), shape, texture, colours)

    def _measure(self, detection: Detection, shape: np.ndarray, texture: float, colours: np.ndarray) -> np.ndarray:
        shapes = (
            correlation(self._recent, shape),
            self._own.likeness(shape),
            max(self._distractors.likeness(shape), LEARNING.unrelated),
            math.log(texture + 1),
        )
        return np.array(self.colours.measure(colours) + shapes + self.filter.measure(detection))
