"""Video that travels in ROS messages, one frame to a message. PyAV is imported when the first one is decoded."""

from __future__ import annotations

import heapq
import re
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from ..engine.errors import ImageError
from .encodings import MAX_PIXELS, check_size
from .errors import InputError
from .pictures import Pictures

_CODECS = {"h264": r"[hx]\.?264|\bavc", "hevc": r"[hx]\.?265|hevc", "vp9": "vp9", "libdav1d": "av1"}
"""FFmpeg's decoders, and how publishers name their formats: as a codec, an encoder, or one item of a list."""
_SLICES = {"h264": lambda header: 1 <= header & 0x1F <= 5, "hevc": lambda header: header >> 1 < 32}
"""Whether a NAL unit holds part of a picture, by its first byte."""
_NAL_HEADER = re.compile(b"\0\0\1(.)", re.DOTALL)
_LONGEST_PREAMBLE = 2**16
_DEEPEST_REORDER = 16
"""Frames that a stream may hold back. Its own figure is known from its first key frame on."""
_OLDEST_PYAV, _REQUIREMENT = 17, "av>=17,<20"

T = TypeVar("T")


def video_codec(format_name: str) -> str | None:
    """The decoder for a message's `format` or `encoding`; None for JPEG, PNG and whatever else is not video."""
    return next((codec for codec, names in _CODECS.items() if re.search(names, format_name, re.IGNORECASE)), None)


class Picture(NamedTuple):
    """One frame of the stream."""

    tag: Any
    """What was given with the message that has this frame's stamp."""
    read: Callable[[], np.ndarray]
    """The image, or an `ImageError` that says why there is none. Any thread may call it, at any time."""
    bytes: int
    """The memory that it holds; 0 if there is no image."""


class PacketDecoder(Generic[T]):
    """Decodes one stream, which may be joined between key frames. Every packet must be given, in order.

    Each packet gives one `Picture`: at once, or with B-frames or before the first key frame a few later. They come in
    order of display and take the stamps in rising order, so a publisher may stamp at capture or at sending.
    """

    def __init__(self, max_pixels: int = MAX_PIXELS) -> None:
        self.max_pixels = max_pixels
        self._context: Any = None
        self._codec, self._preamble, self._has_begun = "", b"", False
        self._awaited: list[tuple[int, int, int, T]] = []
        """A heap of the packets that have not given their pictures: jumps back in time, stamp, place, tag."""
        self._jumps = self._packets = 0
        self._shown = (0, 0)

    def decode(self, format_name: str, data: Any, stamp: int, tag: T) -> list[Picture]:
        """The pictures that are now due. Empty `data` holds the place of a lost packet.

        Raises `InputError` if PyAV is missing or the format is not one that is read.
        """
        codec, data = video_codec(format_name), bytes(data)
        if codec is None:
            raise InputError(f"the video format {format_name[:40]!r} is not read; use h264, h265, vp9 or av1")
        due = self._open(codec) if codec != self._codec else []
        self._fault = "the video is damaged" if self._has_begun else "the video has not reached a key frame yet"
        if codec in _SLICES and data:
            headers = [header[0] for header in _NAL_HEADER.findall(data)]
            if not data.startswith((b"\0\0\1", b"\0\0\0")) or not headers:
                self._fault = "the packet is not in Annex B form, with start codes"
            elif not any(map(_SLICES[codec], headers)):  # parameter sets in a message of their own are no frame
                self._preamble = (self._preamble + data)[-_LONGEST_PREAMBLE:]
                return due
            data, self._preamble = self._preamble + data, b""
        self._jumps += (self._jumps, stamp) < self._shown
        self._packets += 1
        heapq.heappush(self._awaited, (self._jumps, stamp, self._packets, tag))
        frames = self._frames(self._av.Packet(data)) if data else []
        return due + self._matched(frames, self._context.reorder_depth if self._has_begun else _DEEPEST_REORDER)

    def flush(self) -> list[Picture]:
        """The pictures still held back at the end of a stream. The next packet begins a new one."""
        due = self._matched(self._frames(None), 0) if self._codec else []
        self._codec, self._preamble, self._has_begun = "", b"", False
        return due

    def _open(self, codec: str) -> list[Picture]:
        due, self._av = self.flush(), _pyav()
        self._context, self._codec = self._av.CodecContext.create(codec, "r"), codec
        self._context.thread_count = 1  # threads delay the pictures, and do not conceal damage
        self._context.options = {"max_pixels": str(2 * MAX_PIXELS)}
        self._pictures = Pictures(self._av.video.reformatter.VideoReformatter())
        return due

    def _frames(self, packet: Any) -> list[Any]:
        try:
            frames = self._context.decode(packet)
        except self._av.FFmpegError:
            return []
        # Some versions of the H.265 decoder paint the frames before the first key frame on grey.
        while frames and not self._has_begun and self._codec == "hevc" and not frames[0].key_frame:
            del frames[0]
        self._has_begun |= bool(frames)
        return frames

    def _matched(self, frames: list[Any], held: int) -> list[Picture]:
        """A decoder holds back at most `held` pictures, so any further packets that await theirs are lost."""
        due = []
        for frame in [None] * (len(self._awaited) - len(frames) - held) + frames[: len(self._awaited)]:
            jumps, stamp, _, tag = heapq.heappop(self._awaited)
            self._shown = jumps, stamp
            size = sum(plane.buffer_size for plane in frame.planes) if frame else 0
            due.append(Picture(tag, partial(_image, self._pictures, frame, self.max_pixels, self._fault), size))
        return due


def _image(pictures: Pictures, frame: Any, max_pixels: int, fault: str) -> np.ndarray:
    if frame is None:
        raise ImageError(fault)
    check_size(frame.width, frame.height, max_pixels)
    return pictures(frame)


def _pyav() -> Any:
    """The node runs without it until a camera sends video."""
    advice = f'video in messages needs PyAV {_OLDEST_PYAV} or later: pip install "{_REQUIREMENT}"'
    try:
        av = import_module("av")
    except ImportError:
        raise InputError(advice) from None
    if int(av.__version__.partition(".")[0]) < _OLDEST_PYAV:
        raise InputError(advice)
    return av
