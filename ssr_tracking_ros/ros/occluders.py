"""In one depth image, a post in front of a target looks like a target that is a post. Its past tells them apart."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..engine.follower import Report
from ..engine.geometry import Box
from ..engine.result import Status
from .locator import Location

_NEARER = 0.8
"""A range below this share of what the box's size implies is of something in front."""
_LONGEST = 10.0
"""Seconds. Such a range is withheld for as long as the target's own had been known, but no longer than this."""
_SAME_BOX = 0.3
"""A box that overlaps the last one by less has been corrected, or found again."""


@dataclass
class _Past:
    box: Box
    seconds: float
    size: float = 0.0
    """The last range that was believed, times the box's mean side then."""
    credit: float = 0.0

    def believes(self, size: float, gap: float) -> bool:
        if size < _NEARER * self.size and self.credit > 0:
            self.credit -= gap
            return False
        is_same = _NEARER * size < self.size < size / _NEARER
        self.size, self.credit = size, min(self.credit + gap, _LONGEST) if is_same else 0.0
        return True


class Occluders:
    """One thread at a time may use it."""

    def __init__(self) -> None:
        self._pasts: dict[int, _Past] = {}  # by serial

    def removed(self, seconds: float, reports: Sequence[Report], locations: Sequence[Location]) -> list[Location]:
        """The locations, less each position that is an occluder's. `seconds` never run backwards."""
        known, self._pasts, kept = self._pasts, {}, []
        for report, location in zip(reports, locations):
            box, past = report.result.box, known.get(report.serial)
            if not past or report.result.status is Status.LOST or box.overlap(past.box) < _SAME_BOX:
                past = _Past(box, seconds)
            self._pasts[report.serial], gap, past.box, past.seconds = past, seconds - past.seconds, box, seconds
            is_hidden = location.position is not None and not past.believes(
                float(np.linalg.norm(location.position)) * math.sqrt(box.area), gap
            )
            kept.append(Location(location.ray) if is_hidden else location)
        return kept
