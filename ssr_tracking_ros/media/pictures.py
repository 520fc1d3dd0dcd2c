"""Decoded video frames as images. PyAV is not imported here, so that the node can do without it."""

from __future__ import annotations

import threading
from typing import Any

import cv2
import numpy as np

from .contrast import ContrastStretch


class Pictures:
    """Turns the PyAV frames of one stream into upright uint8 images. Any thread may call it."""

    def __init__(self, reformatter: Any) -> None:
        self._stretch, self._reformatter, self._lock = ContrastStretch(), reformatter, threading.Lock()
        self._matrix: Any = None

    def __call__(self, frame: Any) -> np.ndarray:
        bits, is_grey = frame.format.components[0].bits, len(frame.format.components) < 3
        if is_grey and bits > 8:
            layout = "grayf32le" if bits > 16 else "gray16le"
        else:
            layout = "bgr48le" if bits > 12 else "bgr24"  # 10-bit and 12-bit colour is graded for display
        with self._lock:
            if self._matrix is None:
                stated = frame.side_data.get("DISPLAYMATRIX")
                self._matrix = np.frombuffer(bytes(stated), np.int32)[[0, 1, 3, 4]].tolist() if stated else (1, 0, 0, 1)
            converted = self._reformatter.reformat(frame, format=layout, interpolation="BICUBIC")
            image = self._stretch(converted.to_ndarray())
        a, b, c, d = self._matrix  # the pixel (x, y) is shown at (a x + c y, b x + d y)
        if abs(b) > abs(a):
            image, a, d = cv2.transpose(image), c, b
        if a < 0 or d < 0:
            image = cv2.flip(image, 0 if a >= 0 else 1 if d >= 0 else -1)
        return np.ascontiguousarray(image)
