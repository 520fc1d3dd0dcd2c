"""Looking for the target near where it should be."""

from __future__ import annotations

import functools

import numpy as np

from ..filters.localisation import grid_offsets
from ..frame import Frame
from ..geometry import Box, distance
from .memory import Sighting, TargetMemory

_COLOUR_BONUS = 0.3
"""Added to the response where a box would hold nothing but the target's colours."""
_DISTANCE_COST = 0.2
"""Taken from the response for each side of the search region away from the prediction."""
_SECOND_LOOK = 1.5
_HOPELESS = -6.0
"""A sighting with evidence between these two is worth looking again."""
_OFF_CENTRE = 0.4


@functools.cache
def _costs(side: int) -> np.ndarray:
    offsets = grid_offsets(side)
    return (_DISTANCE_COST * np.hypot(offsets[:, None], offsets)).astype(np.float32)


def look(frame: Frame, memory: TargetMemory, box: Box, by_colour: bool, thorough: bool = True) -> Sighting:
    """The best peak around `box`. Colour and nearness choose between peaks; they do not move one."""
    detection = memory.filter.detect(frame, box.centred_within(frame.bounds), thorough)
    response = detection.response
    bias = -_costs(len(response.values))
    if by_colour:
        bias += _COLOUR_BONUS * memory.colours.share_map(frame, response.region, box.size, response.values.shape)
    return memory.examine(frame, memory.filter.locate(detection, bias))


def look_again(frame: Frame, memory: TargetMemory, first: Sighting, stayed: Box | None, by_colour: bool) -> Sighting:
    """Improve on a weak sighting: the window may have dimmed it, or the target `stayed` against the prediction."""
    if first.evidence >= _SECOND_LOOK:
        return first
    searched = Box.around(first.detection.response.region.centre, first.box.size)
    boxes = (first.box if first.evidence > _HOPELESS else None, stayed)
    others = [look(frame, memory, box, by_colour) for box in boxes if box and distance(box, searched) > _OFF_CENTRE]
    return max([first, *others], key=lambda sighting: sighting.evidence)
