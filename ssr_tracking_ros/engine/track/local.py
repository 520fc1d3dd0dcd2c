"""Looking for the target near where it should be."""

from __future__ import annotations

import functools

import numpy as np

from ..filters.localisation import grid_offsets
from ..frame import ImageView
from ..geometry import Box, distance
from .appearance import Appearance, Match
from .tuning import LOCAL


@functools.cache
def _costs(side: int) -> np.ndarray:
    offsets = grid_offsets(side)
    return (LOCAL.distance_cost * np.hypot(offsets[:, None], offsets)).astype(np.float32)


def look(frame: ImageView, appearance: Appearance, box: Box) -> Match:
    """The best peak around `box`. Colour and nearness choose between peaks; they do not move one."""
    detection = appearance.filter.detect(frame, box.centred_within(frame.bounds))
    response = detection.response
    shares = appearance.colours.share_map(frame, response.region, box.size, response.values.shape)
    bias = LOCAL.colour_bonus * shares - _costs(len(response.values))
    return appearance.match(frame, appearance.filter.locate(detection, bias))


def look_again(frame: ImageView, appearance: Appearance, first: Match, stayed: Box | None) -> Match:
    """Improve on a weak match: the window may have dimmed it, or the target `stayed` against the prediction."""
    least, enough = LOCAL.second_look
    if first.evidence >= enough:
        return first
    searched = Box.around(first.detection.response.region.centre, first.box.size)
    boxes = (first.box if first.evidence > least else None, stayed)
    others = [look(frame, appearance, box) for box in boxes if box and distance(box, searched) > LOCAL.off_centre]
    return max([first, *others], key=lambda match: match.evidence)
