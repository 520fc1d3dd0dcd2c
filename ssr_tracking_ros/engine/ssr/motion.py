"""Where the target should be next: the camera's motion plus its own."""

from __future__ import annotations

import math

import numpy as np
from scipy import fft

from ..compiled import dot, kernel
from ..frame import Frame
from ..geometry import Box, distance

_THUMBNAIL_PIXELS = 96 * 72
_SMOOTHING = 1.0
"""Width of the correlation peak, in thumbnail pixels."""
_MIN_COHERENCE = 0.15
_VELOCITY_RATE = 0.3
_MOMENTUM = 0.8
"""How much of a seen target's own velocity goes into the prediction."""
_STILL = 0.02
"""Mean sides of the box a frame."""
_COAST = 0.93
"""How much of its own velocity an unseen target keeps from frame to frame."""


class CameraMotion:
    """The shift of the whole scene between frames, by phase correlation of thumbnails."""

    def __init__(self, frame: Frame) -> None:
        shrink = math.sqrt(_THUMBNAIL_PIXELS / frame.bounds.area)
        rows, columns = (fft.next_fast_len(max(16, round(side * shrink)), True) for side in frame.shape)
        self._shape = rows, columns
        self._window = np.sqrt(np.outer(np.hanning(rows), np.hanning(columns))).astype(np.float32)
        squared = fft.fftfreq(rows)[:, None] ** 2 + fft.rfftfreq(columns) ** 2
        low_pass = np.exp(-2 * (np.pi * _SMOOTHING) ** 2 * squared)
        self._low_pass = np.sqrt(low_pass / fft.irfft2(low_pass, self._shape)[0, 0]).astype(np.float32)
        self._previous = self._phases(frame)

    def shift(self, frame: Frame) -> np.ndarray | None:
        """(x, y) in pixels since the last call, or None when the two frames have nothing in common."""
        previous, self._previous = self._previous, self._phases(frame)
        # Targets that saw the same last image hold the same array. The entry keeps it, so its id is not reused.
        return frame.shared(
            ("scene shift", frame.shape, id(previous)), lambda: (self._measure(frame, previous), previous)
        )[0]

    def _measure(self, frame: Frame, previous: np.ndarray) -> np.ndarray | None:
        surface = fft.irfft2(self._previous * previous.conj(), self._shape)
        rows, columns = self._shape
        row, column = divmod(int(surface.argmax()), columns)
        peak = float(surface[row, column])
        if peak < _MIN_COHERENCE:
            return None
        x = column + _vertex(surface[row, column - 1], peak, surface[row, (column + 1) % columns])
        y = row + _vertex(surface[row - 1, column], peak, surface[(row + 1) % rows, column])
        return np.array([(x / columns + 0.5) % 1 - 0.5, (y / rows + 0.5) % 1 - 0.5]) * frame.bounds.size

    def _phases(self, frame: Frame) -> np.ndarray:
        def make() -> np.ndarray:
            thumbnail = frame.patch(frame.bounds, self._shape, colour=False)[0]
            return _whitened(fft.rfft2(_windowed(thumbnail, self._window)), self._low_pass)

        return frame.shared(("scene phases", self._shape), make)


@kernel
def _windowed(picture: np.ndarray, window: np.ndarray) -> np.ndarray:
    values, ones = picture.ravel(), np.ones(picture.size, np.float32)
    return ((values - np.float32(dot(values, ones) / len(values))) * window.ravel()).reshape(picture.shape)


@kernel
def _whitened(spectrum: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Each coefficient's phase, with the magnitude of its gain. Works in place."""
    parts, flat = spectrum.ravel().view(np.float32), gains.ravel()
    for i in range(len(flat)):
        real, imaginary = parts[2 * i], parts[2 * i + 1]
        factor = flat[i] / (np.sqrt(real * real + imaginary * imaginary) + np.float32(1))
        parts[2 * i], parts[2 * i + 1] = real * factor, imaginary * factor
    return spectrum


def _vertex(before: float, peak: float, after: float) -> float:
    """The offset of the Gaussian through three neighbouring values."""
    a, b = (math.log(peak / max(float(value), 1e-3)) for value in (before, after))
    return (a - b) / (2 * (a + b) + 1e-9)


class Motion:
    """A constant-velocity model in the scene's frame of reference.

    Each frame calls `predict`, and then one of `observe`, `coast` and `resume` with the box that it settled on.
    """

    def __init__(self, frame: Frame, enabled: bool = True) -> None:
        self._camera = CameraMotion(frame) if enabled else None
        self.scene_shift = np.zeros(2)
        self._velocity = np.zeros(2)
        """The target's own, in pixels a frame."""
        self._last_step = np.zeros(2)
        """The box's, in the image."""
        self._gap = 1
        self._before = self._predicted = frame.bounds

    @property
    def is_moving(self) -> bool:
        return math.hypot(*self._velocity) > _STILL * math.sqrt(self._before.area)

    def predict(self, frame: Frame, before: Box, gap: int) -> Box:
        self._before = self._predicted = before
        if self._camera:
            shift = self._camera.shift(frame)
            if shift is None:  # blind: carry on as the target last moved in the image
                self._velocity = self._velocity + self.scene_shift / max(self._gap, 1)
            if gap == 0:
                self._velocity = np.zeros(2)
            self.scene_shift = np.zeros(2) if shift is None else shift
            self._predicted = before.moved(self.scene_shift + self._velocity * (gap - 1 + _MOMENTUM))
        self._gap = gap
        return self._predicted

    def agree_with(self, context: Box) -> Box:
        """The median of the context's step, the predicted one and the last: an occluder can drag any one of them."""
        if not self._camera:
            return context
        steps = self._step(context), self._step(self._predicted), self._last_step * self._gap
        return self._before.moved(np.median(steps, 0))

    def observe(self, box: Box) -> None:
        if self._gap:
            self._last_step = self._step(box) / self._gap
            own = self._last_step - self.scene_shift / self._gap
            self._velocity = self._velocity + _VELOCITY_RATE * (own - self._velocity)

    def coast(self, box: Box) -> None:
        self._last_step = self._step(box) / max(self._gap, 1)
        self._velocity = self._velocity * _COAST

    def resume(self, box: Box) -> None:
        """The target is seen again; its step says nothing of its speed."""
        if distance(box, self._predicted) > 1:
            self._velocity = self._last_step = np.zeros(2)

    def _step(self, box: Box) -> np.ndarray:
        return np.subtract(box.centre, self._before.centre)
