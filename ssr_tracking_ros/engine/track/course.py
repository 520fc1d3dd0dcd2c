"""The steady course that a track has left. If the target kept to it, the track was carried off by a passer-by.

No single frame shows such a swap: the two overlap, and the filter moves a little with the one in front, and learns it.
"""

from __future__ import annotations

import functools
import math
from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from ..geometry import Box, distance
from ..scene import CameraChange
from .anchor import Anchor
from .appearance import Match
from .tuning import COURSE


@dataclass(frozen=True)
class Course:
    box: Box
    velocity: complex
    """In pixels a frame, against the scene."""
    anchor: Anchor
    """From before the track left it."""
    age: int = 0
    cues: tuple[float, ...] = ()
    """The recent means of `evidence.COURSE`, over the frames in which something was found on it."""

    def predicted(self, camera: CameraChange, gap: int) -> Course:
        velocity = self.velocity * camera.scale
        box = camera.apply(self.box).moved((gap * velocity.real, gap * velocity.imag))
        return Course(box, velocity, self.anchor, self.age + gap, self.cues)

    @property
    def is_empty(self) -> bool:
        return bool(self.cues) and self.cues[0] < COURSE.empty

    def is_open(self, track: Box) -> bool:
        """Whether the target may yet prove to be on it."""
        is_cleared = bool(self.cues) and self.cues[1] > COURSE.clear and self.cues[0] < 0
        return self.age < COURSE.lifetime and not is_cleared and distance(self.box, track) > COURSE.rejoined

    def is_due(self, track: Box, shape: tuple[int, int], gap: int) -> bool:
        """Whether to look at it in this frame, which comes `gap` periods after the last."""
        is_in_sight = distance(self.box, track) > COURSE.apart and self.box.share_in_view(shape) > 0.5
        return is_in_sight and self.age % COURSE.every[self.is_empty] < gap

    def seen(self, own: Match, track: Match) -> Course:
        """With the anchor's matches of what is on it, and of what the track is on."""
        new = own.evidence, track.evidence
        cues = (old + COURSE.history_rate * (value - old) for old, value in zip(self.cues or new, new))
        return replace(self, cues=tuple(cues))


class Trail:
    """Where in the scene a track has lately been, in the last frame's pixels."""

    def __init__(self) -> None:
        self._clear_frames = 0
        self._places: deque[complex] = deque(maxlen=max(map(sum, COURSE.spans)))
        self._anchors: deque[Anchor] = deque(maxlen=max(lag for _, lag in COURSE.spans))

    @property
    def last_anchor(self) -> Anchor | None:
        return self._anchors[-1] if self._anchors else None

    def add(self, camera: CameraChange, gap: int, box: Box, anchor: Anchor, is_obscured: bool) -> None:
        """The last frame was `gap` periods ago."""
        self._clear_frames = 0 if is_obscured else self._clear_frames + gap
        scale, shift, place = camera.scale, camera.shift, complex(*box.centre)
        if scale != 1 or shift:
            self._places = deque([scale * old + shift for old in self._places], self._places.maxlen)
        step = (place - self._places[-1]) / gap if self._places else 0j
        for left in reversed(range(gap)):
            self._places.append(place - left * step)
            self._anchors.append(anchor)

    def course_left(self, box: Box) -> Course | None:
        """If the track went straight for a while, was then obscured, and `box`, its last, is far from that line."""
        side, places = math.sqrt(box.area), list(self._places)
        for span, lag in COURSE.spans:
            if len(places) >= span + lag and self._clear_frames < lag:
                place, velocity, *misses = (_line(span, lag) @ places[-span - lag : -lag]).tolist()
                is_steady = math.hypot(*map(abs, misses)) < COURSE.steady * side
                if is_steady and abs(place - self._places[-1]) > COURSE.left * side:
                    return Course(Box.around((place.real, place.imag), box.size), velocity, self._anchors[-lag])
        return None


@functools.cache
def _line(span: int, lag: int) -> np.ndarray:
    """From `span` places to: their line's place `lag` frames after the last; its velocity; and a vector whose length
    is their root mean square distance from it."""
    line = np.vander(np.arange(span) - (span - 1 + lag), 2, increasing=True)
    fit = np.linalg.pinv(line)
    return np.vstack([fit, (np.eye(span) - line @ fit) / math.sqrt(span)]).astype(complex)
