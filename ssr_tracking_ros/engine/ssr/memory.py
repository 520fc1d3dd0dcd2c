"""All that is known of the target's looks, and the evidence that a box holds it."""

from __future__ import annotations

import copy
import dataclasses
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..filters.interface import Detection, Filter
from ..filters.localisation import apce
from ..frame import Frame
from ..geometry import Box
from .colours import ColourModel, histograms
from .shapes import Gallery, correlation, shape_of

Phi = tuple[float, float, float]
"""What the policy reads: the changes of log peak and log APCE, and the evidence."""


class Cues(NamedTuple):
    peak: float
    apce: float
    """Both as logarithms."""
    recent_shape: float
    known_shape: float
    """Correlation with the target's mean shape of late, and with the nearest of all its shapes."""
    other_shape: float
    """Correlation with the nearest shape known not to be the target."""
    colours: float
    contrast: float
    """How much more of the box than of its surroundings has the target's colours."""


@dataclass(frozen=True)
class _Odds:
    """A logistic model of whether a box holds the target, from the cues and their changes from their recent levels."""

    bias: float
    cues: np.ndarray
    changes: np.ndarray


_VERIFIED = _Odds(
    0.58,
    np.array(Cues(peak=0, apce=0.85, recent_shape=0, known_shape=1.6, other_shape=-3.9, colours=0, contrast=2.5)),
    np.array(Cues(peak=0.6, apce=0.45, recent_shape=2, known_shape=0.9, other_shape=-2.1, colours=8.5, contrast=1.3)),
)
_RESPONSE_ALONE = _Odds(-0.5, np.array(Cues(0, 1.3, 0, 0, 0, 0, 0)), np.array(Cues(2, 0.7, 0, 0, 0, 0, 0)))
_FIRST_DROP = Cues(0.37, 1.5, 0.28, 0.25, 0.0, 0.14, 0.08)
"""How far the cues typically settle below their values on the first frame, which matches itself perfectly."""
_UNRELATED = 0.3
"""Any shape correlates about this well with one of a few dozen others."""
_LEVEL_RATES = np.array(Cues(0.05, 0.05, 0.05, 0.05, 0.05, colours=0.01, contrast=0.01))
"""The colours' levels move slowly, or a target could slide behind something unnoticed."""
_SHAPE_RATE = 0.1


@dataclass(frozen=True)
class Sighting:
    detection: Detection
    evidence: float
    """Log odds that the box holds the target."""
    features: Phi
    cues: np.ndarray
    shape: np.ndarray
    colours: np.ndarray

    @property
    def box(self) -> Box:
        return self.detection.box

    def claim(self, tolerance: float = 1.0) -> float:
        """The evidence that an unseen target is here. Only `tolerance` of a second opinion in favour counts."""
        opinion = self.detection.support + self.detection.distinction
        return self.evidence + self.detection.distinction - (1 - tolerance) * max(opinion, 0.0)

    @property
    def sharpness(self) -> float:
        """The response's log APCE."""
        return float(self.cues[Cues._fields.index("apce")])


class TargetMemory:
    def __init__(self, frame: Frame, box: Box, filter: Filter, verified: bool = True) -> None:
        self.filter = filter
        self._odds = _VERIFIED if verified else _RESPONSE_ALONE
        self.colours = ColourModel(frame, box)
        self._recent = shape_of(frame, box)
        self._own, self._others = Gallery(24), Gallery(48)
        self._own.add(self._recent)
        self._frames = 0
        self._levels = np.zeros(len(Cues._fields))
        self.first = dataclasses.replace(filter.detect(frame, box), box=box)
        self._levels = self.examine(frame, self.first).cues - _FIRST_DROP

    def snapshot(self) -> TargetMemory:
        twin = copy.copy(self)
        twin.filter, twin.colours = self.filter.snapshot(), copy.copy(self.colours)
        twin._own, twin._others = self._own.copy(), self._others.copy()
        return twin

    def examine(self, frame: Frame, detection: Detection) -> Sighting:
        box = detection.box
        shape, colours = shape_of(frame, box), histograms(frame, box)
        cues = np.array(
            Cues(
                peak=math.log(max(detection.peak, 0.02)),
                apce=math.log(apce(detection.response.values) + 1),
                recent_shape=correlation(self._recent, shape),
                known_shape=self._own.likeness(shape),
                other_shape=max(self._others.likeness(shape), _UNRELATED),
                colours=self.colours.likeness(colours),
                contrast=self.colours.contrast(colours),
            )
        )
        changes = cues - self._levels
        evidence = float(cues @ self._odds.cues + changes @ self._odds.changes) + self._odds.bias
        evidence += detection.support
        return Sighting(detection, evidence, (changes[0], changes[1], evidence), cues, shape, colours)

    def learn(self, sighting: Sighting) -> None:
        """Take the sighting as the target. Updating the filter from its samples is left to the MDP."""
        self._frames += 1
        self.filter.remember(sighting.detection)
        self.colours.learn(sighting.colours)
        self._own.add(sighting.shape)
        self._recent = self._recent + _SHAPE_RATE * (sighting.shape - self._recent)
        self._levels = self._levels + np.maximum(_LEVEL_RATES, 1 / (self._frames + 3)) * (sighting.cues - self._levels)

    def learn_other(self, frame: Frame, box: Box) -> None:
        self._others.add(shape_of(frame, box))
