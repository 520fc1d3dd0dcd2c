"""From matches to candidates: their looks, weighed with motion, distractors and the track's past."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..method import Candidate
from ..result import Status
from .appearance import Match
from .course import Course
from .evidence import appearance_lines
from .record import Record
from .search import distinct, same_object
from .tracklets import Tracklet, link
from .tuning import ANCHOR, GATES, LOCAL, TRACKLETS


@dataclass(slots=True)
class Weighed(Candidate):
    match: Match
    review: Match
    """The anchor's, of the same box."""
    continues: bool
    """Whether it is where the track should be."""
    merged: bool
    """Whether a look-alike should be there too."""
    surprise: float
    """The logarithm of its distance from the prediction, in spreads."""
    context: tuple[float, ...]
    """The values of `evidence.CONTEXT`."""
    distractor: float
    """Log odds that it is a known distractor, which count against it in full."""
    odds: float
    """Log odds that it is the target, against none of the candidates being it."""
    course: tuple[float, ...] = ()
    """The values of `evidence.COURSE`, if it was found on a course that the track has left. They give its odds."""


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
            away = [self._track.motion.away(match.box) for match in matches]
            near, links = min(away) + LOCAL.tie, link(self._known, matches)
            self.candidates = [
                self._weigh(match, away[index], away[index] < near, links.get(index))
                for index, match in enumerate(matches)
            ]
        return max(self.candidates, key=lambda one: one.odds, default=None)

    def contest(self, held: Weighed, course: Course, match: Match) -> None:
        """Set what the course's anchor found on it against the candidate that the track would take."""
        track = self._track
        odds = held.odds - track.support * held.continues + track.appearance.evidence.course.of(course.cues)
        rival = self._weigh(match, track.motion.away(match.box), False, None)
        others = [one for one in self.candidates if one is held or not same_object(one.match.box, match.box)]
        self.candidates = [
            *others,
            replace(rival, odds=odds, margin=odds - held.odds + held.margin, course=course.cues),
        ]

    def _review(self, match: Match) -> Match:
        anchor = self._track.anchor
        if self._track.is_reviewed and match.evidence > ANCHOR.hopeless and match not in self._reviews:
            self._reviews[match] = anchor.appearance.review(match, self._track.motion.relit)
        return self._reviews.get(match, match)

    def _weigh(self, match: Match, away: float, nearest: bool, linked: Tracklet | None) -> Weighed:
        track, motion, review = self._track, self._track.motion, self._review(match)
        distractor = linked.odds_for(match, motion.predicted, motion.spread) if linked else 0.0
        merged = bool(linked and linked.merges_with(match) and away < LOCAL.continues)
        continues = nearest and away < LOCAL.continues + min(motion.spread, 1.0) and distractor < GATES.contested
        surprise = math.log1p(away / motion.spread)
        returning = track.state.doubt > 0 or not continues
        speed = linked.speed if linked else motion.speed if continues and not track.state.unseen else 0.0
        context = (
            *appearance_lines(match.evidence, track.state.doubt > 0),
            review.evidence - match.evidence,
            surprise,
            math.log1p(track.state.doubt),
            abs(math.log(match.box.area / motion.predicted.area)) / 2,
            match.box.share_in_view(self._shape),
            motion.slowing if continues else 0.0,
            track.clutter.standing(match) if returning and match.evidence > ANCHOR.hopeless else 0.0,
            min(speed, TRACKLETS.fastest) * returning,
            track.shaken * continues,
            track.jumped * continues,
            float(not continues),
            track.steadier(match) * continues,
            max([TRACKLETS.least_history, *(one.history for one in self._known if one is not linked)]),
        )
        odds = track.appearance.evidence.context.of(context) - distractor + track.support * continues
        gate = GATES.follow if continues else 0.0 if track.state.status is Status.LOST else GATES.jump
        box, margin = match.box.enclosing(match.detection.angle), odds - gate
        return Weighed(box, margin, match, review, continues, merged, surprise, context, distractor, odds)
