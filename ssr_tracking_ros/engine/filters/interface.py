"""What a tracker needs of a filter. Detection never changes a model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from ..frame import ImageView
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
    cues: Mapping[str, float] = field(default_factory=dict)
    """Evidence for the box that only this kind of filter has, by name, in log odds."""


class Filter(Protocol):
    def detect(self, frame: ImageView, box: Box) -> Detection:
        """The best place for a box of this size in the region around it."""

    def sweep(self, frame: ImageView, box: Box) -> Detection:
        """As `detect`, but without favouring the region's centre."""

    def locate(self, detection: Detection, bias: np.ndarray) -> Detection:
        """The peak that is highest once `bias`, shaped like the response, is added."""

    def rescore(self, detection: Detection) -> Detection:
        """What this filter says of the box that one of its snapshots found."""

    def resize(self, frame: ImageView, detection: Detection) -> Detection:
        """The detection with its size estimated by the scale filter, if there is one."""

    def search_scales(self, frame: ImageView, detection: Detection) -> Detection:
        """The best of several sizes, each of which costs a detection, if the filter tries any."""

    def remember(self, detection: Detection) -> None:
        """Add the detection's box to the training samples."""

    def learn_target(self) -> None:
        """Update the target filter from the training samples (SSR Eq. 7)."""

    def follow_context(self, previous: Detection, current: Detection) -> Detection:
        """Learn a context filter around the `previous` box (SSR Eq. 8), and apply it to the `current` region."""

    def snapshot(self) -> Filter:
        """An independent copy."""
