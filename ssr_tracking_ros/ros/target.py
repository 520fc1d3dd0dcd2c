"""One target's tracker, and its way from the frame of its box to the present."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..engine.errors import ImageError
from ..engine.geometry import Box
from ..engine.result import MdpState, Result, Status
from ..engine.tracker import Tracker
from .frames import Frame

Decode = Callable[[Frame], np.ndarray]


class Placement(NamedTuple):
    """A checked box, bound to its frame."""

    frame: Frame
    image: np.ndarray
    box: Box


class Report(NamedTuple):
    """What is known of a target in one frame."""

    id: str
    result: Result
    last_seen: int
    """A stamp, in nanoseconds."""

    def lost(self) -> Report:
        result = replace(self.result, status=Status.LOST, mdp_state=MdpState.NO_UPDATE, confidence=0.0, velocity=None)
        return self._replace(result=result)


class Target:
    """A started target. One thread at a time may use it."""

    def __init__(self, target_id: str, tracker: Tracker, placement: Placement, decode: Decode) -> None:
        self._tracker = tracker
        self._decode = decode
        frame, image, box = placement
        self.report = Report(target_id, tracker.initialize(image, box, frame.seconds), frame.stamp)
        self.index = frame.index
        """Of the frame that `report` is about."""
        self.cost = 0.005
        """Seconds that a frame takes, lately."""

    def update(self, frame: Frame, image: np.ndarray) -> Report:
        started = time.monotonic()
        self._record(frame, self._tracker.update(image, frame.seconds))
        self.cost += 0.3 * (time.monotonic() - started - self.cost)
        return self.report

    def correct(self, placement: Placement) -> None:
        frame, image, box = placement
        self._record(frame, self._tracker.correct(image, box, frame.seconds))

    def replay(self, frames: Sequence[Frame], seconds: float) -> None:
        """Track to the last of the frames in about that time, leaving out as few as possible, evenly."""
        deadline = time.monotonic() + seconds
        done = 0
        while done < len(frames):
            affordable = max(1, int((deadline - time.monotonic()) / self.cost))
            done += math.ceil((len(frames) - done) / affordable)
            frame = frames[done - 1]
            try:
                self.update(frame, self._decode(frame))
            except ImageError:
                continue  # the worker reports damaged frames

    def _record(self, frame: Frame, result: Result) -> None:
        last_seen = frame.stamp if result.status == Status.TRACKING else self.report.last_seen
        self.report, self.index = Report(self.report.id, result, last_seen), frame.index
