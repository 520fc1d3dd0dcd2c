"""Where the target should be next: the camera's motion plus its own."""

from __future__ import annotations

import math

import numpy as np
from scipy import fft

from ..frame import Frame
from ..geometry import Box

_THUMBNAIL_PIXELS = 96 * 72
_SMOOTHING = 1.0
"""Width of the correlation peak, in thumbnail pixels."""
_MIN_COHERENCE = 0.15
_VELOCITY_RATE = 0.3
_COAST = 0.9
"""How much of its own speed an unseen target keeps from frame to frame."""
_USE = 0.8
_CAM = 1.0

class CameraMotion:
    """The shift of the whole scene between frames, by phase correlation of thumbnails."""

    def __init__(self, frame: Frame) -> None:
        shrink = math.sqrt(_THUMBNAIL_PIXELS / frame.bounds.area)
        rows, columns = (fft.next_fast_len(max(16, round(side * shrink)), True) for side in frame.shape)
        self._shape = rows, columns
        self._window = np.sqrt(np.outer(np.hanning(rows), np.hanning(columns))).astype(np.float32)
        squared = fft.fftfreq(rows)[:, None] ** 2 + fft.rfftfreq(columns) ** 2
        low_pass = np.exp(-2 * (np.pi * _SMOOTHING) ** 2 * squared)
        self._low_pass = (low_pass / fft.irfft2(low_pass, self._shape)[0, 0]).astype(np.float32)
        self._previous = self._phases(frame)

    def shift(self, frame: Frame) -> np.ndarray | None:
        """(x, y) in pixels since the last call, or None when the two frames have nothing in common."""
        previous, self._previous = self._previous, self._phases(frame)
        surface = fft.irfft2(self._previous * previous.conj() * self._low_pass, self._shape)
        rows, columns = self._shape
        row, column = divmod(int(surface.argmax()), columns)
        peak = float(surface[row, column])
        if peak < _MIN_COHERENCE:
            return None
        x = column + _vertex(surface[row, column - 1], peak, surface[row, (column + 1) % columns])
        y = row + _vertex(surface[row - 1, column], peak, surface[(row + 1) % rows, column])
        return np.array([(x / columns + 0.5) % 1 - 0.5, (y / rows + 0.5) % 1 - 0.5]) * frame.bounds.size

    def _phases(self, frame: Frame) -> np.ndarray:
        thumbnail = frame.patch(frame.bounds, self._shape, colour=False)[0]
        spectrum: np.ndarray = fft.rfft2((thumbnail - thumbnail.mean()) * self._window)
        return spectrum * (1 / (np.abs(spectrum) + 1))


def _vertex(before: float, peak: float, after: float) -> float:
    """The offset of the Gaussian through three neighbouring values."""
    a, b = (math.log(peak / max(float(value), 1e-3)) for value in (before, after))
    return (a - b) / (2 * (a + b) + 1e-9)


class Motion:
    """A constant-velocity model in the scene's frame of reference."""

    def __init__(self, frame: Frame) -> None:
        self._camera = CameraMotion(frame)
        self.scene_shift = np.zeros(2)
        self.velocity = np.zeros(2)
        """The target's own, in pixels a frame."""
        self._gap = 1

    def advance(self, frame: Frame, gap: int) -> None:
        shift = self._camera.shift(frame)
        self._gap = gap
        if shift is None:  # blind: carry on as the target last moved in the image
            self.velocity = self.velocity + self.scene_shift / max(gap, 1)
        self.scene_shift = np.zeros(2) if shift is None else shift * _CAM
        if gap == 0:
            self.velocity = np.zeros(2)

    def predict(self, box: Box, scene_shift: np.ndarray | None = None) -> Box:
        x, y = (self.scene_shift if scene_shift is None else scene_shift) + self.velocity * self._gap * _USE
        return Box(box.x + float(x), box.y + float(y), box.width, box.height)

    def observe(self, before: Box, after: Box) -> None:
        if self._gap:
            own = (np.subtract(after.centre, before.centre) - self.scene_shift) / self._gap
            self.velocity = self.velocity + _VELOCITY_RATE * (own - self.velocity)

    def coast(self) -> None:
        self.velocity = self.velocity * _COAST
