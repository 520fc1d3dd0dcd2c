"""The recent image messages, so that a box can apply to the image on which it was drawn."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import deque
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from ..engine.errors import TrackerError
from ..media.frames import NANOSECONDS
from .messages import to_nanoseconds

STAMP_TOLERANCE = 0.05
"""Seconds by which a stamp may miss: the sender may have had an image that never reached us."""
_LONGEST_GAP = 0.5


class RequestError(TrackerError):
    """A request that the node cannot meet; nothing has changed."""


@dataclass(frozen=True)
class Frame:
    message: Any
    index: int
    """Its place in the order of arrival, which unlike the stamp never jumps."""
    arrived: float
    """On the steady clock, in seconds."""
    elapsed: float
    """Seconds of streaming before it. Pauses count for little, so they do not empty the buffer."""

    @property
    def stamp(self) -> int:
        return to_nanoseconds(self.message.header.stamp)

    @property
    def seconds(self) -> float:
        return self.stamp / NANOSECONDS


class FrameBuffer:
    """Undecoded frames in order of arrival, bounded in age and memory. Not thread-safe."""

    def __init__(self) -> None:
        self.frames: list[Frame] = []
        self.bytes = 0
        self.received = 0
        self._gaps: deque[float] = deque(maxlen=16)

    @property
    def period(self) -> float:
        """The mean time between the last few frames."""
        return sum(self._gaps) / len(self._gaps) if self._gaps else _LONGEST_GAP

    def add(self, message: Any, now: float) -> None:
        elapsed = 0.0
        if self.frames:
            self._gaps.append(min(now - self.frames[-1].arrived, _LONGEST_GAP))
            elapsed = self.frames[-1].elapsed + self._gaps[-1]
        self.frames.append(Frame(message, self.received, now, elapsed))
        self.received += 1
        self.bytes += len(message.data)

    def trim(self, max_seconds: float, max_bytes: int, keep_from: float = math.inf) -> None:
        """Forget the oldest frames, but never the newest.

        Frames from the index `keep_from` on are still to be caught up on. They are thinned evenly
        instead, and only for lack of memory.
        """
        frames = self.frames
        while len(frames) > 1 and frames[0].index < keep_from:
            if self.bytes <= max_bytes and frames[-1].elapsed - frames[0].elapsed <= max_seconds:
                break
            self._forget(0)
        while len(frames) > 2 and self.bytes > max_bytes:
            older = range(1, max(2, len(frames) * 3 // 4))
            self._forget(min(older, key=lambda at: frames[at + 1].index - frames[at - 1].index))

    def clear(self) -> None:
        self.frames.clear()
        self.bytes = 0

    def between(self, after: int, up_to: float = math.inf) -> list[Frame]:
        """The frames with `after` < index <= `up_to`."""
        start, stop = (bisect_right(self.frames, index, key=attrgetter("index")) for index in (after, up_to))
        return self.frames[start:stop]

    def stamped(self, stamp: int) -> Frame:
        """The frame nearest to the stamp: the latest such, if a recording has looped."""
        nearest = min(reversed(self.frames), key=lambda frame: abs(frame.stamp - stamp))
        if abs(nearest.stamp - stamp) <= STAMP_TOLERANCE * NANOSECONDS:
            return nearest
        wanted, oldest, newest = stamp / NANOSECONDS, self.frames[0].seconds, self.frames[-1].seconds
        held = f"the buffer, which runs from {oldest:.3f} to {newest:.3f}"
        if wanted < oldest:
            raise RequestError(
                f"the stamp {wanted:.3f} is older than {held}; send it sooner, or raise buffer_seconds "
                "and buffer_megabytes"
            )
        raise RequestError(f"no image has the stamp {wanted:.3f} in {held}; use an image's own stamp, or zero")

    def is_yet_to_come(self, stamp: int) -> bool:
        """Whether the stamp is later than the newest frame's, and not that of a frame from before a loop."""
        return all(frame.stamp < stamp for frame in self.frames[-1:]) and all(f.stamp != stamp for f in self.frames)

    def share_missing(self) -> float:
        """How many of the camera's frames never arrived, judged by gaps in the latest stamps."""
        recent = [frame for frame in self.frames[-60:] if frame.index >= self.received - 60]
        gaps = np.diff([frame.stamp for frame in recent])[np.diff([frame.index for frame in recent]) == 1]
        gaps = gaps[(gaps > 0) & (gaps < _LONGEST_GAP * NANOSECONDS)]
        if len(gaps) < 10:
            return 0.0
        return 1 - len(gaps) / float(np.round(gaps / np.percentile(gaps, 20)).clip(1).sum())

    def _forget(self, position: int) -> None:
        self.bytes -= len(self.frames.pop(position).message.data)
