"""Whether the box has drifted from the size that the target was given with.

Each size is measured against the last few, so errors add up, and over minutes a box shrinks onto a part of its target.
The first appearance never learns. Whenever the target looks as it did then, that says how large it is.
"""

from __future__ import annotations

import math

from ..frame import ImageView
from ..geometry import Box
from .appearance import Appearance
from .tuning import ORIGIN


class Origin:
    def __init__(self, appearance: Appearance, box: Box) -> None:
        """`appearance` is a snapshot from the first frame, and `box` the first box."""
        self._appearance, self._given = appearance, box
        self._frames = 0
        self._factors: list[float] = []
        """The sizes that it found in the last frames in a row, over the box's."""

    def follow(self, frame: ImageView, box: Box, relit: bool) -> Box | None:
        """The box at its right size, if it has drifted."""
        self._frames += 1
        earlier, self._factors = self._factors, []
        looks, waiting = divmod(self._frames - ORIGIN.first, ORIGIN.every)
        if not earlier and (looks < 0 or waiting):
            return None
        start = earlier[-1] if earlier else ORIGIN.sizes[looks % len(ORIGIN.sizes)]
        shaped = Box.around(box.centre, self._given.size).scaled(start * math.sqrt(box.area / self._given.area))
        filter = self._appearance.filter
        sized = filter.resize(frame, filter.sweep(frame, shaped)).box
        factor = math.sqrt(sized.area / box.area)
        if abs(math.log(factor)) < ORIGIN.least or (earlier and abs(math.log(factor / start)) > ORIGIN.scatter):
            return None
        match = self._appearance.match(frame, filter.detect(frame, sized), relit)
        if match.evidence < ORIGIN.recognised or match.box.overlap(box) < ORIGIN.overlap:
            return None
        if len(earlier) + 1 < ORIGIN.frames:
            self._factors = [*earlier, factor]
            return None
        return Box.around(match.box.centre, box.size).scaled(factor)
