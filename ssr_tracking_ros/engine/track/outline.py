"""What the blob of the target's colours says of its box, where the target deforms and a filter cannot tell."""

from __future__ import annotations

from statistics import median

import numpy as np

from ..frame import ImageView
from ..geometry import Box, ramp, rotated
from .colours import ColourModel
from .tuning import OUTLINE


class Outline:
    """The filter keeps the first box's aspect ratio. Only the reported box is stretched, so no error feeds back."""

    def __init__(self, frame: ImageView, box: Box, colours: ColourModel, reshaping: float) -> None:
        self._first, self._reshaping = colours.blob(frame, box)[0], reshaping
        self.reset()

    def reset(self) -> None:
        self._stretch = np.zeros(2)
        """Logarithms of the blob's width and height in the box, over what they were at first."""

    def follow(self, frame: ImageView, box: Box, colours: ColourModel, sharpness: float) -> Box:
        """The box drawn towards the blob, which undoes the filter's drift. `sharpness` is the response's log APCE."""
        if not frame.colour or box.share_in_view(frame.shape) < 0.95:  # grey levels and repeated edges mislead
            return box
        edges, contrast = colours.blob(frame, box)
        left, top, right, bottom = (edges - self._first).tolist()
        # An occluder moves one edge. Drift moves two opposite ones the same way, and a change of shape opposite ways.
        # One is enough only where the filter is unsure, since a target that deforms is lopsided too.
        unsure, axes = ramp(sharpness, OUTLINE.sharp, OUTLINE.sharp - 1), ((left, right), (top, bottom))
        growth = [unsure * (b - a) + (1 - unsure) * median((-a, b, 0)) for a, b in axes]
        stretch = np.log1p(growth / (self._first[2:] - self._first[:2]))
        self._stretch += OUTLINE.stretch_rate * (ramp(contrast, *OUTLINE.stretching) * stretch - self._stretch)
        x, y = (OUTLINE.pull * ramp(contrast, *OUTLINE.pulling) * median((a, b, unsure * (a + b) / 2)) for a, b in axes)
        return box.moved(rotated(x * box.width, y * box.height, frame.angle))

    def reshaped(self, box: Box) -> Box:
        return Box.around(box.centre, np.exp(self._reshaping * self._stretch) * box.size)
