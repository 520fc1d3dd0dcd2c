"""What a tracker needs of a filter. Detection never changes a model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ..features.foreground import Foreground
from ..frame import ImageView
from ..geometry import Box
from ..result import ResponseMap


@dataclass(slots=True)
class Detection:
    """Never changed once made. It is not frozen, since that would make it several times as slow to make."""

    box: Box
    peak: float
    """The response at the box. A filter is trained to give 1 for its own samples, and gives less."""
    response: ResponseMap
    sample: Any
    """What the filter saw; only the filter that made it, and its snapshots, can read it."""
    angle: float
    """Of the view that it was found in. The box and the response are turned by this about their centres."""

    def at(self, box: Box) -> Detection:
        return Detection(box, self.peak, self.response, self.sample, self.angle)


class Filter(Protocol):
    def detect(self, frame: ImageView, box: Box) -> Detection:
        """The best place for a box of this size in the region around it."""

    def sweep(self, frame: ImageView, box: Box) -> Detection:
        """As `detect`, but without favouring the region's centre."""

    def locate(self, detection: Detection, bias: np.ndarray | int | None = None) -> Detection:
        """The peak that is highest once `bias`, shaped like the response, is added; or that at its flat index."""

    def measure(self, detection: Detection) -> tuple[float, ...]:
        """The logarithms of the peak and of its APCE over a perfect response's; a pair for each response."""

    def rescore(self, detection: Detection) -> Detection:
        """What this filter says of the box that one of its snapshots found."""

    def resize(self, frame: ImageView, detection: Detection) -> Detection:
        """The detection with its size estimated by the scale filter, if there is one."""

    def search_scales(self, frame: ImageView, detection: Detection) -> Detection:
        """The best of several sizes, each of which costs a detection, if the filter tries any."""

    def remember(self, detection: Detection) -> None:
        """Add the detection's box to the training samples. It may have been moved or resized since it was found."""

    def guide(self, foreground: Foreground) -> None:
        """Read later images with these chances of being the target, if they are among its features."""

    def correct(self, frame: ImageView, box: Box, is_certain: bool = False) -> Detection:
        """Learn that the target is in `box`, with more weight the more the filter disagrees, and if it is certain."""

    def learn_target(self) -> None:
        """Update the target filter from the training samples (SSR Eq. 7)."""

    def follow_context(self, previous: Detection, current: Detection) -> Detection:
        """Learn a context filter around the `previous` box (SSR Eq. 8), and apply it to the `current` region."""

    def snapshot(self) -> Filter:
        """An independent copy."""
