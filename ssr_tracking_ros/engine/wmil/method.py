"""The `wmil-dcf` track: a bootstrap with a simple tracker, then the network, updated at a fixed interval."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from ..features.cnn import Backbone, load_backbone
from ..filters.correlation import CorrelationFilter, Design
from ..filters.scale import ASPECT, SCALE, ScaleFilter
from ..filters.settings import FilterSettings
from ..frame import Frame
from ..geometry import MIN_BOX_SIDE, Box
from ..result import MdpState, ResponseMap, Responses, Result, Status
from .inputs import DEEP_CELL
from .model import Model, Sighting
from .settings import WmilSettings

BOOTSTRAP_FRAMES = 10
_SIMPLE_PEAK = 0.2
"""Below this, the simple tracker's box is not taken, and the network answers for the frame."""
_LEAST_PEAK, _LEAST_SHARE = 0.28, 0.4
"""A sighting's peak reaches the first, and the second times the recent level."""
_LEVEL_RATE = 0.3
_GRACE, _RETURN_PEAK = 5, 0.4
"""After this many LOST frames in a row, it takes a peak this high to find the target again."""
_NOISE_PEAK = 0.12
"""A lower peak does not even move the box."""
_LARGEST = 1.2
"""The box grows no further than this many times the image's size."""


def wmil_starter(settings: WmilSettings) -> Callable[[Frame, Box], WmilMethod]:
    """Load the backbone, and return what starts a track."""
    return functools.partial(WmilMethod, backbone=load_backbone(settings, (DEEP_CELL,)), settings=settings)


class WmilMethod:
    policy = None
    _box: Box
    _last_seen: Box
    _lost: int
    """LOST frames in a row."""
    _level: float
    """The recent level of the network's peak."""

    def __init__(self, frame: Frame, box: Box, backbone: Backbone, settings: WmilSettings) -> None:
        self._interval = settings.update_interval
        self._simple: CorrelationFilter | None = CorrelationFilter(frame, box, Design(), FilterSettings())
        self._model = Model(frame, box, backbone, settings)
        self._gathered = 1
        """Frames remembered since the last update."""
        self._first = self._take(frame, box, self._model.look(frame, box))

    def first(self) -> Result:
        return self._first

    def predict(self, frame: Frame, gap: int) -> None:
        """It has no motion model."""

    def step(self, frame: Frame) -> Result:
        sighting = self._model.look(frame, self._box)
        needed = max(_LEAST_PEAK, _LEAST_SHARE * self._level)
        if self._lost > _GRACE:
            needed = _RETURN_PEAK
            sighting = max(sighting, self._model.look(frame, self._last_seen), key=lambda found: found.peak)
        box, response, margin = sighting.box, sighting.response, sighting.peak / needed
        if self._simple and (simple := self._simple.detect(frame, self._box)).peak >= _SIMPLE_PEAK:
            box, response, margin = simple.box, simple.response, simple.peak / _SIMPLE_PEAK
            self._simple.remember(self._simple.resize(frame, simple))
            self._simple.learn_target()
        learns = margin >= 1 and bool(self._simple or self._interval)
        if margin >= 1:
            self._box = self._last_seen = self._resized(frame, box).centred_within(frame.bounds)
            self._lost, self._level = 0, self._level + _LEVEL_RATE * (sighting.peak - self._level)
        else:
            self._lost += 1
            if sighting.peak >= _NOISE_PEAK:
                self._box = box.centred_within(frame.bounds)
        if learns:
            self._learn(frame, sighting)
        return self._result(min(max(margin / 2, 0.0), 1.0), learns, response)

    def correct(self, frame: Frame, box: Box) -> Result:
        sighting = self._model.look(frame, box)
        self._model.remember(frame, sighting, box)
        self._model.train(newest_only=True)
        self._simple, self._gathered = None, 0
        return self._take(frame, box, sighting)

    def _take(self, frame: Frame, box: Box, sighting: Sighting) -> Result:
        """Go on from a box that the caller vouches for."""
        self._box = self._last_seen = box
        self._lost, self._level = 0, sighting.peak
        self._sizers = [ScaleFilter(frame, box, axis) for axis in (SCALE, ASPECT)]
        return self._result(1.0, True, sighting.response)

    def _resized(self, frame: Frame, box: Box) -> Box:
        for sizer in self._sizers:
            factors, sample = sizer.fit(frame, box)
            sizer.learn(sample)
            largest = np.maximum(np.multiply(frame.bounds.size, _LARGEST), box.size)
            box = Box.around(box.centre, np.clip(factors * box.size, MIN_BOX_SIDE, largest))
        return box

    def _learn(self, frame: Frame, sighting: Sighting) -> None:
        self._model.remember(frame, sighting, self._box)
        self._gathered += 1
        if self._gathered == (BOOTSTRAP_FRAMES if self._simple else self._interval):
            self._model.train()
            self._simple, self._gathered = None, 0

    def _result(self, confidence: float, learned: bool, response: ResponseMap) -> Result:
        status = Status.TRACKING if confidence >= 0.5 else Status.LOST
        state = MdpState.TARGET if learned else MdpState.NO_UPDATE
        return Result(self._box, status, state, confidence, Responses(response))
