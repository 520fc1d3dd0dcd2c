"""Where the target's edges are, when it deforms, turns or comes nearer faster than a filter's template can follow.

A small regression, fitted by `training/fit_evidence.py`, says how far each edge of the filter's box is from the
target's. It sees no pixels, only which parts of the surroundings belong to the target, so it knows no kinds of object.
"""

from __future__ import annotations

import cmath
import functools
import json
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..features.foreground import Foreground, glimpse
from ..frame import ImageView
from ..geometry import MIN_BOX_SIDE, Box, rotated
from ..kernels.foreground import PATCH_SIDE, Edges, perceptron
from ..scene import CameraChange
from .tuning import OUTLINE

FITTED = Path(__file__).with_name("outline.json")


@functools.cache
def fitted() -> np.ndarray:
    return np.array(json.loads(FITTED.read_text())["units"], np.float32)


class Outline:
    """Offsets are of the left, top, right and bottom edges: outwards, in sides of the box."""

    def __init__(self, frame: ImageView, box: Box, foreground: Foreground, reshaping: float) -> None:
        self._edges = Edges(glimpse(frame, box), foreground.chances)
        self._reshaping, self._frames, self._image = reshaping, 0, frame.bounds
        self._parts = self._given = self._pending = [0.0] * 4
        """The smoothed `_parts`; the recent sum of the offsets given to the filter; and those left for the report."""
        self.seen = box, frame.angle
        """The last box that was measured, and its angle."""
        self.cues: np.ndarray | None = None
        """What the regression was told of it."""

    def follow(
        self, frame: ImageView, box: Box, foreground: Foreground, camera: CameraChange | None, looks: Sequence[float]
    ) -> Box:
        """The box for the filter to learn. `camera` is the change since the last call, if that was a frame ago."""
        self._frames += 1
        shared = *looks, min(math.log(self._frames), OUTLINE.settled), frame.colour
        room = [min(max(side, -0.5), 0.5) for side in _room(box, frame.bounds)]
        others = [(room[edge], room[edge - 2], self._given[edge], *shared) for edge in range(4)]
        warp = _warp(box, frame.angle, camera, *self.seen) if camera and camera.known else None
        self.cues = self._edges.measure(glimpse(frame, box), foreground.chances, warp, others)
        self.seen = box, frame.angle
        low, high = OUTLINE.limits
        offsets = [min(max(offset, low), high) for offset in perceptron(self.cues, fitted())]
        parts = _parts(offsets)
        self._parts = [old + rate * (new - old) for old, new, rate in zip(self._parts, parts, OUTLINE.smoothing)]
        # A slight bias would add up in the filter's memory, so the filter is given only what is well beyond one.
        steady = zip((*parts[:2], *self._parts[2:]), OUTLINE.feedback)
        given = self._from_parts(*(gain * _beyond(part, least) for part, (least, gain) in steady))
        self._given = [OUTLINE.given_kept * old + new for old, new in zip(self._given, given)]
        shown = self._from_parts(*map(_beyond, self._parts, OUTLINE.jitter))
        self._pending = [whole - part for whole, part in zip(shown, given)]
        return self._with_offsets(box, given, frame.angle)

    def reported(self, box: Box, angle: float) -> Box:
        """The filter's box, with the rest of the offsets."""
        return self._with_offsets(box, self._pending, angle)

    def _with_offsets(self, box: Box, offsets: Sequence[float], angle: float) -> Box:
        (left, top, right, bottom), (width, height) = offsets, box.size
        size = _grown(width, left + right, self._image.width), _grown(height, top + bottom, self._image.height)
        shift = rotated((right - left) / 2 * width, (bottom - top) / 2 * height, angle)
        return Box.around(box.centre, size).moved(shift)

    def _from_parts(self, x: float, y: float, size: float, aspect: float) -> list[float]:
        wider, higher = (size + self._reshaping * aspect) / 2, (size - self._reshaping * aspect) / 2
        return [wider - x, higher - y, wider + x, higher + y]


def _parts(offsets: Sequence[float]) -> tuple[float, float, float, float]:
    """A shift along each axis, a growth, and a change of the aspect ratio."""
    left, top, right, bottom = offsets
    return (right - left) / 2, (bottom - top) / 2, (left + right + top + bottom) / 2, (left + right - top - bottom) / 2


def _beyond(value: float, least: float) -> float:
    return math.copysign(max(abs(value) - least, 0.0), value)


def _grown(side: float, growth: float, most: float) -> float:
    """No further towards vanishing, or outgrowing the image."""
    return min(max(side * (1 + growth), min(side, MIN_BOX_SIDE)), max(side, most))


def _room(box: Box, image: Box) -> tuple[float, ...]:
    """From each edge to the image's."""
    x, y, width, height = box
    return x / width, y / height, (image.width - x) / width - 1, (image.height - y) / height - 1


def _warp(box: Box, angle: float, camera: CameraChange, before: Box, angle_before: float) -> list[float]:
    """From the pixels of a glimpse of `box` to those that showed the same scene in a glimpse of `before`."""
    half, back = PATCH_SIDE / 2, cmath.rect(1, angle_before)
    turn = cmath.rect(1 / half, -angle) / camera.scale * back
    across, down = turn * box.width, turn * box.height * 1j
    middle = ((complex(*box.centre) - camera.shift) / camera.scale - complex(*before.centre)) * back
    steps = across, down, middle - (half - 0.5) * (across + down)
    rows = [step.real * half / before.width for step in steps] + [step.imag * half / before.height for step in steps]
    rows[2] += half - 0.5
    rows[5] += half - 0.5
    return rows
