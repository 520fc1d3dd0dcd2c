"""From matches to candidates: their looks, weighed with motion, distractors and the track's history."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry import distance
from ..method import Candidate
from .appearance import Match
from .evidence import appearance_lines
from .record import Record
from .search import distinct
from .tracklets import Tracklet, link
from .tuning import ANCHOR, GATES, LOCAL, TRACKLETS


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


class Weigher:
    """For one track in one frame. The anchor reviews a match once, however often it is weighed with new ones."""

    def __init__(self, track: Record, shape: tuple[int, int], known: Sequence[Tracklet]) -> None:
        self._track, self._shape, self._known = track, shape, known
        self._matches: list[Match] = []
        self._reviews: dict[Match, Match] = {}
        self.candidates: list[Weighed] = []
        """One for each object among the matches so far."""

    def add(self, found: Sequence[Match]) -> Weighed | None:
        """Returns the likeliest candidate."""
        if found := [match for match in found if match.box.share_in_view(self._shape) >= GATES.in_view]:
            self._matches += found
            matches = distinct(self._matches)
            away, links = (
                [self._track.motion.away(match.box) for match in matches],
                link(self._known, matches),
            )
            self.candidates = [
                self._weigh(match, matches, away[index], away[index] == min(away), links.get(index))
                for index, match in enumerate(matches)
            ]
        return max(self.candidates, key=lambda one: one.odds, default=None)

    def _review(self, match: Match) -> Match:
        anchor = self._track.anchor
        if anchor.is_due and match.evidence > ANCHOR.hopeless and match not in self._reviews:
            self._reviews[match] = anchor.appearance.review(match, self._track.motion.relit)
        return self._reviews.get(match, match)

    def _weigh(
        self, match: Match, matches: Sequence[Match], away: float, nearest: bool, linked: Tracklet | None
    ) -> Weighed:
        track, motion, review = self._track, self._track.motion, self._review(match)
        distractor = linked.odds_for(match, motion.predicted, motion.spread) if linked else 0.0
        merged = bool(linked and linked.merges_with(match) and away < LOCAL.continues)
        continues = nearest and away < LOCAL.continues + min(motion.spread, 1.0) and distractor < GATES.contested
        history = track.history if continues else linked.history if linked else TRACKLETS.no_history
        lead = _lead(track, match, matches, self._known) if track.state.doubt else 0.0
        context = np.array(
            (
                *appearance_lines(match.evidence, track.state.doubt > 0 or not continues),
                history,
                review.evidence - match.evidence,
                math.log1p(away / motion.spread),
                math.log1p(track.state.doubt),
                abs(math.log(match.box.area / motion.predicted.area)) / 2,
                match.box.share_in_view(self._shape),
                motion.slowing if continues else 0.0,
                lead,
            )
        )
        odds = float(track.appearance.evidence.context(context)) - distractor + track.support * continues
        box, margin = match.box.enclosing(match.detection.angle), odds - GATES.follow * continues
        return Weighed(box, margin, match, review, continues, merged, history, lead, context, distractor, odds)


def _lead(track: Record, match: Match, matches: Sequence[Match], known: Sequence[Tracklet]) -> float:
    """A target that has changed while unseen matches poorly, but frame after frame it matches best."""
    others = [other.evidence for other in matches if other is not match]
    others += [one.history for one in known if distance(one.box, match.box) > LOCAL.continues]
    ahead, before = max(match.evidence - max([TRACKLETS.no_history, *others]), 0.0), 0.0
    if track.favourite and distance(match.box, track.motion.camera.apply(track.favourite[0])) < LOCAL.continues:
        before = track.favourite[1]
    return before + TRACKLETS.lead_rate * (ahead - before)
