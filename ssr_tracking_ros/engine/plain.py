"""A correlation filter on its own: it follows its peak, and learns whenever that peak is credible."""

from __future__ import annotations

import dataclasses

from .filters.interface import Detection, Filter
from .frame import Frame
from .geometry import Box
from .result import MdpState, Responses, Result, Status

_SURE_SHARE = 0.3
"""A peak this share of the first frame's gives a confidence of one half."""
_LEARNING_CONFIDENCE = 0.3
_EAGER_FRAMES = 10
"""The filter is updated on each of the first frames, whatever the interval."""


class PlainMethod:
    policy = None

    def __init__(self, frame: Frame, box: Box, filter: Filter, update_interval: int) -> None:
        self._filter, self._box, self._interval = filter, box, update_interval
        self._first = filter.detect(frame, box)
        self._samples = 0

    def first(self) -> Result:
        return self._result(self._first, 1.0, True)

    def predict(self, frame: Frame, gap: int) -> None:
        self._filter.expect(frame, self._box)

    def step(self, frame: Frame) -> Result:
        detection = self._filter.detect(frame, self._box)
        confidence = min(max(0.5 * detection.peak / max(_SURE_SHARE * self._first.peak, 0.05), 0.0), 1.0)
        learns = confidence >= _LEARNING_CONFIDENCE
        if learns:
            detection = self._filter.resize(frame, detection)
            self._filter.remember(detection)
            self._samples += 1
            if self._samples < _EAGER_FRAMES or self._samples % self._interval == 0:
                self._filter.learn_target()
        self._box = detection.box.centred_within(frame.bounds)
        return self._result(detection, confidence, learns)

    def correct(self, frame: Frame, box: Box) -> Result:
        self._box = box
        detection = dataclasses.replace(self._filter.detect(frame, box), box=box)
        self._filter.remember(detection)
        self._filter.learn_target()
        return self._result(detection, 1.0, True)

    def _result(self, detection: Detection, confidence: float, learned: bool) -> Result:
        status = Status.TRACKING if confidence >= 0.5 else Status.LOST
        state = MdpState.TARGET if learned else MdpState.NO_UPDATE
        return Result(self._box, status, state, confidence, Responses(detection.response))
