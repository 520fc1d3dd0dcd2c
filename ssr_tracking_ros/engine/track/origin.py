"""The target as it was given: a snapshot of the first appearance, which never learns.

All else that a track knows is renewed from what it follows, so errors add up. Over minutes a box shrinks onto a part of
its target. Whenever the target looks as it did at first, that says how large it is.
"""

from __future__ import annotations

import math

from ..frame import ImageView
from ..geometry import Box
from .appearance import Match
from .record import Record
from .tuning import ORIGIN


class Origin:
    def __init__(self, track: Record) -> None:
        """From a track that has just started."""
        self.appearance, self._given = track.appearance.snapshot(), track.motion.box
        self._frames = 0
        self._factors: list[float] = []
        """The sizes that it found in the last frames in a row, over the box's."""
        self.rival = -math.inf
        """The most that any distractor has resembled the target, at the times when it vouched for the track."""
        self.vouch(track, self._given)

    def vouch(self, track: Record, box: Box) -> None:
        """The track is on the target, so what it takes for distractors are that."""
        self.size, self.doubts = box.size, 0
        """The target's size then, and the frames since in which the track was not reported."""
        self.appearance.copy_distractors(track.appearance)
        self.rival = max([self.rival, *(one.resemblance for one in track.tracklets if one.resemblance is not None)])

    def follow(self, frame: ImageView, track: Record, box: Box) -> Box | None:
        """The track's box at its right size, if it has drifted."""
        self._frames += 1
        earlier, self._factors = self._factors, []
        looks, waiting = divmod(self._frames - ORIGIN.first, ORIGIN.every)
        if not earlier and (looks < 0 or waiting):
            return None
        start = earlier[-1] if earlier else ORIGIN.sizes[looks % len(ORIGIN.sizes)]
        match = self._look(frame, box.scaled(start), track.motion.relit)
        if match.evidence < ORIGIN.recognised or match.box.overlap(box) < ORIGIN.overlap:
            return None
        self.vouch(track, match.box)
        factor = math.sqrt(match.box.area / box.area)
        if abs(math.log(factor)) < ORIGIN.least or (earlier and abs(math.log(factor / start)) > ORIGIN.scatter):
            return None
        if len(earlier) + 1 < ORIGIN.frames:
            self._factors = [*earlier, factor]
            return None
        return Box.around(match.box.centre, box.size).scaled(factor)

    def _look(self, frame: ImageView, box: Box, relit: bool) -> Match:
        """With the first box's shape, from this one's place and area."""
        shaped = Box.around(box.centre, self._given.size).scaled(math.sqrt(box.area / self._given.area))
        filter = self.appearance.filter
        sized = filter.resize(frame, filter.sweep(frame, shaped)).box
        return self.appearance.match(frame, filter.detect(frame, sized), relit)
