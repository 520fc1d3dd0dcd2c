"""The scale filter of DSST and ECO-HC: a one-dimensional correlation filter over sizes, shapes or angles."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass

import numpy as np

from ..frame import ImageView
from ..geometry import Box
from ..kernels.scales import Pyramid

TEMPLATE_PIXELS = 768
_CELL = 4
_RIDGE = 0.01
_RATE = 0.025
_FINE = 16
"""Points of the interpolated response for each sample."""


@dataclass(frozen=True)
class Axis:
    """A direction in which a box can change."""

    samples: int
    step: tuple[float, float, float]
    """Logarithm of the ratio of neighbouring samples' widths and of their heights, and the angle between them."""
    label_width: float = 0.9
    """In samples."""


SCALE = Axis(17, (0.0384, 0.0384, 0.0))
ASPECT = Axis(9, (0.04, -0.04, 0.0), 0.8)
ROTATION = Axis(9, (0.0, 0.0, 0.09), 0.8)


class ScaleFilter:
    """Its arrays are replaced, never written to, so a shallow copy is independent."""

    def __init__(self, frame: ImageView, box: Box, axis: Axis, pixels: int = TEMPLATE_PIXELS, span: float = 1) -> None:
        """It reads the share `span` of each box's sides, resampled to at most about this many `pixels`."""
        self._axis, self._span = axis, span
        part = self._part(box)
        shrink = min(1.0, math.sqrt(pixels / part.area))
        rows, columns = (max(2, round(side * shrink / _CELL)) * _CELL for side in (part.height, part.width))
        steps, analysis, synthesis = _tables(axis)
        self._pyramid = Pyramid(steps, analysis, synthesis, rows, columns)
        self._template, self._energy = self._pyramid.blank()
        self.learn(self.fit(frame, box)[1], 1.0)

    def fit(self, frame: ImageView, box: Box) -> tuple[tuple[float, float, float], tuple[np.ndarray, float]]:
        """The changes of the box's log width, log height and angle, and a sample for `learn`."""
        part = self._part(box)
        features, point = self._pyramid.fit(frame.source, part, frame.angle, self._template, self._energy, _RIDGE)
        offset = point / _FINE
        wider, higher, turn = self._axis.step
        return (wider * offset, higher * offset, turn * offset), (features, offset)

    def learn(self, sample: tuple[np.ndarray, float], rate: float = _RATE) -> None:
        """Sliding the fitted sample along the axis saves cutting a new one."""
        self._template, self._energy = self._pyramid.learn(*sample, self._template, self._energy, rate)

    def _part(self, box: Box) -> Box:
        return box if self._span == 1 else box.scaled(self._span)


@functools.cache
def _tables(axis: Axis) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each sample's step from the box; their windowed transform; and from that, times the label, to the response."""
    steps = np.arange(axis.samples) - axis.samples // 2
    waves = 2 * np.pi * np.arange(axis.samples // 2 + 1) / axis.samples
    analysis = np.exp(-1j * np.outer(waves, steps))
    label = (analysis @ np.exp(-0.5 * (steps / axis.label_width) ** 2)).real
    label[1:] *= 2  # each of these stands for its conjugate too
    analysis *= np.hanning(axis.samples)
    offsets = np.linspace(steps[0], steps[-1], (axis.samples - 1) * _FINE + 1)
    synthesis = label[:, None] * np.exp(1j * np.outer(waves, offsets))
    return (
        np.column_stack([np.exp(np.outer(steps, axis.step[:2])), steps * axis.step[2]]),
        np.vstack([analysis.real, analysis.imag]).astype(np.float32),
        np.vstack([synthesis.real, -synthesis.imag]).astype(np.float32),
    )
