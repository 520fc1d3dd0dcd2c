"""One level of the residual network: a correlation filter as a convolution, and a branch for what it misses."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy.fft

from .inputs import Input

_HIDDEN = 16
RIDGE = 0.005
"""The lambda of Eq. 1."""
_BRANCH_RATE = 0.05
_MOMENTUM = 0.9
_DAMPING = 0.1
"""Of the mean energy. It keeps frequencies that hold only noise from getting huge steps."""


@dataclass(frozen=True)
class Pass:
    """A batch's way through a `ResidualFilter`."""

    inputs: Input
    activations: list[np.ndarray]
    """What each layer of the branch read."""
    outputs: np.ndarray
    """(2, batch, rows, columns): the filter's and the branch's. Their sum is the response."""


class ResidualFilter:
    """The branch is three 1x1 convolutions with ReLUs between them. It and the kernel start with no output."""

    def __init__(self, support: np.ndarray, channels: int, random: np.random.Generator) -> None:
        self._support = support[..., None]
        self.kernel = np.zeros((*support.shape, channels), np.float32)
        self._spectrum = _transform(self.kernel).conj()
        shapes = (channels, _HIDDEN), (_HIDDEN, _HIDDEN)
        self.layers = [random.normal(0, np.sqrt(2 / shape[0]), shape).astype(np.float32) for shape in shapes]
        self.layers.append(np.zeros((_HIDDEN, 1), np.float32))
        self._velocities = [np.zeros_like(layer) for layer in self.layers]

    def forward(self, inputs: Input) -> Pass:
        activations = [inputs.values]
        for layer in self.layers[:-1]:
            activations.append(np.maximum(activations[-1] @ layer, 0))
        branch = (activations[-1] @ self.layers[-1])[..., 0]
        return Pass(inputs, activations, np.stack([self._correlate(inputs, self._spectrum), branch]))

    def gradients(self, done: Pass, slopes: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """Of a loss with those `slopes` in `done.outputs`, plus the ridge: in the kernel, and in each layer."""
        spectrum = np.einsum("byxc,byx->yxc", done.inputs.spectrum, scipy.fft.rfft2(slopes[0]).conj())
        kernel = self._masked(spectrum) + RIDGE * self.kernel
        layers, slope = [], slopes[1][..., None]
        for layer, read in zip(self.layers[::-1], done.activations[::-1]):
            layers.append((read.swapaxes(-1, -2) @ slope).sum((0, 1)))
            if layer is not self.layers[0]:
                slope = (slope @ layer.T) * (read > 0)
        return kernel, layers[::-1]

    def descend(self, done: Pass, slopes: np.ndarray, curvatures: np.ndarray, rate: float) -> None:
        """One step of SGD. `curvatures` is (batch,): the regression loss's second derivative in each response.

        Natural images have far more energy at low frequencies, so plain steps would need thousands of iterations.
        The kernel's gradient is therefore divided by the denominator of Eq. 2, and its step is `rate` times the one
        that would be best for this batch.
        """
        gradient, layers = self.gradients(done, slopes)
        spectra = done.inputs.spectrum
        energy = (spectra.real**2 + spectra.imag**2).mean(0)
        energy = (energy + energy.mean(-1, keepdims=True)) / 2 + _DAMPING * energy.mean() + RIDGE
        direction = self._masked(_transform(gradient) / energy)
        spectrum = _transform(direction).conj()
        change = self._correlate(done.inputs, spectrum)
        curvature = curvatures @ np.sum(change**2, (1, 2)) + RIDGE * np.sum(direction**2)
        step = np.float32(rate * np.sum(gradient * direction) / (curvature + 1e-30))
        self.kernel -= step * direction
        self._spectrum -= step * spectrum
        branch_step = np.float32(_BRANCH_RATE * rate / (curvatures.sum() * change[0].size))
        for layer, velocity, slope in zip(self.layers, self._velocities, layers):
            velocity += (1 - _MOMENTUM) * (slope - velocity)
            layer -= branch_step * velocity

    def _correlate(self, inputs: Input, spectrum: np.ndarray) -> np.ndarray:
        """Eq. 3."""
        return scipy.fft.irfft2(np.einsum("byxc,yxc->byx", inputs.spectrum, spectrum), self.kernel.shape[:2])

    def _masked(self, spectrum: np.ndarray) -> np.ndarray:
        return scipy.fft.irfft2(spectrum, self.kernel.shape[:2], axes=(0, 1)) * self._support


def _transform(kernel: np.ndarray) -> np.ndarray:
    return scipy.fft.rfft2(kernel, axes=(0, 1))
