"""The queue of one camera's frames: which messages count as frames, and which frame is tracked next."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..engine.history import LONGEST_GAP, Capture, History
from ..media.encodings import ImageDecoder
from ..media.frames import NANOSECONDS
from ..media.video_packets import PacketDecoder, video_codec
from .messages import to_nanoseconds
from .problems import Problems

BACKLOG_SECONDS = 0.15
"""Work spent on waiting frames after a hiccup, by a worker that is faster than the camera."""
_LEAST_PERIOD = 1e-4
"""Stamps that advance by fewer seconds count frames, and are no times."""
_DRIVER_BUFFERS = 4
"""How many of its last messages a stuck driver may cycle through."""

_Reader = Callable[[], np.ndarray]


@dataclass(slots=True)
class Arrival(Capture):
    message: Any
    arrived: float
    """On the steady clock, in seconds."""
    elapsed: float
    """Seconds of the stream: by the stamps where they advance, and else by the arrivals."""
    decode: _Reader
    """As `read`, for the present frame, which alone moves the contrast window."""


@dataclass
class Counts:
    """Messages since the node was configured. Each frame received ends as answered, dropped or damaged."""

    received: int = 0
    answered: int = 0
    dropped: int = 0
    damaged: int = 0
    ignored: int = 0
    """Repeats, and another camera's images. They are not among those received."""


class FrameQueue:
    """Undecoded frames, which stay in the history after their turn. One thread may add while another takes.

    Video is the exception: each packet needs the ones before it, so all are decoded as they come.
    """

    def __init__(self, problems: Problems) -> None:
        self.history: History[Arrival] = History()
        self.decoder = ImageDecoder()
        self.counts = Counts()
        self.period = LONGEST_GAP
        """The mean time between the last few frames."""
        self._problems = problems
        self._gaps: deque[float] = deque(maxlen=16)
        self._taken = -1  # the index of the last frame that was
        self._packets: PacketDecoder[Any] = PacketDecoder()
        self._recent: deque[tuple[Any, float]] = deque(maxlen=_DRIVER_BUFFERS)  # messages, and when they arrived
        self._last_stamp, self._last_arrival, self._elapsed = 0, math.inf, 0.0

    @property
    def waiting(self) -> list[Arrival]:
        return self.history.between(self._taken)

    def add(self, message: Any, now: float, timeout: float, keep_from: float = math.inf) -> None:
        """A camera keeps the topic until it has sent no frame for `timeout`."""
        stamp = to_nanoseconds(message.header.stamp)
        if self._recent:
            last, arrived = self._recent[-1]
            quiet, ours, theirs = now - arrived, last.header.frame_id, message.header.frame_id
            if theirs != ours and quiet <= timeout:
                self.counts.ignored += 1
                text = f"two cameras publish the image topic: tracking in {ours!r} and ignoring {theirs!r}; remap one"
                self._problems.report("camera", text)
                return
            same_stamp = (each for each, _ in self._recent if each.header.stamp == message.header.stamp)
            if stamp and any(_same_pixels(each, message) for each in same_stamp):
                self.counts.ignored += 1
                if quiet > timeout:
                    text = "the camera repeats a message, stamp and all, which is no new frame; it is paused or stuck"
                    self._problems.report("repeat", text)
                return
            if theirs != ours:
                self._problems.report("camera", f"the images of {ours!r} stopped; tracking in {theirs!r} now", 10.0)
                self.history.clear()  # a box on the other camera's image must not be replayed into this one's
                self._packets.flush()
            self._gaps.append(min(quiet, LONGEST_GAP))
            self.period = sum(self._gaps) / len(self._gaps)
        self._recent.append((message, now))
        if video_codec(getattr(message, "format", "")):
            self._packets.max_pixels = self.decoder.max_pixels
            for picture in self._packets.decode(message.format, message.data, stamp, message):
                self._add(picture.tag, picture.read, picture.read, picture.bytes, now, keep_from)
        else:
            decode = partial(self.decoder.decode, message)
            self._add(message, decode, partial(decode, adapt=False), 0, now, keep_from)
            while len(self._recent) > len(self.history.captures):  # they count against its memory
                self._recent.popleft()

    def keeps_up(self, cost: float) -> bool:
        """Whether a worker that takes so many seconds a frame is faster than the camera."""
        return cost < 0.8 * self.period

    def take(self, cost: float) -> Arrival | None:
        """The newest frame; but a worker that keeps up works off a short backlog."""
        backlog = max(1, int(BACKLOG_SECONDS / max(cost, 1e-3))) if self.keeps_up(cost) else 1
        frame = next(iter(self.waiting[-backlog:]), None)
        if frame:
            self._skip_to(frame.index)
        return frame

    def clear(self) -> None:
        self._skip_to(self.counts.received)
        self._taken -= 1
        self.history.clear()
        self._recent.clear()
        self._packets.flush()

    def is_yet_to_come(self, stamp: int) -> bool:
        """Whether the stamp is later than the newest frame's, and not that of a frame from before a loop."""
        frames = self.history.captures
        return all(frame.stamp < stamp for frame in frames[-1:]) and all(frame.stamp != stamp for frame in frames)

    def is_frozen(self) -> bool:
        """Whether the latest frames have the very same pixels, which a sensor's noise rules out."""
        frames = self.history.captures[-30:]
        samples = [frames[0], frames[len(frames) // 2], frames[-2]] if len(frames) > 1 else []
        return bool(samples) and all(_same_pixels(each.message, frames[-1].message) for each in samples)

    def share_missing(self) -> float:
        """How many of the camera's frames never arrived, judged by gaps in the latest stamps."""
        recent = self.history.between(self.counts.received - 61)
        gaps = np.diff([frame.stamp for frame in recent])[np.diff([frame.index for frame in recent]) == 1]
        gaps = gaps[(gaps > 0) & (gaps < LONGEST_GAP * NANOSECONDS)]
        if len(gaps) < 10:
            return 0.0
        return 1 - len(gaps) / float(np.round(gaps / np.percentile(gaps, 20)).clip(1).sum())

    def _add(self, message: Any, decode: _Reader, read: _Reader, size: int, now: float, keep_from: float) -> None:
        """`size` is the memory that it holds beside its message."""
        stamp = to_nanoseconds(message.header.stamp)
        by_stamps = (stamp - self._last_stamp) / NANOSECONDS if self._last_stamp else 0.0
        self._elapsed += by_stamps if by_stamps > _LEAST_PERIOD else max(now - self._last_arrival, 0.0)
        self._last_stamp, self._last_arrival, size = stamp, now, size + len(message.data)
        frame = Arrival(
            self.counts.received, stamp / NANOSECONDS, read, size, stamp, message, now, self._elapsed, decode
        )
        self.counts.received += 1
        self.history.add(frame, now, keep_from)

    def _skip_to(self, index: int) -> None:
        self.counts.dropped += index - self._taken - 1
        self._taken = index


def _same_pixels(first: Any, second: Any) -> bool:
    return np.array_equal(np.frombuffer(first.data, np.uint8), np.frombuffer(second.data, np.uint8))
