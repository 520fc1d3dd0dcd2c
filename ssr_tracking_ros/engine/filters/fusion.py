"""A filter made of two: a fast one that always runs, and a deep one that is consulted in doubt."""

from __future__ import annotations

import copy
from dataclasses import dataclass

import numpy as np

from ..features.foreground import Foreground
from ..frame import ImageView
from ..geometry import Box, distance
from .correlation import CorrelationFilter
from .interface import Detection

_DOUBT, _SURPRISE = 0.9, 0.25
"""The deep filter is consulted when the fast one's peak is below this share of its recent level, or this
many mean sides from where it was expected."""
_DEEP_WEIGHT = 4.0
_REFRESH = 7
"""It is also consulted for one sample in this many, which keeps its memory fresh."""
_FIRST_SHARE = 0.7
_LEVEL_RATE = 0.05


@dataclass(frozen=True)
class Pair:
    fast: Detection
    deep: Detection | None
    """Of the same region; None when it was not consulted."""


class FusedFilter:
    """Implements `interface.Filter`. The response that it shows, and its size and context, are the fast filter's."""

    def __init__(self, frame: ImageView, box: Box, fast: CorrelationFilter, deep: CorrelationFilter) -> None:
        self._fast, self._deep = fast, deep
        self._fast_level = _FIRST_SHARE * fast.detect(frame, box).peak
        self._standing = deep.measure(deep.detect(frame, box))
        """The deep measures of the last sample that had any. They stand while the fast filter sees no change."""
        self._last_box, self._due_in = box, 0

    def snapshot(self) -> FusedFilter:
        twin = copy.copy(self)
        twin._fast, twin._deep = self._fast.snapshot(), self._deep.snapshot()
        return twin

    def detect(self, frame: ImageView, box: Box) -> Detection:
        fast = self._fast.detect(frame, box)
        as_expected = distance(fast.box, box) < _SURPRISE and distance(box, self._last_box) < 1
        if self._due_in > 0 and as_expected and fast.peak >= _DOUBT * self._fast_level:
            return _alone(fast)
        return self._fuse(Pair(fast, self._deep.detect(frame, box)), None)

    def sweep(self, frame: ImageView, box: Box) -> Detection:
        fast = self._fast.sweep(frame, box)
        return _alone(fast)

    def locate(self, detection: Detection, bias: np.ndarray | int | None = None) -> Detection:
        pair = detection.sample
        if pair.deep:
            return self._fuse(pair, bias)
        return _showing(self._fast.locate(pair.fast, bias), pair)

    def measure(self, detection: Detection) -> tuple[float, ...]:
        fast, deep = _parts(detection)
        return self._fast.measure(_peaking(fast, detection.peak)) + (
            self._deep_measures(deep) if deep else self._standing
        )

    def rescore(self, detection: Detection) -> Detection:
        fast, deep = _parts(detection)
        fast = self._fast.rescore(fast)
        if deep is None:
            return _alone(fast)
        return self._verdict(fast, self._deep.rescore(deep), detection.box)

    def search_scales(self, frame: ImageView, detection: Detection) -> Detection:
        return detection

    def resize(self, frame: ImageView, detection: Detection) -> Detection:
        fast, deep = _parts(detection)
        fast = self._fast.resize(frame, fast)
        return _showing(detection.at(fast.box), Pair(fast, deep))

    def remember(self, detection: Detection) -> None:
        fast, deep = _parts(detection)
        self._fast.remember(fast)
        self._fast_level += _LEVEL_RATE * (detection.peak - self._fast_level)
        self._last_box = detection.box
        self._due_in = (_REFRESH if deep else self._due_in) - 1
        if deep:
            self._standing = self._deep_measures(deep)
            self._deep.remember(deep)
            self._deep.learn_target()

    def guide(self, foreground: Foreground) -> None:
        self._fast.guide(foreground)

    def correct(self, frame: ImageView, box: Box, is_certain: bool = False) -> Detection:
        self._last_box, self._due_in = box, 0
        fast, deep = (part.correct(frame, box, is_certain) for part in (self._fast, self._deep))
        return self._verdict(fast, deep, box)

    def learn_target(self) -> None:
        self._fast.learn_target()
        self._due_in = 0

    def follow_context(self, previous: Detection, current: Detection) -> Detection:
        return self._fast.follow_context(_parts(previous)[0], _parts(current)[0])

    def _fuse(self, pair: Pair, bias: np.ndarray | int | None) -> Detection:
        assert pair.deep
        both = self._fast.plus(pair.fast, pair.deep, _DEEP_WEIGHT)
        return self._verdict(pair.fast, pair.deep, self._fast.locate(both, bias).box)

    def _verdict(self, fast: Detection, deep: Detection, box: Box) -> Detection:
        peak = self._fast.value_at(fast.at(box))
        return Detection(box, peak, fast.response, Pair(fast, deep), fast.angle)

    def _deep_measures(self, deep: Detection) -> tuple[float, ...]:
        return self._deep.measure(_peaking(deep, self._deep.value_at(deep)))


def _showing(detection: Detection, pair: Pair) -> Detection:
    return Detection(detection.box, detection.peak, detection.response, pair, detection.angle)


def _alone(fast: Detection) -> Detection:
    return _showing(fast, Pair(fast, None))


def _peaking(detection: Detection, peak: float) -> Detection:
    return Detection(detection.box, peak, detection.response, detection.sample, detection.angle)


def _parts(detection: Detection) -> tuple[Detection, Detection | None]:
    """Each filter's own detection, moved to the fused box."""
    pair, box = detection.sample, detection.box
    return pair.fast.at(box), pair.deep and pair.deep.at(box)
