"""What a mask is worth. Three sums of cues say whether it is the target, whether the filter's box is, and which of
the two boxes is the better. They are fitted by `training/fit_verdict.py`."""

from __future__ import annotations

import functools
import json
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..geometry import Box
from ..track.evidence import Additive
from .segments import Segment, edges
from .tuning import MASK_GATES, RECORD

FITTED = Path(__file__).with_name("verdict.json")
CUES = (
    "quality",
    "presence",
    "least presence",
    "likeness",
    "recent likeness",
    "colours",
    "hidden",
    "shrinking",
    "deforming",
    "first fit",
    "agreement",
    "outside",
    "filter",
    "filter record",
    "doubt",
    "size",
    "elsewhere",
)
QUESTIONS = "mask", "filter", "better"


class Subject(NamedTuple):
    """What the filter made of the frame, at the place that was cropped."""

    box: Box
    odds: float
    """Its own, without any earlier mask's support."""
    doubt: int
    is_track: bool = True
    """Whether this is the track's own box, and not a candidate elsewhere."""


class Verdict(NamedTuple):
    box: Box
    """The mask's, as a person would draw it."""
    cues: np.ndarray
    mask: float
    filter: float
    better: float
    """Log odds that the mask is the target; that the subject is; and that the mask's box overlaps it more."""
    shown: float
    """Its area, as a share of the largest that was lately seen."""
    is_return: bool
    """Whether the segmenter has lately lost sight of the target, so that this may be anything that came by."""


class MaskRecord:
    """What the masks of one target have been like."""

    def __init__(self, first: Segment, box: Box) -> None:
        self._first_looks = self._looks = _distinctive(first)
        self._first_colours = self._colours = first.colours
        self._margins = RECORD.margins * ((edges(box) - edges(first.box)) / np.tile(first.box.size, 2)).clip(-1, 1)
        self._fit, self._size = first.box.overlap(box), np.log(first.box.size)
        self._filter_odds, self._deforming = RECORD.first_filter_odds, RECORD.first_deforming
        self._presence = math.inf
        """The least since the filter last vouched for a mask."""
        self.area = first.area
        """The largest of recent masks."""

    def zoom(self, factor: float) -> None:
        self._size, self.area = self._size + math.log(factor), self.area * factor**2

    def as_drawn(self, box: Box) -> Box:
        left, top, right, bottom = (self._margins * np.tile(box.size, 2)).tolist()
        width, height = max(box.width + right - left, box.width / 4), max(box.height + bottom - top, box.height / 4)
        return Box(box.x + left, box.y + top, width, height)

    def weigh(self, segment: Segment, subject: Subject) -> Verdict:
        """The record then takes in what was believed."""
        box, growth = self.as_drawn(segment.box), np.log(segment.box.size) - self._size
        outward = ((edges(box) - edges(subject.box)) / np.tile(subject.box.size, 2) * (-1, -1, 1, 1)).clip(-1, 1)
        looks, colours, agreement = _distinctive(segment), segment.colours, box.overlap(subject.box)
        shown, presence = segment.area / self.area, min(segment.mask.presence, self._presence + RECORD.recovery)
        cues = np.array(
            (
                segment.mask.quality,
                segment.mask.presence,
                presence,
                looks @ self._first_looks,
                looks @ _unit(self._looks),
                np.sqrt(colours * (self._first_colours + self._colours) / 2).sum(),
                max(-math.log(shown), 0.0),
                max(-growth.sum(), 0.0),
                self._deforming,
                self._fit,
                agreement,
                outward.max(),
                subject.odds,
                self._filter_odds,
                math.log1p(subject.doubt),
                math.log(subject.box.area) / 2,
                not subject.is_track,
            )
        )
        is_mask, is_subject, better = (float(model(cues)) for model in sums())
        self._filter_odds += RECORD.rate * (subject.odds - self._filter_odds)
        if subject.is_track:
            self._presence = segment.mask.presence if subject.odds > RECORD.vouches and agreement > 0.5 else presence
        if is_mask > MASK_GATES.show:
            self._deforming += RECORD.rate * (abs(growth[0] - growth[1]) - self._deforming)
            self._size = self._size + growth / 2
        is_return = presence < RECORD.present
        if is_mask > MASK_GATES.remember + MASK_GATES.returning * is_return:
            self._looks = self._looks + RECORD.rate * (looks - self._looks)
            self._colours = self._colours + RECORD.rate * (colours - self._colours)
            self.area = max(self.area * RECORD.fading, segment.area)
        return Verdict(box, cues, is_mask, is_subject, better, shown, is_return)


def _distinctive(segment: Segment) -> np.ndarray:
    """Any two objects have much in common in the encoder's features. This is what is left without that."""
    return _unit(segment.looks - _usual_looks())


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / (np.linalg.norm(vector) + 1e-6)


@functools.cache
def _usual_looks() -> np.ndarray:
    return np.array(json.loads(FITTED.read_text())["usual looks"])


@functools.cache
def sums() -> list[Additive]:
    models = json.loads(FITTED.read_text())
    return [Additive(CUES, **models[question]) for question in QUESTIONS]
