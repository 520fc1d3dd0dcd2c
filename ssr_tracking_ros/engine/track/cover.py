"""How much of the box holds something that came in from outside it. What was beside the target is not the target.

A passer-by that looks like the target, or is learned as it comes, leaves the other cues as they were. But it can be
followed in: each point of the box is traced back by optical flow, and inherits what was known of its earlier place.
"""

from __future__ import annotations

import cv2
import numpy as np

from ..frame import ImageView
from ..geometry import Box
from ..kernels.flow import likeness, optical_flow
from .tuning import COVER

_CELLS = np.dstack(np.meshgrid(*[np.arange(COVER.cells, dtype=np.float32)] * 2))
_OFFSETS = (_CELLS.reshape(-1, 2) + 0.5) / COVER.cells - 0.5
_POINTS = COVER.side_pixels * (1 + _OFFSETS) - 0.5
"""In a grey patch of twice the box."""
_WEIGHTS = np.exp(-0.5 * np.square(_OFFSETS / COVER.middle).sum(1))
_WEIGHTS = np.float32(_WEIGHTS / _WEIGHTS.sum())


class Cover:
    def __init__(self) -> None:
        self._patch: np.ndarray | None = None
        self._foreign, self._frames = np.zeros(_CELLS.shape[:2], np.float32), 0
        self.share = self.worst = 0.0
        """Of the box's middle: now, and the most lately."""

    def follow(self, frame: ImageView, box: Box) -> None:
        """Call it for each frame."""
        self._frames += 1
        if self._frames % COVER.every != 1:
            return
        before, self._patch = self._patch, frame.patch(box.scaled(2), (2 * COVER.side_pixels,) * 2, colour=False)[0]
        if before is None:
            return
        places, found = optical_flow(self._patch, before, _POINTS, COVER.window, 2, 4, 0.05, 0.1)
        cells = _CELLS + (places - _POINTS).reshape(_CELLS.shape) * (COVER.cells / COVER.side_pixels)
        # A poor match is mostly of the target, coming out from behind something.
        alike = likeness(self._patch, before, _POINTS, places, COVER.window, COVER.noise)
        kept = np.minimum(COVER.leniency * alike, COVER.kept * found, dtype=np.float32).reshape(self._foreign.shape)
        self._foreign = kept * cv2.remap(self._foreign, cells, None, cv2.INTER_LINEAR, borderValue=1)
        self.share = float(self._foreign.ravel() @ _WEIGHTS)
        self.worst = max(self.share, COVER.worst_kept * self.worst)
