"""All that is known of the target's looks, and how well a box matches it."""

from __future__ import annotations

import copy
import math
from dataclasses import dataclass, replace

import numpy as np

from ..filters.interface import Detection, Filter
from ..filters.localisation import apce
from ..frame import ImageView
from ..geometry import Box
from ..ssr.policy import Phi
from .colours import ColourModel, histograms
from .evidence import CUES, FIRST_DROPS, LEVEL_RATES, log_odds
from .shapes import Gallery, correlation, shape_of

_UNRELATED = 0.3
"""Any shape correlates about this well with one of a few dozen others."""
_SHAPE_RATE = 0.1


@dataclass(frozen=True)
class Match:
    detection: Detection
    cues: dict[str, float]
    evidence: float
    """Log odds that the box holds the target: the sum of the cues."""
    phi: Phi
    values: np.ndarray
    """What each of `CUES` measured."""
    shape: np.ndarray
    colours: np.ndarray

    @property
    def box(self) -> Box:
        return self.detection.box

    @property
    def sharpness(self) -> float:
        """The response's log APCE."""
        return float(self.values[1])


class Appearance:
    def __init__(self, frame: ImageView, box: Box, filter: Filter) -> None:
        self.filter = filter
        self.colours = ColourModel(frame, box)
        self._recent = shape_of(frame, box)
        self._own, self._distractors = Gallery(24), Gallery(48)
        self._own.add(self._recent)
        self._frames = 0
        self._levels = np.zeros(len(CUES))
        self.first = replace(filter.detect(frame, box), box=box)
        self._levels = self.match(frame, self.first).values - FIRST_DROPS

    def snapshot(self) -> Appearance:
        twin = copy.copy(self)
        twin.filter, twin.colours = self.filter.snapshot(), copy.copy(self.colours)
        twin._own, twin._distractors = self._own.copy(), self._distractors.copy()
        return twin

    def match(self, frame: ImageView, detection: Detection) -> Match:
        shape, colours = shape_of(frame, detection.box), histograms(frame, detection.box)
        values = np.array(
            (
                math.log(max(detection.peak, 0.02)),
                math.log(apce(detection.response.values) + 1),
                correlation(self._recent, shape),
                self._own.likeness(shape),
                max(self._distractors.likeness(shape), _UNRELATED),
                self.colours.likeness(colours),
                self.colours.contrast(colours),
            )
        )
        changes = values - self._levels
        cues = {**log_odds(values, changes), **detection.cues}
        evidence = sum(cues.values())
        return Match(detection, cues, evidence, (changes[0], changes[1], evidence), values, shape, colours)

    def learn(self, match: Match) -> None:
        """Take the match as the target. Updating the filter from its samples is left to the MDP."""
        self._frames += 1
        self.filter.remember(match.detection)
        self.colours.learn(match.colours)
        self._own.add(match.shape)
        self._recent = self._recent + _SHAPE_RATE * (match.shape - self._recent)
        self._levels = self._levels + np.maximum(LEVEL_RATES, 1 / (self._frames + 3)) * (match.values - self._levels)

    def learn_distractor(self, frame: ImageView, box: Box) -> None:
        self._distractors.add(shape_of(frame, box))
