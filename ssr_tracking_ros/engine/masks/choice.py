"""From a verdict to what is done with a mask."""

from __future__ import annotations

import math
from statistics import median
from typing import NamedTuple

import numpy as np

from ..geometry import Box, Point
from ..method import SAME_OBJECT
from ..track.evidence import chance
from .runs import Run
from .tuning import MASK_GATES, SCHEDULE
from .verdict import Verdict


class Choice(NamedTuple):
    shown: bool
    remembered: bool
    tried: bool
    """Whether it enters the segmenter's memory for good, or for the next run only."""
    weight: float
    """Of the mask's box in the reported box, against the filter's."""
    support: float
    """Log odds for the filter's candidates at that place, until the next mask."""
    sighting: float
    """Log odds that the mask is the target, if it leads, whatever the filter then sees."""
    lead: Box | None
    """Where the filter should have been."""
    guess: Box | None
    """Where a filter that sees nothing should look, though the mask is too doubtful to learn from."""


def choose(run: Run, verdict: Verdict, size: Point, last_weight: float, at_edge: bool, is_cut: bool) -> Choice:
    """`size` is that of the filter's own box. A mask `at_edge` of the image may be a part of the target. One
    that `is_cut` by its crop may have spread from the target to what carries it, as from a face to the body."""
    gates, subject, box = MASK_GATES, run.subject, verdict.box
    crowding = max((box.overlap(other) for other in run.taken), default=0.0)
    is_vouched = not subject.doubt and box.overlap(subject.box) > SAME_OBJECT
    shown = crowding <= SAME_OBJECT and (verdict.mask > gates.show or is_vouched)
    if verdict.shown < gates.sliver:
        support = float(np.clip(verdict.filter - subject.odds, gates.support[0], 0.0))
        return Choice(shown, False, False, 0.0, support, 0.0, None, None)
    early = gates.early * (not subject.is_track and subject.doubt <= SCHEDULE.near_frames)
    surplus = verdict.mask - gates.per_doubt * math.log1p(subject.doubt) - gates.returning * verdict.is_return - early
    is_whole = box.area > gates.whole * subject.box.area or verdict.better > 0
    remembered = surplus > gates.remember and crowding < gates.neighbour and is_whole and not is_cut

    weight = chance(verdict.better) * min(2 * chance(verdict.mask), 1.0)
    weight = shown * (weight if subject.doubt else (weight + last_weight) / 2)
    own = Box.around(subject.box.centre, size)
    moved = _towards(own, box, 0.0 if at_edge and box.area < own.area else weight)
    astray = own.overlap(moved) < gates.astray and (verdict.filter < 0 or weight > gates.outweighs)
    may_spill = is_cut or (verdict.shown > 1 and surplus < gates.remember)
    low, high = gates.resizing[0], 1.0 if may_spill else gates.resizing[1]
    moved = Box.around(moved.centre, own.scaled(min(max(moved.width / own.width, low), high)).size)
    has_turned = Box.around(box.centre, own.scaled(math.sqrt(box.area / own.area)).size).overlap(box) < gates.turned
    if has_turned and subject.odds < gates.unseen and verdict.shown > gates.in_full and not (is_cut or at_edge):
        stretch = (box.width / box.height * own.height / own.width) ** (gates.reshape * weight**2 / 2)
        moved = Box.around(moved.centre, (moved.width * stretch, moved.height / stretch))
    leads = shown and surplus > gates.lead and (astray or subject.odds < gates.unseen or not subject.is_track)
    # A verdict that is only less against the target than the filter was is no reason to back the next candidate.
    support = max(surplus - 1, 0.0) if leads else min(verdict.filter - subject.odds, max(verdict.filter, 0.0))
    is_clue = subject.odds < gates.unseen and verdict.mask > gates.show if subject.is_track else verdict.mask > early
    guides = shown and is_clue and not leads
    support = float(np.clip(support, *gates.support))
    tried = (leads or guides) and not (remembered or is_cut or verdict.is_return)  # it would vouch for itself
    lead, guess = moved if leads else None, moved if guides else None
    return Choice(shown, remembered, tried, weight, support, surplus * leads, lead, guess)


def _towards(own: Box, seen: Box, weight: float) -> Box:
    """The filter's box, brought to a mask's. A stride or an occluder changes one side, so the box is resized only as
    far as both sides agree, and centred on the mask only as far as that is believed to be the whole target."""
    own = own.scaled(median((*np.divide(sorted(seen.size), sorted(own.size)).tolist(), 1.0)) ** weight)
    slack = (1 - weight) * np.maximum(np.subtract(own.size, seen.size), 0) / 2
    return Box.around(np.clip(own.centre, seen.centre - slack, seen.centre + slack), own.size)
