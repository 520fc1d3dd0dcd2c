"""What every source of frames has in common: numbering, a time window, and damaged frames."""

from __future__ import annotations

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, SupportsFloat

import numpy as np

from ..engine.errors import ImageError
from .errors import InputError

NANOSECONDS = 10**9
DEFAULT_RATE = 30.0
DEFAULT_FRAME_ID = "camera"
_DAMAGE_REPORTS = 3
_SLACK = 1e-6
"""Seconds by which a frame may miss a time that the user typed."""

log = logging.getLogger(__name__)


class Frame(NamedTuple):
    number: int
    """Its place in the source, from zero. Frames that were skipped count."""
    stamp: int
    """Nanoseconds: the camera's own stamp, or the time into a video."""
    image: np.ndarray
    frame_id: str = DEFAULT_FRAME_ID

    def seconds_since(self, stamp: int) -> float:
        return (self.stamp - stamp) / NANOSECONDS


class Packet(NamedTuple):
    """A frame that is not decoded yet, so that skipping it is cheap."""

    stamp: int
    decode: Callable[[], np.ndarray]
    """Valid until the next packet is taken. Raises `ImageError` for a damaged frame."""
    frame_id: str = DEFAULT_FRAME_ID

    @classmethod
    def lost(cls, stamp: int, cause: str) -> Packet:
        """Holds the place of a frame that cannot be read."""

        def decode() -> np.ndarray:
            raise ImageError(cause)

        return cls(stamp, decode)


def usable_rate(stated: SupportsFloat | None) -> float:
    return float(stated) if stated and 0 < float(stated) < 10_000 else DEFAULT_RATE


def even_stamp(number: int, rate: float) -> int:
    return round(number * NANOSECONDS / rate)


class Source(ABC):
    """Frames in order. A source holds nothing open between passes, so it can be sent to another process."""

    name: str
    rate: float
    """Frames a second."""
    count: int | None = None
    """How many frames it claims to have."""
    has_own_clock = False
    """Whether stamps are a camera's, not the time since the first frame."""
    is_live = False

    @abstractmethod
    def packets(self) -> Iterator[Packet]:
        """One pass, from the start."""

    def files(self) -> list[Path]:
        """Those that its frames come from."""
        return []

    def frames(self, start: float = 0.0, duration: float | None = None) -> Iterator[Frame]:
        """The frames from `start` seconds after the first, for `duration` seconds.

        Damaged frames are skipped with a warning. Raises `InputError` if that leaves none.
        """
        delivered, damaged, first_cause = 0, 0, ""
        reports, previous = 0, (-1, "")
        for number, packet in self._window(start, duration):
            try:
                image = packet.decode()
            except ImageError as error:
                damaged, first_cause = damaged + 1, first_cause or f": {error}"
                if reports < _DAMAGE_REPORTS and previous != (number - 1, str(error)):  # once for a run of frames
                    log.warning("skipped frame %d: %s", number, error)
                    reports += 1
                previous = number, str(error)
                continue
            delivered += 1
            yield Frame(number, packet.stamp, image, packet.frame_id)
        if not delivered:
            raise InputError(f"{self.name} has no frame that can be used{first_cause}")
        if damaged > reports:
            log.warning("skipped %d frames in all", damaged)

    def count_between(self, start: float, duration: float | None) -> int | None:
        """About how many frames `frames` will give, for a progress bar."""
        limits = [] if self.count is None else [self.count - start * self.rate]
        limits += [] if duration is None else [duration * self.rate]
        return max(1, round(min(limits))) if limits else None

    def _window(self, start: float, duration: float | None) -> Iterator[tuple[int, Packet]]:
        elapsed, previous = 0, None
        for number, packet in enumerate(self.packets()):
            elapsed += 0 if previous is None else max(0, packet.stamp - previous)  # stamps may jump back
            previous = packet.stamp
            seconds = elapsed / NANOSECONDS + _SLACK
            if duration is not None and seconds >= start + duration:
                return
            if seconds >= start:
                yield number, packet
        if elapsed / NANOSECONDS + _SLACK < start:
            raise InputError(f"{self.name} ends at {elapsed / NANOSECONDS:.3f} s, before the start time of {start:g} s")


class Elapsed:
    """Time from the first frame that it is given. It never runs backwards."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._stamp: int | None = None

    def at(self, frame: Frame) -> float:
        self._seconds += 0 if self._stamp is None else max(0, frame.seconds_since(self._stamp))
        self._stamp = frame.stamp
        return self._seconds
