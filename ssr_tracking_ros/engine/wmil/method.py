"""The `wmil-dcf` track: a bootstrap with a simple tracker, then the network, updated at a fixed interval."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..features.cnn import Backbone, load_backbone
from ..filters.correlation import CorrelationFilter, Design
from ..filters.interface import Detection
from ..filters.scale import ASPECT, SCALE, ScaleFilter
from ..filters.settings import FilterSettings
from ..frame import ImageView
from ..geometry import MIN_BOX_SIDE, Box
from ..method import Candidate, Proposal
from ..motion import Motion
from ..result import MdpState, ResponseMap, Responses, Result, Status
from .inputs import DEEP_CELL
from .model import Model, Peak
from .settings import WmilSettings

BOOTSTRAP_FRAMES = 10
_SIMPLE_PEAK = 0.2
"""Below this, the simple tracker's box is not taken, and the network answers for the frame."""
_LEAST_PEAK, _LEAST_SHARE = 0.28, 0.4
"""A match's peak reaches the first, and the second times the recent level."""
_LEVEL_RATE = 0.3
_GRACE, _RETURN_PEAK = 5, 0.4
"""After this many LOST frames in a row, it takes a peak this high to find the target again."""
_NOISE_PEAK = 0.12
"""A lower peak does not even move the box."""
_LARGEST = 1.2
"""The box grows no further than this many times the image's size."""


def wmil_starter(settings: WmilSettings) -> Callable[[ImageView, Box], WmilMethod]:
    """Load the backbone, and return what starts a track."""
    return functools.partial(WmilMethod, backbone=load_backbone(settings, (DEEP_CELL,)), settings=settings)


@dataclass(slots=True)
class _Proposal(Proposal):
    found: Peak
    margin: float
    """The peak over the least that is believed."""
    simple: Detection | None


class WmilMethod:
    policy = None
    motion: Motion
    _last_seen: Box
    _lost: int
    """LOST frames in a row."""
    _level: float
    """The recent level of the network's peak."""

    def __init__(self, frame: ImageView, box: Box, backbone: Backbone, settings: WmilSettings) -> None:
        self._interval = settings.update_interval
        self._simple: CorrelationFilter | None = CorrelationFilter(frame, box, Design(), FilterSettings())
        self._model = Model(frame, box, backbone, settings)
        self._gathered = 1
        """Frames remembered since the last update."""
        self._first = self._take(frame, box, self._model.look(frame, box))

    def first(self) -> Result:
        return self._first

    def receive(self) -> None:
        pass

    def propose(self, frame: ImageView) -> _Proposal:
        found = self._model.look(frame, self.motion.box)
        needed = max(_LEAST_PEAK, _LEAST_SHARE * self._level)
        if self._lost > _GRACE:
            needed = _RETURN_PEAK
            found = max(found, self._model.look(frame, self._last_seen), key=lambda other: other.peak)
        if self._simple and (simple := self._simple.detect(frame, self.motion.box)).peak >= _SIMPLE_PEAK:
            margin = simple.peak / _SIMPLE_PEAK
            return _Proposal([Candidate(simple.box, math.log(margin))], found, margin, simple)
        margin = found.peak / needed
        return _Proposal([Candidate(found.box, math.log(margin))] if margin >= 1 else [], found, margin, None)

    def commit(self, frame: ImageView, proposal: _Proposal, chosen: Candidate | None, taken: Sequence[Box]) -> Result:
        found, simple = proposal.found, proposal.simple
        if chosen and simple and self._simple:
            self._simple.remember(self._simple.resize(frame, simple))
            self._simple.learn_target()
        learns = bool(chosen and (self._simple or self._interval))
        if chosen:
            self._last_seen = self._resized(frame, chosen.box).centred_within(frame.bounds)
            self.motion.observe(self._last_seen)
            self._lost, self._level = 0, self._level + _LEVEL_RATE * (found.peak - self._level)
        else:
            self._lost += 1
            if found.peak >= _NOISE_PEAK:
                self.motion.observe(found.box.centred_within(frame.bounds))
        if learns:
            self._learn(frame, found)
        confidence = min(max(proposal.margin / 2, 0.0), 1.0 if chosen else 0.49)
        return self._result(confidence, learns, (simple or found).response)

    def correct(self, frame: ImageView, box: Box) -> Result:
        found = self._model.look(frame, box)
        self._model.remember(frame, found, box)
        self._model.train(newest_only=True)
        self._simple, self._gathered = None, 0
        return self._take(frame, box, found)

    def _take(self, frame: ImageView, box: Box, found: Peak) -> Result:
        """Go on from a box that the caller vouches for."""
        self.motion, self._last_seen = Motion(box), box
        self._lost, self._level = 0, found.peak
        self._sizers = [ScaleFilter(frame, box, axis) for axis in (SCALE, ASPECT)]
        return self._result(1.0, True, found.response)

    def _resized(self, frame: ImageView, box: Box) -> Box:
        for sizer in self._sizers:
            changes, sample = sizer.fit(frame, box)
            sizer.learn(sample)
            largest = np.maximum(np.multiply(frame.bounds.size, _LARGEST), box.size)
            box = Box.around(box.centre, np.clip(np.exp(changes[:2]) * box.size, MIN_BOX_SIDE, largest))
        return box

    def _learn(self, frame: ImageView, found: Peak) -> None:
        self._model.remember(frame, found, self.motion.box)
        self._gathered += 1
        if self._gathered == (BOOTSTRAP_FRAMES if self._simple else self._interval):
            self._model.train()
            self._simple, self._gathered = None, 0

    def _result(self, confidence: float, learned: bool, response: ResponseMap) -> Result:
        status = Status.TRACKING if confidence >= 0.5 else Status.LOST
        state = MdpState.TARGET if learned else MdpState.NO_UPDATE
        return Result(self.motion.box, status, state, confidence, Responses(response))
