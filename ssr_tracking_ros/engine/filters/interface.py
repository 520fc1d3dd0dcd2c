"""What a tracker needs of a filter. Detection never changes a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ..frame import Frame
from ..geometry import Box
from ..result import ResponseMap


@dataclass(frozen=True)
class Detection:
    box: Box
    peak: float
    """The response at the box. A filter is trained to give 1 for its own samples, and gives less."""
    response: ResponseMap
    sample: Any
    """What the filter saw; only the filter that made it, and its snapshots, can read it."""
    support: float = 0.0
    """Evidence for the box, in log odds, from a second opinion that the filter took."""
    distinction: float = 0.0
    """Further evidence, from how clearly that opinion singles the box out. It counts only for an unseen target."""


class Filter(Protocol):
    def expect(self, frame: Frame, box: Box, thorough: bool = True) -> None:
        """A hint that `detect` will be called with these, which lets several targets share one batch."""

    def detect(self, frame: Frame, box: Box, thorough: bool = True) -> Detection:
        """The best place for a box of this size in the region around it. Unless `thorough`, it may save work."""

    def sweep(self, frame: Frame, boxes: Sequence[Box]) -> list[Detection]:
        """As `detect` for each box, but without favouring the region's centre."""

    def locate(self, detection: Detection, bias: np.ndarray) -> Detection:
        """The peak that is highest once `bias`, shaped like the response, is added."""

    def rescore(self, detection: Detection) -> Detection:
        """What this filter says of the box that one of its snapshots found."""

    def resize(self, frame: Frame, detection: Detection, thorough: bool = True) -> Detection:
        """The detection with its size estimated too. Only when `thorough` may that cost further detections."""

    def remember(self, detection: Detection) -> None:
        """Add the detection's box to the training samples."""

    def learn_target(self) -> None:
        """Update the target filter from the training samples (SSR Eq. 7)."""

    def follow_context(self, previous: Detection, current: Detection) -> Detection:
        """Learn a context filter around the `previous` box (SSR Eq. 8), and apply it to the `current` region."""

    def snapshot(self) -> Filter:
        """An independent copy."""
