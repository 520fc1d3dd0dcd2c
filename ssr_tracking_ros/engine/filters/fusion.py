"""A filter made of two: a fast one that always runs, and a deep one that is consulted in doubt."""

from __future__ import annotations

import copy
import dataclasses
import math
from dataclasses import dataclass

import numpy as np

from ..frame import Frame
from ..geometry import Box, distance
from .correlation import CorrelationFilter
from .interface import Detection

_DOUBT = 0.95
"""The deep filter is consulted when the fast one's peak is below this share of its recent level..."""
_DUE = 4
"""...or it has missed this many samples, or the target is not where it was."""
_DEEP_WEIGHT = 2.5
_SUPPORT = 4.0
"""Evidence, in log odds, for each factor of e by which the deep response exceeds..."""
_NEUTRAL = 0.7
"""...this share of its recent level."""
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
        self._last, self._missed = box, 0

    def snapshot(self) -> FusedFilter:
        twin = copy.copy(self)
        twin._fast, twin._deep = self._fast.snapshot(), self._deep.snapshot()
        return twin

    def detect(self, frame: Frame, box: Box, sweeping: bool = False) -> Detection:
        fast = self._fast.detect(frame, box, sweeping)
        sure = fast.peak >= _DOUBT * self._fast_level and self._missed < _DUE and distance(fast.box, self._last) < 0.5
        if sweeping or sure:
            return dataclasses.replace(fast, sample=Pair(fast, None))
        return self._fuse(Pair(fast, self._deep.detect(frame, box)), np.zeros(1))

    def locate(self, detection: Detection, bias: np.ndarray) -> Detection:
        return self._fuse(detection.sample, bias)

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
        self._last, self._missed = detection.box, 0 if deep else self._missed + 1
        if deep:
            self._deep_level += _LEVEL_RATE * (self._deep.value_at(deep) - self._deep_level)
            self._deep.remember(deep)
            self._deep.learn_target()

    def learn_target(self) -> None:
        self._fast.learn_target()

    def follow_context(self, previous: Detection, current: Detection) -> Detection:
        return self._fast.follow_context(_parts(previous)[0], _parts(current)[0])

    def _fuse(self, pair: Pair, bias: np.ndarray) -> Detection:
        if pair.deep is None:
            return dataclasses.replace(self._fast.locate(pair.fast, bias), sample=pair)
        both = self._fast.plus(pair.fast, pair.deep, _DEEP_WEIGHT)
        return self._verdict(pair, self._fast.locate(both, bias).box)

    def _verdict(self, pair: Pair, box: Box) -> Detection:
        detection = Detection(box, 0.0, pair.fast.response, pair)
        fast, deep = _parts(detection)
        share = self._deep.value_at(deep) / max(self._deep_level, 0.01) if deep else _NEUTRAL
        support = _SUPPORT * math.log(min(max(share, 0.2), 1.0) / _NEUTRAL)
        return dataclasses.replace(detection, peak=self._fast.value_at(fast), support=support)


def _parts(detection: Detection) -> tuple[Detection, Detection | None]:
    """Each filter's own detection, moved to the fused box."""
    pair, box = detection.sample, detection.box
    return dataclasses.replace(pair.fast, box=box), pair.deep and dataclasses.replace(pair.deep, box=box)
