"""From matches to candidates: their looks, weighed with motion, distractors and the track's history."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry import distance
from ..method import Candidate
from .appearance import Match
from .record import Record
from .search import distinct
from .tracklets import Tracklet, link
from .tuning import GATES, LOCAL, TRACKLETS


@dataclass(frozen=True)
class Weighed(Candidate):
    match: Match
    review: Match
    """The anchor's, of the same box."""
    continues: bool
    """Whether it is where the track should be."""
    merged: bool
    """Whether a look-alike should be there too."""
    history: float
    lead: float
    """The recent mean of how far its looks are ahead of all else that was found, while the track is in doubt."""
    context: np.ndarray
    """The values of `evidence.CONTEXT`."""
    distractor: float
    """Log odds that it is a known distractor, which count against it in full."""
    odds: float
    """Log odds that it is the target, against none of the candidates being it."""


def weigh(track: Record, shape: tuple[int, int], matches: Sequence[Match], known: Sequence[Tracklet]) -> list[Weighed]:
    """A candidate for each object among the matches, in an image of that shape."""
    motion, anchor = track.motion, track.anchor
    matches = distinct(match for match in matches if match.box.share_in_view(shape) >= GATES.in_view)
    away = [distance(match.box, motion.predicted) for match in matches]
    links, candidates = link(known, matches), []
    for index, match in enumerate(matches):
        review = anchor.appearance.review(match, motion.relit) if anchor.is_due else match
        continues = away[index] == min(away) and away[index] < LOCAL.continues + min(motion.spread, 1.0)
        linked = links.get(index)
        distractor = linked.odds_for(match, motion.predicted, motion.spread) if linked else 0.0
        merged = bool(linked and linked.merges_with(match) and away[index] < LOCAL.continues)
        continues = continues and distractor < GATES.contested
        history = track.history if continues else linked.history if linked else TRACKLETS.no_history
        lead = _lead(track, match, matches, known) if track.state.doubt else 0.0
        context = np.array(
            (
                match.evidence,
                match.evidence * (track.state.doubt > 0 or not continues),
                history,
                review.evidence - match.evidence,
                math.log1p(away[index] / motion.spread),
                math.log1p(track.state.doubt),
                abs(math.log(match.box.area / motion.predicted.area)) / 2,
                match.box.share_in_view(shape),
                motion.slowing if continues else 0.0,
                lead,
            )
        )
        odds = float(track.appearance.evidence.context(context)) - distractor
        box, margin = match.box.enclosing(match.detection.angle), odds - GATES.follow * continues
        candidates.append(
            Weighed(box, margin, match, review, continues, merged, history, lead, context, distractor, odds)
        )
    return candidates


def _lead(track: Record, match: Match, matches: Sequence[Match], known: Sequence[Tracklet]) -> float:
    """A target that has changed while unseen matches poorly, but frame after frame it matches best."""
    others = [other.evidence for other in matches if other is not match]
    others += [one.history for one in known if distance(one.box, match.box) > LOCAL.continues]
    ahead, before = max(match.evidence - max([TRACKLETS.no_history, *others]), 0.0), 0.0
    if track.favourite and distance(match.box, track.motion.camera.apply(track.favourite[0])) < LOCAL.continues:
        before = track.favourite[1]
    return before + TRACKLETS.lead_rate * (ahead - before)
