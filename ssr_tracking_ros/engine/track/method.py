"""One SSR track: what it learns and reports once a frame's candidates are assigned."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..filters.interface import Detection, Filter
from ..frame import ImageView
from ..geometry import Box, bounded_size, distance
from ..kernels.peaks import turned
from ..method import SAME_OBJECT, Candidate
from ..motion import Motion
from ..result import MdpState, ResponseMap, Responses, Result, Status
from ..ssr.synthetic import SyntheticVideo
from ..ssr.training import learn_policy
from . import tracklets
from .anchor import Anchor
from .appearance import Appearance, Match
from .clutter import Clutter
from .evidence import Parts, chance
from .proposing import TrackProposal, propose
from .recall import Recall
from .record import Record
from .search import Searcher, distinct
from .settings import SsrSettings
from .settling import Settler
from .state import TrackState
from .tiles import Tiles
from .tuning import ANCHOR, COURSE, GATES, LEARNING, SEARCH, TRACKLETS
from .weighing import Weighed


class SsrMethod:
    def __init__(self, frame: ImageView, box: Box, filter: Filter, settings: SsrSettings) -> None:
        appearance = Appearance(frame, box, filter)
        self._last = appearance.first
        """The last frame's sample, with the box that was settled on."""
        region, count = self._last.response.region, SEARCH.first_frames * settings.search_tiles
        boxes, tiles = Tiles(frame, box.size, region.size).next(frame, appearance.foreground, box, count)
        swept = Searcher(frame, appearance, False).sweep((Box.around(one.centre, box.size) for one in boxes), box)
        others = [other for other in distinct(swept) if other.box.overlap(box) < TRACKLETS.apart]
        for other in others:
            appearance.learn_distractor(other)
        video = SyntheticVideo(frame, box, region)
        self.policy = learn_policy(filter, lambda *seen: appearance.match(*seen).phi, video, settings.update_gain)
        self.motion, known = Motion(box), tracklets.updated([], others, [True] * len(others))
        anchor = Anchor(appearance.snapshot(), 0.0)
        self._track = Record(
            appearance, anchor, self.motion, TrackState(settings), known, tiles, Clutter().after(swept, box)
        )
        self._settler = Settler(self._track, frame, box)
        self._recall: Recall | None = Recall(self._track)

    def first(self) -> Result:
        """Also the result of a correction."""
        angle = self.motion.roll + self._track.turn
        return Result(
            self._last.box, Status.TRACKING, MdpState.TARGET, 1.0, Responses(_upright(self._last)), None, angle
        )

    @property
    def doubt(self) -> int:
        """Frames since it was TRACKING."""
        return self._track.state.doubt

    @property
    def support(self) -> float:
        return self._track.support

    @support.setter
    def support(self, odds: float) -> None:
        self._track.support = odds

    def receive(self) -> None:
        pass

    def place(self, box: Box) -> None:
        """Coast on from there."""
        self._last = replace(self._last, box=box)
        self.motion.resume(box)

    def observe(self, frame: ImageView, box: Box, since: Box) -> None:
        """The target was probably in `box` of an earlier frame, and should have reached `since` by the last.

        The anchor does not learn it, so that the track can return to what it knew.
        """
        track = self._track
        frame = frame.turned(track.view_angle(track.turn))
        match = track.appearance.match(frame, track.appearance.filter.correct(frame, box), self.motion.relit)
        track.appearance.learn(match)
        if track.state.doubt > SEARCH.interruption:  # it then reviews every frame
            track.anchor = track.anchor._replace(age=max(track.anchor.age, ANCHOR.lifetime))
        self._last = replace(match.detection, box=since)
        self._confirm(frame, box)
        self._settler.forget_first_box()
        self._recall = None  # the segmenter has a memory of its own
        self.motion.resume(since)
        self.motion.confirm()

    def propose(self, frame: ImageView) -> TrackProposal:
        return propose(self._track, frame)

    def commit(
        self, frame: ImageView, proposal: TrackProposal, chosen: Candidate | None, taken: Sequence[Box]
    ) -> Result:
        track, motion, was_seen = self._track, self.motion, not self._track.state.unseen
        found = next((one for one in proposal.candidates if one is chosen), None)
        free = [
            one
            for one in proposal.candidates
            if one is found or all(one.box.overlap(box) <= SAME_OBJECT for box in taken)
        ]
        odds = _against_rivals(found, free) if found else -math.inf
        action = self.policy.choose(found.match.phi) if found and odds >= GATES.train else MdpState.CONTEXT
        if odds >= 0 and action is MdpState.CONTEXT:  # the policy knows only the first frame
            action = MdpState.TARGET

        track.frames, track.tiles = track.frames + 1, proposal.tiles
        self._note_distractors(proposal, found, free, odds)
        likeliest = max(free, key=lambda one: one.odds, default=None)
        if proposal.swept:
            track.clutter = track.clutter.after(proposal.swept, found.box if found else None)
        can_coast = not motion.was_blind and motion.predicted.share_in_view(frame.shape) > GATES.in_view
        track.state = track.state.after(action, odds >= 0, motion.seconds, can_coast)
        context, course = None, proposal.course
        if found and action is not MdpState.CONTEXT:
            if course and found.course:
                track.rejoin(course)
                course = None
            self._last = self._learn(frame, found, odds, found.continues and was_seen)
            if found.merged:  # its step may be the other's, so both hold their courses until they part
                motion.coast(Box.around(motion.predicted.centre, self._last.box.size), frame.bounds)
            else:
                (motion.observe if found.continues and was_seen else motion.resume)(self._last.box)
        else:
            context = self._coast(frame, proposal.nearby, found)
        track.misgive(odds, found.surprise if found and not found.continues else 0.0)
        track.keep_course(course, not found or _is_obscured(found, proposal.candidates))
        if odds >= 0:
            motion.confirm()
        result = self._result(proposal.nearby, context, found, likeliest, free)
        if self._recall and (match := self._recall.search(frame, track, taken)):
            self._start_over(frame.turned(match.detection.angle), match, self._recall.anchor)
        return result

    def correct(self, frame: ImageView, box: Box) -> Result:
        track, motion, appearance = self._track, self.motion, self._track.appearance
        frame, own = frame.turned(track.view_angle(track.turn)), box
        if abs(math.sin(frame.angle)) > LEARNING.upright[0]:  # an upright box says little of a turned target's shape
            own = Box.around(box.centre, motion.box.size).scaled(
                math.sqrt(box.area / motion.box.enclosing(frame.angle).area)
            )
        self._last = appearance.correct(frame, own, motion.relit)
        track.anchor = Anchor(appearance.snapshot(), track.turn)
        self._confirm(frame, own)
        self._settler.forget_first_box()
        motion.restart(own)
        self._recall = Recall(track)
        return replace(self.first(), box=box)

    def _start_over(self, frame: ImageView, match: Match, anchor: Anchor) -> None:
        """From an early anchor and its match. All that was learned since may be of something else."""
        track, self._last = self._track, match.detection
        track.appearance, track.turn, track.tracklets = anchor.appearance.snapshot(), anchor.turn, []
        track.appearance.copy_distractors(anchor.appearance)
        track.anchor = Anchor(track.appearance.snapshot(), track.turn)
        self._confirm(frame, match.box)
        self.motion.restart(match.box)

    def _confirm(self, frame: ImageView, box: Box) -> None:
        """The target had `box` in that frame, and is now known to be in the last box."""
        self._track.confirm(self._last.box)
        self._settler.restart(frame, box)

    def _note_distractors(
        self, proposal: TrackProposal, found: Weighed | None, free: Sequence[Weighed], odds: float
    ) -> None:
        """What another target holds, or what is seen apart from a track that is beyond doubt, is not the target."""
        track, known = self._track, proposal.tracklets
        others = [one for one in proposal.candidates if one is not found]
        beside = [all(one is not other for other in free) for one in others]
        if found and odds > GATES.sure and (not track.anchor.is_behind or found.review.evidence > GATES.sure):
            course = None if found.course else proposal.course
            for index, one in enumerate(others):
                is_on_course = course and distance(one.box, course.box) < COURSE.apart
                beside[index] |= one.box.overlap(found.box) < TRACKLETS.apart and not is_on_course
                if beside[index] and proposal.looked_elsewhere:
                    track.appearance.learn_distractor(one.match)
        if found and not (found.continues or found.merged):  # a tracklet has become the track
            known = [one for one in known if one.box.overlap(found.match.box) < SEARCH.same]
        track.tracklets = tracklets.updated(known, [one.match for one in others], beside)

    def _learn(self, frame: ImageView, found: Weighed, odds: float, goes_on: bool) -> Detection:
        """Settle the box of a candidate and learn from it; in the TARGET state, solve for the filter too."""
        track, match, anchor, relit = self._track, found.match, self._track.anchor, self.motion.relit
        if not (found.continues or found.course) and found.review.evidence > match.evidence + ANCHOR.revert:
            match, track.appearance, anchor = found.review, anchor.appearance.snapshot(), anchor._replace(age=0)
        if not found.continues and match.detection.angle != track.view_angle(track.turn):
            track.turn = anchor.turn  # the anchor found it, at its own angle
        appearance, frame, settler = track.appearance, frame.turned(match.detection.angle), self._settler
        update = track.state.mdp is MdpState.TARGET
        is_quiet = odds >= GATES.sure and not (update or settler.is_growing or relit)
        rests = is_quiet and track.frames % track.state.settings.learn_interval > 0
        detection = settler.settle(frame, match, rests, goes_on)
        settler.departure.is_over |= not found.continues
        if moved := settler.mended(frame, detection.box, odds):
            detection = appearance.filter.correct(frame, moved)
            if not settler.departure.is_over:  # the recall knows the background, and would go back to it
                self._recall = None
        elif not rests:
            appearance.filter.remember(detection)
        if update:
            appearance.filter.learn_target()
        if odds >= GATES.learn:
            track.note_steadiness(match)
            if not rests:
                appearance.learn(match)
        if relit and odds >= 0:
            appearance.relearn_colours(match.view)
            anchor.appearance.relearn_colours(match.view)
        agrees = found.review.evidence > ANCHOR.convinced or (anchor.age > ANCHOR.patience and odds > GATES.sure)
        renews = anchor.age + 1 >= ANCHOR.lifetime and odds >= 0 and agrees
        track.anchor = Anchor(appearance.snapshot(), track.turn) if renews else anchor.older()
        return detection

    def _coast(self, frame: ImageView, nearby: Detection, weak: Weighed | None) -> ResponseMap | None:
        """Move to the best guess for an unseen target. Returns the context filter's response, if one was learned."""
        motion, response, guess = self.motion, None, self.motion.predicted
        self._settler.departure.is_over = True
        if self._track.state.mdp is MdpState.CONTEXT:
            context = self._track.appearance.filter.follow_context(self._last, nearby)
            response = _upright(context)
            if context.peak > GATES.context_peak:
                guess = motion.agree_with(context.box)
        guess = bounded_size(Box.around(guess.centre, motion.box.size), guess.width / motion.box.width, frame.shape)
        if weak and weak.continues and not weak.merged:
            motion.observe(Box.around(weak.match.box.centre, guess.size))
        else:
            motion.coast(guess, frame.bounds.scaled(3))
        self._last = nearby.at(motion.box)
        return response

    def _result(
        self,
        nearby: Detection,
        context: ResponseMap | None,
        found: Weighed | None,
        likeliest: Weighed | None,
        free: Sequence[Weighed],
    ) -> Result:
        track, state = self._track, self._track.state
        angle = track.view_angle(track.turn)
        box = self._settler.outline.reported(self._last.box, angle).enclosing(angle)
        best, confidence = likeliest, 0.0
        cues: Mapping[str, float] = {}
        if state.status is not Status.LOST or best is None:
            best = found or best
        elif best is not found and best.odds > GATES.guess:  # the track stays, but this is the better guess
            box = Box.around(best.box.centre, box.size)
        if best:
            odds = _against_rivals(best, free)
            odds = odds if state.status is Status.TRACKING else min(odds, -0.01)  # another target may have won it
            others = {"distractor": -best.distractor, "rivals": odds - best.odds}
            if best.course:
                others["course"] = best.odds - track.appearance.evidence.context.of(best.context)
            cues = Parts(track.appearance.evidence, best.match.cues, best.context, others)
            confidence = chance(odds)
        responses = Responses(_upright(best.match.detection if best else nearby), context)
        return Result(box, state.status, state.mdp, confidence, responses, None, self.motion.roll + track.turn, cues)


def _against_rivals(candidate: Weighed, free: Sequence[Weighed]) -> float:
    """Its log odds, given that at most one is the target. Of two that cannot be told apart, neither reaches 0."""
    return candidate.odds - math.log1p(sum(math.exp(one.odds) for one in free if one is not candidate))


def _is_obscured(found: Weighed, candidates: Sequence[Weighed]) -> bool:
    """Whether something may be passing in front of it. A look-alike that does so leaves its looks as they were."""
    return found.match.evidence < COURSE.clear or any(
        one is not found and one.match.evidence > 0 and one.box.overlap(found.box) > 0 for one in candidates
    )


def _upright(detection: Detection) -> ResponseMap:
    """Its response, laid out like the image."""
    response = detection.response
    return ResponseMap(turned(response.values, detection.angle), response.region) if detection.angle else response
