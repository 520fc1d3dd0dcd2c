"""The picture for a radio link: small, and within a bit rate."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header

from ..drawing import draw_tracks
from ..engine.result import Result
from .messages import jpeg_message
from .settings import NodeSettings

WORST_QUALITY, BEST_QUALITY = 10, 75


def preview_zoom(image_shape: Sequence[int], longest_side: int) -> float:
    return min(1.0, longest_side / max(image_shape[:2]))


class Preview:
    """Each picture's JPEG quality follows from the size of the last, and from the time since."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._quality, self._bits, self._drawn = float(BEST_QUALITY), 1, -math.inf  # of the last

    def draw(
        self, header: Header, image: np.ndarray, results: Mapping[str, Result], settings: NodeSettings
    ) -> CompressedImage:
        zoom, now = preview_zoom(image.shape, settings.debug_jpeg_size), self._clock()
        size = [max(1, round(side * zoom)) for side in image.shape[1::-1]]
        results = {name: replace(result, box=result.box.zoomed(zoom)) for name, result in results.items()}
        picture = draw_tracks(cv2.resize(image, size, interpolation=cv2.INTER_AREA), results)
        allowed = settings.debug_jpeg_megabits * 1e6 * max(now - self._drawn, 1 / settings.debug_jpeg_rate)
        self._quality = min(max(self._quality * allowed / self._bits, WORST_QUALITY), BEST_QUALITY)
        message = jpeg_message(header, picture, round(self._quality))
        self._bits, self._drawn = 8 * len(message.data), now
        return message
