"""The scale filter of DSST and ECO-HC: a one-dimensional correlation filter over box sizes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..features.hog import hog_batch
from ..frame import Frame
from ..geometry import Box

_AREA, _CELL = 512, 4
_RIDGE = 0.01
_RATE = 0.025
_GAIN = 1.0
_FINE = 16
"""Points of the interpolated response for each sample."""


@dataclass(frozen=True)
class Axis:
    """A direction in which a box can change."""

    samples: int
    step: tuple[float, float]
    """Logarithm of the ratio of neighbouring samples' widths, and of their heights."""
    label_width: float = 1.0625
    """In samples."""


SCALE = Axis(17, (0.0384, 0.0384))
ASPECT = Axis(9, (0.04, -0.04), 0.8)


class ScaleFilter:
    def __init__(self, frame: Frame, box: Box, axis: Axis) -> None:
        self._axis = axis
        shrink = min(1.0, np.sqrt(_AREA / box.area))
        rows, columns = (max(2, round(side * shrink / _CELL)) * _CELL for side in (box.height, box.width))
        self._shape = rows, columns
        steps = np.arange(axis.samples) - axis.samples // 2
        self._factors = np.exp(np.outer(steps, axis.step))
        self._waves = 2 * np.pi * np.arange(axis.samples // 2 + 1) / axis.samples
        analysis = np.exp(-1j * np.outer(self._waves, steps))
        self._label = (analysis @ np.exp(-0.5 * (steps / axis.label_width) ** 2)).real
        self._label[1:] *= 2  # each of these stands for its conjugate too
        analysis *= np.hanning(axis.samples)
        self._analysis = np.vstack([analysis.real, analysis.imag]).astype(np.float32)
        self._offsets = np.linspace(steps[0], steps[-1], (axis.samples - 1) * _FINE + 1)
        self._synthesis = np.exp(1j * np.outer(self._offsets, self._waves))
        self._template = self._spectrum(self._features(frame, box))
        self._energy = _energy(self._template)

    def fit(self, frame: Frame, box: Box) -> tuple[np.ndarray, tuple[np.ndarray, float]]:
        """The factors by which the box's width and height should change, and a sample for `learn`."""
        features = self._features(frame, box)
        products = np.einsum("ij,ij->i", self._template.conj(), self._spectrum(features))
        response = (self._synthesis @ (self._label * products / (self._energy + _RIDGE))).real
        offset = float(self._offsets[response.argmax()]) if response.max() > 1e-6 else 0.0
        return np.exp(np.multiply(self._axis.step, offset * _GAIN)), (features, offset)

    def learn(self, sample: tuple[np.ndarray, float]) -> None:
        """Sliding the fitted sample along the axis saves cutting a new one."""
        features, offset = sample
        steps = np.arange(len(features))
        source = np.clip(steps + offset, 0, steps[-1])
        slide = np.maximum(1 - np.abs(source[:, None] - steps), 0).astype(np.float32)
        spectrum = self._spectrum(slide @ features)
        self._template = self._template + _RATE * (spectrum - self._template)
        self._energy = self._energy + _RATE * (_energy(spectrum) - self._energy)

    def _features(self, frame: Frame, box: Box) -> np.ndarray:
        sizes = self._factors * box.size
        patches = frame.patches(np.hstack([box.centre - sizes / 2, sizes]), self._shape, colour=False)
        return hog_batch(patches, _CELL).reshape(len(sizes), -1)

    def _spectrum(self, features: np.ndarray) -> np.ndarray:
        parts = self._analysis @ features
        spectrum = np.empty((len(parts) // 2, parts.shape[1]), np.complex64)
        spectrum.real, spectrum.imag = parts[: len(spectrum)], parts[len(spectrum) :]
        return spectrum


def _energy(spectrum: np.ndarray) -> np.ndarray:
    parts = spectrum.view(np.float32)
    energy: np.ndarray = np.einsum("ij,ij->i", parts, parts)
    return energy
