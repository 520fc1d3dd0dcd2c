"""Video files and webcams, through OpenCV."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from ..engine.errors import ImageError
from .errors import InputError
from .frames import DEFAULT_RATE, Packet, Source, even_stamp

VIDEO_SUFFIXES = (".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm")
CODECS = {".mp4": "mp4v", ".avi": "MJPG", ".mkv": "FFV1"}
"""What is written for each suffix. FFV1 is lossless."""

_MILLISECOND = 10**6
_RETRIES = 30
"""Failed reads in a row that mean the end of a file, not a damaged stretch."""

log = logging.getLogger(__name__)


def _retrieve(capture: cv2.VideoCapture) -> np.ndarray:
    ok, image = capture.retrieve()
    if not ok:
        raise ImageError("the frame cannot be decoded")
    return image


def _undecodable() -> np.ndarray:
    raise ImageError("the video is damaged here")


def _stated_rate(capture: cv2.VideoCapture) -> float:
    rate = capture.get(cv2.CAP_PROP_FPS)
    return rate if 0 < rate < 10_000 else DEFAULT_RATE


class Video(Source):
    """A video file. Frames carry the file's own times, unless `rate` replaces them."""

    def __init__(self, path: Path, rate: float | None = None) -> None:
        self.name, self._path, self._retimed = str(path), path.resolve(), rate is not None
        capture = self._open()
        self.rate = rate or _stated_rate(capture)
        self.count = max(0, round(capture.get(cv2.CAP_PROP_FRAME_COUNT))) or None
        capture.release()

    def _open(self) -> cv2.VideoCapture:
        capture = cv2.VideoCapture(str(self._path), cv2.CAP_FFMPEG)
        if not capture.isOpened():
            raise InputError(f"{self.name} is not a bag, nor a video that OpenCV can read; it may be cut short")
        return capture

    def packets(self) -> Iterator[Packet]:
        capture = self._open()
        number = failures = stamp = 0
        try:
            while failures < _RETRIES:
                if not capture.grab():
                    failures += 1
                    continue
                yield from [Packet(stamp, _undecodable)] * failures
                number, failures = number + failures, 0
                stamp = self._stamp(number, round(capture.get(cv2.CAP_PROP_POS_MSEC) * _MILLISECOND))
                yield Packet(stamp, partial(_retrieve, capture))
                number += 1
        finally:
            capture.release()
        # Some containers state only a duration, so the count can be a little off.
        if self.count and max(number, stamp * self.rate / 1e9) < self.count - 3:
            log.warning("%s is cut short: %d of its %d frames can be read", self.name, number, self.count)

    def _stamp(self, number: int, stated: int) -> int:
        """The stated time where the rate varies. Containers round to milliseconds, which is not variation."""
        even = even_stamp(number, self.rate)
        return even if self._retimed or stated <= 0 or abs(stated - even) <= _MILLISECOND else stated


class Webcam(Source):
    """A camera by its number or its device file. Frames are stamped as they arrive."""

    has_own_clock = is_live = True

    def __init__(self, device: int | str, rate: float | None = None) -> None:
        self.name, self._device, self._wanted_rate = f"camera {device}", device, rate
        capture = self._open()
        self.rate = _stated_rate(capture)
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


class VideoWriter:
    """Writes BGR images to a video whose size is that of the first; later ones are scaled to it."""

    def __init__(self, path: Path, rate: float) -> None:
        self._path, self._rate = path, round(rate, 2) or DEFAULT_RATE  # MPEG-4 cannot hold a finer rate
        self._writer: cv2.VideoWriter | None = None
        self._size = (0, 0)

    def write(self, image: np.ndarray) -> None:
        if self._writer is None:
            self._size = (image.shape[1], image.shape[0])
            codec = cv2.VideoWriter.fourcc(*CODECS[self._path.suffix.lower()])
            self._writer = cv2.VideoWriter(str(self._path.resolve()), cv2.CAP_FFMPEG, codec, self._rate, self._size)
            if not self._writer.isOpened():
                raise InputError(f"OpenCV cannot write the video {self._path}")
        self._writer.write(image if image.shape[1::-1] == self._size else cv2.resize(image, self._size))

    def close(self) -> None:
        if self._writer is not None:
            self._writer.release()
