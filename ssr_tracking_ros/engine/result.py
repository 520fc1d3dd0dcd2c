"""What a tracker says about one frame."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from .geometry import Box
from .silhouette import Silhouette


class Status(IntEnum):
    """Whether the box is a sighting. The values are those of the `Track` message."""

    LOST = 0
    OCCLUDED = 1
    """Not seen; the box is placed by context or motion."""
    TRACKING = 2


class MdpState(IntEnum):
    """The SSR paper's selector s (Eq. 6): which filter learned from this frame."""

    CONTEXT = -1
    NO_UPDATE = 0
    TARGET = 1


@dataclass(frozen=True)
class ResponseMap:
    """A filter's score for each position of the target's centre, laid out like the image."""

    values: np.ndarray
    region: Box
    """The part of the image that `values` covers; it may reach outside."""


@dataclass(frozen=True)
class Responses:
    target: ResponseMap
    context: ResponseMap | None = None


@dataclass(frozen=True)
class Result:
    box: Box
    """Always finite, and always the best guess, whatever the status."""
    status: Status
    mdp_state: MdpState
    confidence: float
    """From 0 to 1; at least 0.5 exactly when the status is TRACKING."""
    responses: Responses
    velocity: tuple[float, float] | None = None
    """Of the box's centre, in pixels a second; None while LOST, or without timestamps."""
    angle: float | None = None
    """The target's turn in the image since its start, in radians, anticlockwise as seen. None without SSR."""
    cues: Mapping[str, float] = field(default_factory=dict)
    """What each cue adds to the log odds that the best candidate is the target. Empty without SSR."""
    silhouette: Silhouette | None = None
    """The mask in its small form, which also gives outlines."""

    @cached_property
    def mask(self) -> np.ndarray | None:
        """A bool array of the image's height and width. None without the segmenter, and while it has no mask."""
        return self.silhouette.mask() if self.silhouette else None


def apart(results: Collection[Result]) -> list[Result]:
    """The results for one image, with no pixel in two masks."""
    masked = [result.silhouette for result in results if result.silhouette]
    if len(masked) < 2:
        return list(results)
    return [replace(one, silhouette=one.silhouette.among(masked)) if one.silhouette else one for one in results]
