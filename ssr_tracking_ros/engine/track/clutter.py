"""How strongly the rest of the scene answers the filter. A weak peak says much where nothing else gives one."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterable
from dataclasses import dataclass

from ..geometry import Box
from .appearance import Match
from .tuning import CLUTTER


@dataclass(frozen=True)
class Clutter:
    peaks: tuple[tuple[float, complex], ...] = ()
    """The log peak and the place of the last few tiles' best matches."""

    def after(self, swept: Iterable[Match], target: Box | None) -> Clutter:
        found = tuple((one.log_peak, complex(*one.box.centre)) for one in swept)
        return Clutter((self.peaks + tuple(_apart(found, target) if target else found))[-CLUTTER.kept :])

    def standing(self, match: Match) -> float:
        """The logarithm of its peak over the strongest ones elsewhere."""
        strongest = heapq.nlargest(CLUTTER.strongest, [peak for peak, _ in _apart(self.peaks, match.box)])
        return match.log_peak - (sum(strongest) / len(strongest) if strongest else CLUTTER.usual)


def _apart(peaks: Iterable[tuple[float, complex]], box: Box) -> list[tuple[float, complex]]:
    centre, reach = complex(*box.centre), CLUTTER.apart * math.sqrt(box.area)
    return [peak for peak in peaks if abs(peak[1] - centre) > reach]
