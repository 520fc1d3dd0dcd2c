"""A filter made of two: a fast one that always runs, and a deep one that is consulted in doubt."""

from __future__ import annotations

import copy
import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..frame import Frame
from ..geometry import Box, distance
from .correlation import CorrelationFilter
from .interface import Detection
from .localisation import apce

_DOUBT, _SURPRISE = 0.9, 0.25
"""Unasked, the deep filter is consulted when the fast one's peak is below this share of its recent level, or this
many mean sides from where it was expected."""
_DEEP_WEIGHT = 4.0
_SUPPORT, _NEUTRAL = 6.0, 0.5
"""Evidence, in log odds, for each factor of e by which the deep response exceeds this share of its recent level."""
_DISTINCTION, _ORDINARY = 4.5, 3.05
"""Evidence for each unit by which the deep response's log APCE exceeds this."""
_FIRST_SHARE = 0.7
_LEVEL_RATE = 0.05


@dataclass(frozen=True)
class Pair:
    fast: Detection
    deep: Detection | None
    """Of the same region; None when it was not consulted."""


class FusedFilter:
    """Implements `interface.Filter`. The response that it shows, and its size and context, are the fast filter's."""

    def __init__(self, frame: Frame, box: Box, fast: CorrelationFilter, deep: CorrelationFilter) -> None:
        self._fast, self._deep = fast, deep
        self._fast_level, self._deep_level = (_FIRST_SHARE * part.detect(frame, box).peak for part in (fast, deep))
        self._support = 0.0
        """Of the last sample that was remembered. It stands while the fast filter sees no change."""

    def snapshot(self) -> FusedFilter:
        twin = copy.copy(self)
        twin._fast, twin._deep = self._fast.snapshot(), self._deep.snapshot()
        return twin

    def expect(self, frame: Frame, box: Box, thorough: bool = True) -> None:
        if thorough:
            self._deep.expect(frame, box)

    def detect(self, frame: Frame, box: Box, thorough: bool = True) -> Detection:
        fast = self._fast.detect(frame, box)
        if not thorough and fast.peak >= _DOUBT * self._fast_level and distance(fast.box, box) < _SURPRISE:
            return dataclasses.replace(fast, sample=Pair(fast, None), support=self._support)
        return self._fuse(Pair(fast, self._deep.detect(frame, box)), np.zeros(1))

    def sweep(self, frame: Frame, boxes: Sequence[Box]) -> list[Detection]:
        return [dataclasses.replace(fast, sample=Pair(fast, None)) for fast in self._fast.sweep(frame, boxes)]

    def locate(self, detection: Detection, bias: np.ndarray) -> Detection:
        pair = detection.sample
        if pair.deep:
            return self._fuse(pair, bias)
        return dataclasses.replace(self._fast.locate(pair.fast, bias), sample=pair, support=detection.support)

    def rescore(self, detection: Detection) -> Detection:
        fast, deep = _parts(detection)
        return self._verdict(Pair(self._fast.rescore(fast), deep and self._deep.rescore(deep)), detection.box)

    def resize(self, frame: Frame, detection: Detection, thorough: bool = True) -> Detection:
        fast, deep = _parts(detection)
        fast = self._fast.resize(frame, fast, thorough)
        return dataclasses.replace(detection, box=fast.box, sample=Pair(fast, deep))

    def remember(self, detection: Detection) -> None:
        fast, deep = _parts(detection)
        self._fast.remember(fast)
        self._fast_level += _LEVEL_RATE * (detection.peak - self._fast_level)
        self._support = detection.support
        if deep:
            self._deep_level += _LEVEL_RATE * (self._deep.value_at(deep) - self._deep_level)
            self._deep.remember(deep)
            self._deep.learn_target()

    def learn_target(self) -> None:
        self._fast.learn_target()

    def follow_context(self, previous: Detection, current: Detection) -> Detection:
        return self._fast.follow_context(_parts(previous)[0], _parts(current)[0])

    def _fuse(self, pair: Pair, bias: np.ndarray) -> Detection:
        assert pair.deep
        both = self._fast.plus(pair.fast, pair.deep, _DEEP_WEIGHT)
        return self._verdict(pair, self._fast.locate(both, bias).box)

    def _verdict(self, pair: Pair, box: Box) -> Detection:
        peak = self._fast.value_at(dataclasses.replace(pair.fast, box=box))
        if pair.deep is None:
            return Detection(box, peak, pair.fast.response, pair)
        share = self._deep.value_at(dataclasses.replace(pair.deep, box=box)) / max(self._deep_level, 0.01)
        support = _SUPPORT * math.log(min(max(share, 0.2), 1.0) / _NEUTRAL)
        distinction = _DISTINCTION * (math.log(apce(pair.deep.response.values) + 1) - _ORDINARY)
        return Detection(box, peak, pair.fast.response, pair, support, distinction)


def _parts(detection: Detection) -> tuple[Detection, Detection | None]:
    """Each filter's own detection, moved to the fused box."""
    pair, box = detection.sample, detection.box
    return dataclasses.replace(pair.fast, box=box), pair.deep and dataclasses.replace(pair.deep, box=box)
