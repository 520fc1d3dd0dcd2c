"""Sends the answers, and sees to it that a sighting never stands once it is no longer current."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..engine.follower import Report
from .frames import Arrival
from .problems import Problems


class Answer(NamedTuple):
    frame: Arrival
    image: np.ndarray
    reports: list[Report]

    def lost(self) -> Answer:
        return self._replace(reports=[report.lost() for report in self.reports])


class Watchdog:
    """One thread at a time may use it."""

    def __init__(self, publish: Callable[[Answer], None], problems: Problems) -> None:
        self.last: Answer | None = None
        """What subscribers were last told."""
        self._publish = publish
        self._problems = problems
        self._expired = False

    def send(self, answer: Answer) -> None:
        """If its tracks cannot be sent, LOST is: for this frame, or else for the last."""
        if self.last and self.last.frame.message.header.frame_id != answer.frame.message.header.frame_id:
            self.expire()  # another camera has taken over
        self._expired = False
        if not self._try(answer):
            self._expired = self._try(answer.lost())
            self.expire()

    def revise(self, reports: list[Report], stale: bool) -> None:
        """Answer the last frame again, with other targets. In a stale frame they are all LOST."""
        if self.last and (stale or self._expired):
            self._expired = self._try(self.last._replace(reports=reports).lost())
        elif self.last:
            self.send(self.last._replace(reports=reports))

    def expire(self) -> None:
        """Repeat the last answer with every target LOST, once."""
        if self.last and self.last.reports and not self._expired:
            self._expired = self._try(self.last.lost())

    def _try(self, answer: Answer) -> bool:
        with self._problems.guard("tracks", "tracks could not be sent"):
            self._publish(answer)
            self.last = answer
        return self.last is answer
