"""From a stream's timestamps to whole frame periods."""

from __future__ import annotations

import math
import numbers
from collections import deque
from statistics import median

from .errors import TrackerError

_LONGEST_GAP = 10
"""Frames. Motion is not extrapolated over a longer silence."""
_SHORTEST_PERIOD = 1e-4
"""Seconds. Stamps closer than this count frames, or repeat one: they are no camera's times."""


def checked_time(timestamp: float | None) -> float | None:
    if timestamp is None:
        return None
    if not isinstance(timestamp, numbers.Real) or not math.isfinite(timestamp):
        raise TrackerError(f"a timestamp is a finite number of seconds, not {timestamp!r}")
    return float(timestamp)


class FrameClock:
    """Counts in whole periods, so that jitter and the frame rate itself do not change the boxes."""

    def __init__(self, time: float | None) -> None:
        self.time = time
        self.period: float | None = None
        """Seconds; None unless the last step's stamps were those of a running camera."""
        self._intervals: deque[float] = deque(maxlen=15)

    def tick(self, time: float | None) -> int:
        """The frame periods since the last call; 0 when time jumped."""
        elapsed = 0.0 if time is None or self.time is None else time - self.time
        self.time, self.period = time, None
        if elapsed < _SHORTEST_PERIOD:
            return int(elapsed >= 0)
        self._intervals.append(elapsed)
        period = median(self._intervals)
        gap = max(1, round(elapsed / period))
        if gap > _LONGEST_GAP:
            return 0
        self.period = period
        return gap
