"""A target's place in a stream of frames, and its way from an earlier frame to the present."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .cycle import advance
from .errors import ImageError
from .geometry import Box
from .history import Capture
from .method import Recipe
from .result import MdpState, Result, Status
from .target import Target


class Observation(NamedTuple):
    """A checked box, bound to the frame that it was made from."""

    capture: Capture
    image: np.ndarray
    box: Box
    serial: int
    """Its place among the observations that a track set was given."""


class Report(NamedTuple):
    """What is known of a target in one frame."""

    id: str
    result: Result
    last_seen: int
    """The `stamp` of the last capture in which it was TRACKING."""
    serial: int
    """Of the observation that it started from. It changes when the target is replaced."""

    def lost(self) -> Report:
        result = replace(self.result, status=Status.LOST, mdp_state=MdpState.NO_UPDATE, confidence=0.0)
        return self._replace(result=replace(result, velocity=None, silhouette=None))


class Follower:
    """A started target. One thread at a time may use it."""

    def __init__(self, target_id: str, recipe: Recipe, start: Observation) -> None:
        self.target = Target(recipe, start.image, start.box, start.capture.timestamp)
        self.report = Report(target_id, self.target.result, start.capture.stamp, start.serial)
        self.index = start.capture.index
        """Of the frame that `report` is about."""
        self.cost = 0.005
        """Seconds that a replayed frame takes, lately."""

    def record(self, capture: Capture, result: Result) -> None:
        last_seen = capture.stamp if result.status is Status.TRACKING else self.report.last_seen
        self.report, self.index = Report(self.report.id, result, last_seen, self.report.serial), capture.index

    def correct(self, observation: Observation) -> None:
        capture = observation.capture
        self.record(capture, self.target.correct(observation.image, observation.box, capture.timestamp))

    def replay(self, captures: Sequence[Capture], seconds: float, clock: Callable[[], float]) -> None:
        """Track to the last of the frames in about that time, leaving out as few as possible, evenly."""
        deadline, done = clock() + seconds, 0
        while done < len(captures):
            started, left = clock(), len(captures) - done
            done += math.ceil(left / max(1, int(min(left, (deadline - started) / self.cost))))
            capture = captures[done - 1]
            try:
                (outcome,) = advance([self.target], capture.read(), capture.timestamp)
            except ImageError:  # damaged, or of another shape: reported when it was the present
                self.index = capture.index
                continue
            if isinstance(outcome, Exception):
                raise outcome
            self.record(capture, outcome)
            self.cost += 0.3 * (max(clock() - started, 1e-6) - self.cost)
