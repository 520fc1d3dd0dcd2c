"""Webcams, through OpenCV."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from ..engine.errors import ImageError
from .errors import InputError
from .frames import Packet, Source, usable_rate

log = logging.getLogger(__name__)


def _retrieve(capture: cv2.VideoCapture) -> np.ndarray:
    ok, image = capture.retrieve()
    if not ok:
        raise ImageError("the frame cannot be decoded")
    return image


class Webcam(Source):
    """A camera by its number or its device file. Frames are stamped as they arrive."""

    has_own_clock = is_live = True

    def __init__(self, device: int | str, rate: float | None = None) -> None:
        self.name, self._device, self._wanted_rate = f"camera {device}", device, rate
        capture = self._open()
        self.rate = usable_rate(capture.get(cv2.CAP_PROP_FPS))
        capture.release()

    def _open(self) -> cv2.VideoCapture:
        capture = cv2.VideoCapture(self._device)
        if not capture.isOpened():
            raise InputError(f"{self.name} cannot be opened: it is absent, in use, or not yours to read")
        if self._wanted_rate:
            capture.set(cv2.CAP_PROP_FPS, self._wanted_rate)
        return capture

    def packets(self) -> Iterator[Packet]:
        capture = self._open()
        try:
            while capture.grab():
                yield Packet(time.time_ns(), partial(_retrieve, capture))
        finally:
            capture.release()
        log.warning("%s stopped sending frames", self.name)
