"""Tracking through a recording, with targets that start, are corrected and end at keyframes."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...engine.errors import ImageError
from ...engine.geometry import Box
from ...engine.history import History
from ...engine.method import Recipe
from ...engine.result import Result
from ...engine.target import Target, check_start
from ...engine.track_set import TrackSet
from ...media.errors import InputError
from ...media.frames import Frame
from .keyframes import Keyframe, Keyframes
from .merging import MERGING

log = logging.getLogger(__name__)


class Step(NamedTuple):
    frame: Frame
    results: dict[str, Result]
    at_odds: frozenset[str] = frozenset()
    """The targets that the two directions see in different places."""


class ForwardPass:
    def __init__(self, recipe: Recipe, keyframes: Keyframes) -> None:
        self.targets: dict[str, Target] = {}
        """The latest of each id, also after its end."""
        self._tracks, self._ids = TrackSet(recipe, History(seconds=0)), list(keyframes)
        listed = [(frame, name, keyframe) for name, own in keyframes.items() for frame, keyframe in own.items()]
        self._due = deque(sorted(listed, key=lambda entry: entry[0]))

    def steps(self, frames: Iterable[Frame]) -> Iterator[Step]:
        origin, reported = None, ""
        for frame in frames:
            origin = frame.stamp if origin is None else origin
            try:
                results = self._tracks.update(frame.image, frame.seconds_since(origin))
            except ImageError as error:
                if str(error) != reported:
                    log.warning("skipping frames from %d: %s", frame.number, error)
                reported = str(error)
                continue
            reported = ""
            while self._due and self._due[0][0] <= frame.number:
                number, name, keyframe = self._due.popleft()
                if number < frame.number and keyframe.place:
                    raise InputError(f"{keyframe.origin}: frame {number} cannot be read; the next is {frame.number}")
                with keyframe.blamed():
                    self._apply(name, keyframe, frame, results.get(name))
                results = self._tracks.results
                self.targets.update(self._tracks.targets)
            yield Step(frame, {name: results[name] for name in self._ids if name in results})

    def _apply(self, name: str, keyframe: Keyframe, frame: Frame, arrived: Result | None) -> None:
        """A track that arrives at its keyframe keeps what it has learned. Any other may have learned wrongly."""
        place = keyframe.place
        if place is None:
            if arrived:
                self._tracks.remove(name)
        elif not isinstance(place, Box):
            self._tracks.start_at(place, name)
        elif arrived and arrived.box.overlap(place) >= MERGING.same:
            self._tracks.correct(check_start(frame.image, place), name)  # the backward pass will start there
        else:
            self._tracks.start(place, name)
