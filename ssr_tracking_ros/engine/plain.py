"""A correlation filter on its own: it follows its peak, and learns whenever that peak is credible."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .filters.interface import Detection, Filter
from .frame import ImageView
from .geometry import Box
from .method import Candidate, Proposal
from .motion import Motion
from .result import MdpState, Responses, Result, Status

_SURE_SHARE = 0.3
"""A peak this share of the first frame's gives a confidence of one half."""
_LEARNING_CONFIDENCE = 0.3
_EAGER_FRAMES = 10
"""The filter is updated on each of the first frames, whatever the interval."""


@dataclass(slots=True)
class _Proposal(Proposal):
    detection: Detection
    confidence: float


class PlainMethod:
    policy = None

    def __init__(self, frame: ImageView, box: Box, filter: Filter, update_interval: int) -> None:
        self._filter, self.motion, self._interval = filter, Motion(box), update_interval
        self._first = filter.detect(frame, box)
        self._samples = 0

    def first(self) -> Result:
        return self._result(self._first, 1.0, True)

    def receive(self) -> None:
        pass

    def propose(self, frame: ImageView) -> _Proposal:
        detection = self._filter.detect(frame, self.motion.box)
        confidence = min(max(0.5 * detection.peak / max(_SURE_SHARE * self._first.peak, 0.05), 0.0), 1.0)
        if confidence < _LEARNING_CONFIDENCE:
            return _Proposal([], detection, confidence)
        return _Proposal([Candidate(detection.box, confidence)], detection, confidence)

    def commit(self, frame: ImageView, proposal: _Proposal, chosen: Candidate | None, taken: Sequence[Box]) -> Result:
        detection = proposal.detection
        if chosen:
            detection = self._filter.resize(frame, self._filter.search_scales(frame, detection))
            self._filter.remember(detection)
            self._samples += 1
            if self._samples < _EAGER_FRAMES or self._samples % self._interval == 0:
                self._filter.learn_target()
        self.motion.observe(detection.box.centred_within(frame.bounds))
        return self._result(detection, min(proposal.confidence, 1.0 if chosen else 0.49), bool(chosen))

    def correct(self, frame: ImageView, box: Box) -> Result:
        self.motion = Motion(box)
        return self._result(self._filter.correct(frame, box, is_certain=True), 1.0, True)

    def _result(self, detection: Detection, confidence: float, learned: bool) -> Result:
        status = Status.TRACKING if confidence >= 0.5 else Status.LOST
        state = MdpState.TARGET if learned else MdpState.NO_UPDATE
        return Result(self.motion.box, status, state, confidence, Responses(detection.response))
