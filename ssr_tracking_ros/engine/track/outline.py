"""Where the target's edges are, when it deforms, turns or comes nearer faster than a filter's template can follow.

A small regression, fitted by `training/fit_evidence.py`, says how far each edge of the filter's box is from the
target's. It sees no pixels, only which parts of the surroundings belong to the target, so it knows no kinds of object.
"""

from __future__ import annotations

import functools
import json
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..features.foreground import Foreground, glimpse
from ..frame import ImageView
from ..geometry import MIN_BOX_SIDE, Box
from ..kernels.foreground import PATCH_SIDE, Edges, perceptron
from ..kernels.outline import Offsets, scene_warp
from ..scene import CameraChange
from .tuning import OUTLINE

FITTED = Path(__file__).with_name("outline.json")


@functools.cache
def fitted() -> np.ndarray:
    return np.array(json.loads(FITTED.read_text())["units"], np.float32)


class Outline:
    def __init__(self, frame: ImageView, box: Box, foreground: Foreground, reshaping: float) -> None:
        self._edges = Edges(glimpse(frame, box), foreground.chances)
        self._offsets, self._frames = Offsets(OUTLINE, reshaping, MIN_BOX_SIDE, frame.bounds.size), 0
        self.seen = box, frame.angle
        """The last box that was measured, and its angle."""
        self.cues: np.ndarray | None = None
        """What the regression was told of it."""

    def follow(
        self, frame: ImageView, box: Box, foreground: Foreground, camera: CameraChange | None, looks: Sequence[float]
    ) -> Box:
        """The box for the filter to learn. `camera` is the change since the last call, if that was a frame ago."""
        self._frames += 1
        others = self._offsets.cues(box, (*looks, min(math.log(self._frames), OUTLINE.settled), frame.colour))
        warp = None
        if camera and camera.known:
            warp = scene_warp(box, frame.angle, camera.scale, camera.shift, *self.seen, PATCH_SIDE)
        self.cues = self._edges.measure(glimpse(frame, box), foreground.chances, warp, others)
        self.seen = box, frame.angle
        return Box(*self._offsets.take(perceptron(self.cues, fitted()), box, frame.angle))

    def reported(self, box: Box, angle: float) -> Box:
        """The filter's box, with the rest of the offsets."""
        return Box(*self._offsets.rest(box, angle))
