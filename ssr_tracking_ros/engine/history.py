"""The recent frames, so that an observation can apply to the frame that it was made from."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Generic, TypeVar

import numpy as np

from .errors import ImageError, TrackerError

STAMP_TOLERANCE = 0.05
"""Seconds by which a timestamp may miss: the observer may have had a frame that never reached us."""
LONGEST_GAP = 0.5
"""Seconds that a pause counts for, so that it does not empty the history."""


@dataclass(slots=True)
class Capture:
    """One frame of a stream, which may still be undecoded."""

    index: int
    """Its place in the stream, which unlike the timestamp never jumps."""
    timestamp: float | None
    read: Callable[[], np.ndarray]
    """The image, or an `ImageError`. Any thread may call it."""
    bytes: int
    stamp: int
    """What `Report.last_seen` calls it: the source's exact stamp, or else its index."""


C = TypeVar("C", bound=Capture)


class History(Generic[C]):
    """Frames in order, bounded in age and in memory. The newest is always kept.

    One thread at a time may change it. Any may read it, since `captures` is replaced and never modified.
    """

    def __init__(self, seconds: float = 1.0, megabytes: float = 256) -> None:
        self.seconds, self.megabytes = seconds, megabytes
        self.captures: list[C] = []
        self._elapsed: dict[int, float] = {}  # seconds of streaming before each capture, by index
        self._added = 0.0

    def add(self, capture: C, now: float, keep_from: float = math.inf) -> None:
        """Add a frame at `now`, in seconds on any one clock, and forget the oldest.

        Frames from the index `keep_from` on are still to be replayed. They are thinned evenly
        instead, and only for lack of memory.
        """
        kept, elapsed = [*self.captures, capture], self._elapsed
        gap, self._added = min(max(now - self._added, 0.0), LONGEST_GAP), now
        elapsed[capture.index] = newest = elapsed[kept[-2].index] + gap if len(kept) > 1 else 0.0
        excess = sum(each.bytes for each in kept) - self.megabytes * 1e6
        while len(kept) > 1:
            if kept[0].index < keep_from and (excess > 0 or newest - elapsed[kept[0].index] > self.seconds):
                position = 0
            elif excess > 0 and len(kept) > 2:
                older = range(1, max(2, len(kept) * 3 // 4))
                position = min(older, key=lambda at: kept[at + 1].index - kept[at - 1].index)
            else:
                break
            excess -= kept[position].bytes
            del elapsed[kept.pop(position).index]
        self.captures = kept

    def clear(self) -> None:
        self.captures, self._elapsed = [], {}

    def between(self, after: int, up_to: float = math.inf) -> list[C]:
        """The frames with `after` < index <= `up_to`."""
        captures = self.captures
        start, stop = (bisect_right(captures, index, key=attrgetter("index")) for index in (after, up_to))
        return captures[start:stop]

    def newest(self) -> tuple[C, np.ndarray]:
        """The newest of the last few frames that is not damaged, and its image."""
        *earlier, last = self._some()[:-6:-1]
        for capture in earlier:
            try:
                return capture, capture.read()
            except ImageError:
                continue
        return last, last.read()

    def at(self, timestamp: float) -> C:
        """The frame nearest to the timestamp: the latest such, if a recording has looped."""
        timed = [(each.timestamp, each) for each in reversed(self._some()) if each.timestamp is not None]
        if not timed:
            raise TrackerError("the images came without timestamps, so none can be named by one")
        time, nearest = min(timed, key=lambda pair: abs(pair[0] - timestamp))
        if abs(time - timestamp) <= STAMP_TOLERANCE:
            return nearest
        held = f"the buffer, which runs from {timed[-1][0]:.3f} to {timed[0][0]:.3f}"
        if timestamp < timed[-1][0]:
            raise TrackerError(f"the stamp {timestamp:.3f} is older than {held}")
        raise TrackerError(f"no image has the stamp {timestamp:.3f} in {held}")

    def _some(self) -> list[C]:
        if not (captures := self.captures):
            raise TrackerError("no image has arrived yet")
        return captures
