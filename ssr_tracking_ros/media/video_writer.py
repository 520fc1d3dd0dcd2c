"""Video files, written through PyAV."""

from __future__ import annotations

from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter

from .frames import NANOSECONDS


class _Codec(NamedTuple):
    name: str
    pixels: str
    options: dict[str, str]


_BT601 = {"colorspace": "smpte170m", "color_range": "tv", "color_primaries": "bt709", "color_trc": "iec61966-2-1"}
"""What the conversion from BGR gives. Untold, a player guesses by the picture's size."""
CODECS = {
    ".mp4": _Codec("libx264", "yuv420p", {"preset": "veryfast", "crf": "20", **_BT601}),
    ".avi": _Codec("mjpeg", "yuvj420p", {"qmin": "3", "qmax": "3"}),
    ".mkv": _Codec("ffv1", "bgr0", {}),
}
"""What is written for each suffix. Browsers play the first; FFV1 is lossless."""

_TICKS = 90_000
"""In a second."""
_LONGEST_PAUSE = 300
"""In frames. A longer step in time is a clock that was set."""


class VideoWriter:
    """Writes BGR images to a video whose size is that of the first; later ones are scaled to it."""

    def __init__(self, path: Path, rate: float) -> None:
        self._rate = Fraction(max(rate, 0.001)).limit_denominator(1001)
        self._codec, self._reformatter = CODECS[path.suffix.lower()], VideoReformatter()
        options = {"movflags": "+faststart"} if self._codec.name == "libx264" else {}
        self._container = av.open(str(path.absolute()), "w", container_options=options)
        self._is_even = self._codec.name == "mjpeg"  # AVI has a rate, and no times
        self._stream: Any = None
        self._size, self._stamp, self._seconds = (0, 0), 0, -1 / float(self._rate)

    def write(self, image: np.ndarray, stamp: int | None = None) -> None:
        """`stamp` is in nanoseconds, on any clock. Without one, the frame comes one period after the last."""
        period = 1 / float(self._rate)
        step = 0.0 if stamp is None or self._stream is None or self._is_even else (stamp - self._stamp) / NANOSECONDS
        step = max(step, 0.002) if 0 < step <= _LONGEST_PAUSE * period else period  # Matroska counts milliseconds
        self._seconds += step
        self._stamp = self._stamp + round(step * NANOSECONDS) if stamp is None else stamp
        if self._stream is None:
            self._start(image.shape[1], image.shape[0])
        image = image if image.shape[1::-1] == self._size else cv2.resize(image, self._size)
        encoder = self._stream.codec_context
        extra = (0, encoder.height - self._size[1]), (0, encoder.width - self._size[0])
        frame = av.VideoFrame.from_ndarray(np.pad(image, (*extra, (0, 0)), "edge"), "bgr24")
        frame = self._reformatter.reformat(frame, format=self._codec.pixels, dst_colorspace=Colorspace.ITU601)
        frame.time_base = encoder.time_base
        frame.pts = round(self._seconds / frame.time_base)
        self._container.mux(self._stream.encode(frame))

    def _start(self, width: int, height: int) -> None:
        self._size = (width, height)
        self._stream = self._container.add_stream(self._codec.name, self._rate, dict(self._codec.options))
        encoder: Any = self._stream.codec_context
        pad = self._codec.pixels == "yuv420p"  # which needs even sides; padding leaves every pixel in its place
        encoder.width, encoder.height = width + pad * width % 2, height + pad * height % 2
        encoder.pix_fmt = self._codec.pixels
        encoder.time_base = 1 / self._rate if self._is_even else Fraction(1, _TICKS)

    def close(self) -> None:
        with self._container:
            if self._stream is not None:
                self._container.mux(self._stream.encode(None))
