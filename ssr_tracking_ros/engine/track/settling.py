"""From the place of a followed match to its box: the size, the angle and the edges, and what mends a wrong box."""

from __future__ import annotations

from ..filters.interface import Detection
from ..frame import ImageView
from ..geometry import Box
from ..result import MdpState
from .appearance import Match
from .departure import Departure
from .origin import Origin
from .outline import Outline
from .record import Record
from .tuning import GATES, LEARNING


class Settler:
    def __init__(self, track: Record, frame: ImageView, box: Box) -> None:
        """From the first frame."""
        self._track = track
        self.departure = Departure(frame, box)
        self._origin: Origin | None = Origin(track.anchor.appearance, box)
        self._scales_due, self._turning = LEARNING.scales_every, 0.0
        self.is_growing = True
        """Or shrinking."""
        self.restart(frame, box)

    def restart(self, frame: ImageView, box: Box) -> None:
        self.outline = Outline(frame, box, self._track.appearance.foreground, self._track.state.settings.reshaping)

    def forget_first_box(self) -> None:
        self.departure.is_over, self._origin = True, None

    def settle(self, frame: ImageView, match: Match, rests: bool, goes_on: bool) -> Detection:
        """A track that `rests` keeps its size. One that `goes_on` was on the same thing in the last frame."""
        track, detection = self._track, match.detection
        appearance, motion = track.appearance, track.motion
        if track.state.mdp is MdpState.TARGET and track.frames >= self._scales_due:
            self._scales_due = track.frames + LEARNING.scales_every
            detection = appearance.filter.search_scales(frame, detection)
        if not rests:
            before, detection = detection.box, appearance.filter.resize(frame, detection)
            self.is_growing = _grew(before, detection.box)
        if track.frames % LEARNING.turn_every == 1 or abs(self._turning) > LEARNING.turning:
            self._turning = appearance.follow_turn(frame.turned(motion.roll + track.turn), detection.box)
            track.turn += self._turning
        if motion.relit:
            return detection
        camera = motion.camera if goes_on else None
        box = self.outline.follow(frame, detection.box, appearance.foreground, camera, match.looks)
        self.is_growing |= _grew(detection.box, box)
        return detection.at(box)

    def mended(self, frame: ImageView, box: Box, odds: float) -> Box | None:
        """A better box, if the filter has learned a wrong one: at first by its place, and later by its size."""
        if not self.departure.is_over:
            moved = self.departure.follow(frame, box)
            if moved:  # it knows the background, and would go back to it
                self._origin = None
            return moved
        if self._origin and odds >= GATES.learn:
            return self._origin.follow(frame, box, self._track.motion.relit)
        return None


def _grew(before: Box, after: Box) -> bool:
    return abs(after.width / before.width - 1) > LEARNING.growing
