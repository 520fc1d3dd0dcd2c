"""Frames of more than 8 bits, as from a thermal camera, stretched to 8."""

from __future__ import annotations

import cv2
import numpy as np

_SAMPLES = 64
"""Along the shorter side."""
_TELEMETRY_ROWS = 4
"""The most that a thermal core puts above or below its picture, on the smallest sensors."""


class ContrastStretch:
    """Maps 16-bit and floating-point frames to 8 bits through a window that follows the scene slowly.

    A thermal camera uses a sliver of its range. Stretching each frame by itself would change the
    target's look whenever something hot comes into view.
    """

    FOLLOW_RATE = 0.01
    MIN_COUNTS = 32.0
    MIN_SHARE = 1e-3
    """The narrowest window: in counts, or for floats as a share of their size. Noise is not stretched further."""

    def __init__(self) -> None:
        self._window: np.ndarray | None = None

    def __call__(self, image: np.ndarray, adapt: bool = True) -> np.ndarray:
        """8-bit images pass unchanged. Without `adapt` the window stays as it is, so any thread may call."""
        if image.dtype == np.uint8:
            return image
        window = self._window  # read once: it is replaced, never changed in place
        if adapt or window is None:
            window = self._moved(window, image)
        if adapt:
            self._window = window
        low, high = window
        if image.dtype.kind != "u" or image.itemsize > 2:
            image = np.nan_to_num(image.clip(low, high), nan=low)
        gain = 255 / (high - low)
        return cv2.addWeighted(image, gain, image, 0, -low * gain, dtype=cv2.CV_8U)

    def _moved(self, window: np.ndarray | None, image: np.ndarray) -> np.ndarray:
        values = _scene_values(image)
        wanted = np.percentile(values, (0.1, 99.9))
        narrowest = self.MIN_SHARE * (np.abs(wanted).max() or 1.0) if image.dtype.kind == "f" else self.MIN_COUNTS
        wanted += np.array([-0.5, 0.5]) * max(0.0, narrowest - (wanted[1] - wanted[0]))
        if window is None or np.mean((values < window[0]) | (values > window[1])) > 0.5:
            return wanted  # another scene, or a recalibrated sensor: most of the frame would be clipped
        span = window[1] - window[0]
        return window + self.FOLLOW_RATE * np.clip(wanted - window, -span, span)


def _scene_values(image: np.ndarray) -> np.ndarray:
    """A sample of the pixels, without telemetry rows, stuck pixels and lines, blank borders and holes."""
    margin = min(len(image) // 4, max(_TELEMETRY_ROWS, len(image) // 32))
    stride = max(1, min(image.shape[:2]) // _SAMPLES)
    sample = image[margin : len(image) - margin : stride, ::stride].astype(np.float32)
    measured = np.isfinite(sample) & (sample != 0) & (sample != 65535)
    if not measured.any():
        return np.clip(np.nan_to_num(sample), 0, 65535)
    values = sample[measured]
    sample[~measured] = np.median(values)
    # A median filter removes thin faults, but fine detail too. So it only says which values are plausible.
    padded = cv2.copyMakeBorder(sample, 1, 1, 1, 1, cv2.BORDER_REFLECT_101)
    low, high = np.percentile(cv2.medianBlur(padded, 3)[1:-1, 1:-1], (0.1, 99.9))
    plausible = values[np.abs(values - (low + high) / 2) <= high - low]
    return plausible if plausible.size else values
