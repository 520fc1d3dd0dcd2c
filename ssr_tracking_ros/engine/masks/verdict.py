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
from .segments import Segment
from .tuning import CROP, MASK_GATES

FITTED = Path(__file__).with_name("verdict.json")
CUES = (
    "quality",
    "presence",
    "likeness",
    "shrinking",
    "deforming",
    "agreement",
    "one edge",
    "outside",
    "filter",
    "filter record",
    "doubt",
    "size",
)
QUESTIONS = "mask", "filter", "better"


class Subject(NamedTuple):
    """What the filter made of the frame, at the place that was cropped."""

    box: Box
    odds: float
    """Its own, without any earlier mask's support."""
    doubt: int


class Verdict(NamedTuple):
    box: Box
    """The mask's, as a person would draw it."""
    cues: np.ndarray
    mask: float
    filter: float
    better: float
    """Log odds that the mask is the target; that the subject is; and that the mask's box overlaps it more."""


class MaskRecord:
    """What the masks of one target have been like."""

    def __init__(self, first: Segment, box: Box) -> None:
        self._first = first.descriptor
        self._margins = CROP.margins * ((_edges(box) - _edges(first.box)) / np.tile(first.box.size, 2)).clip(-1, 1)
        self._recent_size = np.log(first.box.size)
        self._filter_odds, self._deforming = 2.5, 0.1

    def zoom(self, factor: float) -> None:
        self._recent_size = self._recent_size + math.log(factor)

    def as_drawn(self, box: Box) -> Box:
        left, top, right, bottom = (self._margins * np.tile(box.size, 2)).tolist()
        width, height = max(box.width + right - left, box.width / 4), max(box.height + bottom - top, box.height / 4)
        return Box(box.x + left, box.y + top, width, height)

    def weigh(self, segment: Segment, subject: Subject) -> Verdict:
        """The record then takes in what was believed."""
        box, growth = self.as_drawn(segment.box), np.log(segment.box.size) - self._recent_size
        inward = ((_edges(box) - _edges(subject.box)) / np.tile(subject.box.size, 2) * (1, 1, -1, -1)).clip(-1, 1)
        cues = np.array(
            (
                segment.mask.quality,
                segment.mask.presence,
                segment.descriptor @ self._first,
                max(-growth.sum(), 0.0),
                self._deforming,
                box.overlap(subject.box),
                inward.max() - np.sort(np.abs(inward))[-2],  # an occluder moves one edge
                -inward.min(),
                subject.odds,
                self._filter_odds,
                math.log1p(subject.doubt),
                math.log(subject.box.area) / 2,
            )
        )
        verdict, rate = Verdict(box, cues, *(float(model(cues)) for model in _fitted())), CROP.record_rate
        self._filter_odds += rate * (subject.odds - self._filter_odds)
        if verdict.mask > MASK_GATES.show:
            self._deforming += rate * (abs(growth[0] - growth[1]) - self._deforming)
            self._recent_size = self._recent_size + growth / 2
        return verdict


def _edges(box: Box) -> np.ndarray:
    return np.array((box.x, box.y, box.x + box.width, box.y + box.height))


@functools.cache
def _fitted() -> list[Additive]:
    models = json.loads(FITTED.read_text())
    return [Additive(CUES, **models[question]) for question in QUESTIONS]
