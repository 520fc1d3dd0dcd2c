"""The scale filter of DSST and ECO-HC: a one-dimensional correlation filter over sizes, shapes or angles."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..features.hog import hog_batch
from ..frame import ImageView
from ..geometry import Box
from ..kernels.spectra import cross_power, slid
from ..kernels.vectors import blended, mix_rows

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
    def __init__(self, frame: ImageView, box: Box, axis: Axis, pixels: int = TEMPLATE_PIXELS) -> None:
        """Each size is resampled to at most about this many `pixels`."""
        self._axis = axis
        shrink = min(1.0, np.sqrt(pixels / box.area))
        rows, columns = (max(2, round(side * shrink / _CELL)) * _CELL for side in (box.height, box.width))
        self._shape = rows, columns
        steps = np.arange(axis.samples) - axis.samples // 2
        factors = np.exp(np.outer(steps, axis.step[:2]))
        self._regions = np.column_stack([-factors / 2, factors, steps * axis.step[2]])
        waves = 2 * np.pi * np.arange(axis.samples // 2 + 1) / axis.samples
        analysis = np.exp(-1j * np.outer(waves, steps))
        self._label = (analysis @ np.exp(-0.5 * (steps / axis.label_width) ** 2)).real
        self._label[1:] *= 2  # each of these stands for its conjugate too
        analysis *= np.hanning(axis.samples)
        self._analysis = np.vstack([analysis.real, analysis.imag])
        self._offsets = np.linspace(steps[0], steps[-1], (axis.samples - 1) * _FINE + 1)
        self._synthesis = np.exp(1j * np.outer(self._offsets, waves))
        self._template = mix_rows(self._analysis, self._features(frame, box))
        self._energy = cross_power(self._template, self._template).real

    def fit(self, frame: ImageView, box: Box) -> tuple[np.ndarray, tuple[np.ndarray, float]]:
        """The changes of the box's log width, log height and angle, and a sample for `learn`."""
        features = self._features(frame, box)
        products = cross_power(self._template, mix_rows(self._analysis, features))
        response = (self._synthesis @ (self._label * products / (self._energy + _RIDGE))).real
        offset = float(self._offsets[response.argmax()]) if response.max() > 1e-6 else 0.0
        return np.multiply(self._axis.step, offset), (features, offset)

    def learn(self, sample: tuple[np.ndarray, float]) -> None:
        """Sliding the fitted sample along the axis saves cutting a new one. No array is written to."""
        features, offset = sample
        spectrum = mix_rows(slid(self._analysis, offset), features)
        self._template = blended(self._template, spectrum, _RATE)
        self._energy = self._energy + _RATE * (cross_power(spectrum, spectrum).real - self._energy)

    def _features(self, frame: ImageView, box: Box) -> np.ndarray:
        regions = self._regions * (*box.size, *box.size, 1) + (*box.centre, 0, 0, frame.angle)
        return hog_batch(frame.patches(regions, self._shape, colour=False), _CELL).reshape(len(regions), -1)
