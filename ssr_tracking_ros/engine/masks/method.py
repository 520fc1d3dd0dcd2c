"""One `ssr-segment` track. The filter runs on every frame; a mask is a late observation that may back it, doubt it
or lead it."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..frame import ImageView
from ..geometry import Box
from ..method import SAME_OBJECT, Candidate
from ..result import MdpState, Result, Status
from ..segmenter.network import Network
from ..silhouette import Silhouette
from ..track.evidence import chance
from ..track.method import SsrMethod
from ..track.proposing import TrackProposal
from ..track.weighing import Weighed
from .carrier import Carrier
from .choice import choose
from .runs import Run, submit
from .segments import Crop, Segment, Segmenter
from .tuning import CROP, MASK_GATES, SCHEDULE
from .verdict import MaskRecord, Subject, Verdict

_NO_CANDIDATE = -6.0
"""The filter's log odds where it has none."""


class SegmentMethod:
    def __init__(
        self, frame: ImageView, box: Box, track: SsrMethod, network: Network, interval: int, lag: int | None
    ) -> None:
        """Without a `lag`, masks are made on another thread, and taken when they are ready."""
        self._track, self._segmenter, self._interval, self._lag = track, Segmenter(network), interval, lag
        self.motion, self.policy, self._shape = track.motion, track.policy, frame.shape
        self._run: Run | None = None
        self._afresh = False
        """Whether the run under way replaces the memory, after a correction onto something else."""
        self._accepted: Segment | None = None
        """For the next run to remember."""
        self._tentative: Segment | None = None
        """For the next run only."""
        self._record: MaskRecord | None = None
        self._carrier: Carrier | None = None
        """Both are None for as long as no box has held a mask."""
        self._box, self._waited, self._requests, self._continuity = box, 0.0, 0, SCHEDULE.steady
        """The filter's last box; frames since the last request; and the last mask's overlap with the one before."""
        self._last_wait = self._last_roll = 0.0
        """Frames between the last two requests, and the camera's roll at the last."""
        self._bends, self._weight = True, 0.0
        """Whether the mask is followed by itself, or only put on the filter's box; and the weight of its box."""
        self._mask_age = 0
        self._sighting, self._better = 0.0, 0.0
        """Log odds that the mask is on the target, while it leads; and that the last one beat the filter's box."""
        if first := self._segmenter.prompt(Crop.around(frame, box, CROP.sides), box, afresh=True):
            self._record, self._carrier = MaskRecord(first, box), Carrier(first)

    def first(self) -> Result:
        return self._with_mask(self._track.first())

    def receive(self) -> None:
        if not (run := self._run) or not run.is_ready:
            return
        self._run, segment = None, run.answer.result()
        if self._afresh:
            self._record, self._carrier, self._afresh = None, None, False
        if segment and segment.prompted:
            self._record = MaskRecord(segment, run.subject.box)
            self._show(run, segment)
        elif segment and self._record:
            self._continuity = run.before.overlap(segment) if run.before else 0.0
            self._take(run, segment, self._record.weigh(segment, run.subject))
        elif run.subject.is_track:
            self._leave_to_filter()

    def propose(self, frame: ImageView) -> TrackProposal:
        return self._track.propose(frame)

    def commit(
        self, frame: ImageView, proposal: TrackProposal, chosen: Candidate | None, taken: Sequence[Box]
    ) -> Result:
        own = self._track.commit(frame, proposal, chosen, taken)
        found = next((one for one in proposal.candidates if one is chosen), None)
        if found and not (found.continues or self._afresh):  # a re-detection: earlier masks are of another place
            self._leave_to_filter()
            self._drop_run()
        step, result = self._carry(frame), own
        if self._weight and self._record and self._carrier:
            box = self._record.as_drawn(self._carrier.box)
            if all(box.overlap(other) <= SAME_OBJECT for other in taken):
                weight = self._weight if box.overlap(own.box) else round(self._weight)
                result = replace(own, box=_between(own.box, box, weight))
                if self._sighting > 0 and own.status is not Status.TRACKING:
                    confidence, cues = chance(self._sighting), {"mask": self._sighting}
                    result = replace(result, status=Status.TRACKING, confidence=confidence, cues=cues)
        self._waited += 1
        if self._run:
            self._run.follow(self.motion.camera, step)
        elif self._is_due(own):
            subject = self._subject(proposal, found, own.box)
            others = [one.box for one in proposal.tracklets if one.is_distractor and one.stale <= SCHEDULE.fresh]
            others = [*taken, *(box for box in others if not found or box.overlap(own.box) < SAME_OBJECT)]
            self._request(
                frame, subject, result.box if found or (subject.is_track and self._weight) else subject.box, others
            )
        if own.status is Status.TRACKING and result.box.overlap(own.box) > SAME_OBJECT:
            staleness = max(self._mask_age / (SCHEDULE.smears * self._interval), 1.0)
            result = replace(result, box=_between(own.box, result.box, 1 / staleness))
        return self._with_mask(result)

    def correct(self, frame: ImageView, box: Box) -> Result:
        result = self._track.correct(frame, box)
        self._leave_to_filter()
        self._drop_run()
        self._box, shared = self.motion.box, 0.0
        if self._record and self._carrier:
            shared = self._record.as_drawn(self._carrier.box).overlap(box)
            self._carrier.place(box.centre)
        self._afresh |= shared < SAME_OBJECT
        if self._afresh or shared < MASK_GATES.same:
            job = partial(self._segmenter.prompt, Crop.around(frame, box, CROP.sides), box, self._afresh)
            self._run = Run(submit(job, self._lag), self._lag, Subject(box, 0.0, 0))
            self._accepted = self._tentative = None
        return self._with_mask(result)

    def _take(self, run: Run, segment: Segment, verdict: Verdict) -> None:
        at_edge = segment.box.scaled(MASK_GATES.edge).share_in_view(self._shape) < 0.999
        choice = choose(run, verdict, self.motion.box.size, self._weight, at_edge, segment.is_cut)
        if not run.subject.is_track and not ((choice.lead or choice.guess) and self._track.doubt):
            return
        if choice.lead:
            self._track.observe(segment.crop.frame, choice.lead, run.carried(choice.lead))
            self._box = self.motion.box
        elif choice.guess and self._track.doubt:
            self._track.place(run.carried(choice.guess))
            self._box = self.motion.box
        self._accepted = segment if choice.remembered else None
        self._tentative = segment if choice.tried else None
        self._track.support, self._weight, self._bends = choice.support, choice.weight, False
        self._sighting, self._better = choice.sighting - MASK_GATES.ageing * run.age, verdict.better
        if choice.shown:
            self._show(run, segment)

    def _show(self, run: Run, segment: Segment) -> None:
        self._carrier, self._bends, self._mask_age = Carrier(segment), True, run.age
        self._carrier.place(run.carried(segment.box).centre)

    def _leave_to_filter(self) -> None:
        self._bends, self._weight, self._sighting, self._track.support = False, 0.0, 0.0, 0.0

    def _drop_run(self) -> None:
        if self._run:
            self._run.answer.cancel()
        self._run, self._waited = None, math.inf

    def _carry(self, frame: ImageView) -> complex:
        """Bring the mask into this frame. Returns the target's own step, which the mask has a say in."""
        camera, carrier, box = self.motion.camera, self._carrier, self.motion.box
        step, self._box = complex(*box.centre) - complex(*camera.apply(self._box).centre), box
        if not (carrier and self._record):
            return step
        self._mask_age += 1
        self._record.zoom(abs(camera.scale))
        expected = camera.apply(carrier.box).moved((step.real, step.imag)) if self._bends else box
        carrier.place(expected.centre, abs(camera.scale))
        is_found = self._bends and carrier.bend(frame)
        self._sighting = is_found * (self._sighting - MASK_GATES.ageing)
        return step + self._weight * (complex(*carrier.box.centre) - complex(*expected.centre))

    def _is_due(self, result: Result) -> bool:
        """The MDP's state decides. A filter that needs no update needs few masks, and so does a target long lost."""
        is_lost = result.status is Status.LOST and not self._bends
        is_slight = result.confidence > SCHEDULE.sure and self._better < SCHEDULE.slight
        is_steady = result.status is Status.TRACKING and self._continuity > SCHEDULE.steady
        may_rest = result.mdp_state is MdpState.NO_UPDATE and abs(self.motion.roll - self._last_roll) < SCHEDULE.roll
        if may_rest and (is_lost or is_slight):
            pace = SCHEDULE.rest
        elif may_rest and is_steady:  # a short wait says little of a long one
            pace = min(max(2 * self._last_wait / self._interval, 1.0), SCHEDULE.rest)
        elif result.mdp_state is MdpState.CONTEXT or (self._bends and self._continuity < SCHEDULE.changing):
            pace = SCHEDULE.hurry
        else:
            pace = 1.0
        return bool(self._record) and self._waited >= pace * self._interval

    def _subject(self, proposal: TrackProposal, found: Weighed | None, box: Box) -> Subject:
        """What to crop."""
        doubt, self._requests = self._track.doubt + SCHEDULE.cut_frames * self.motion.was_blind, self._requests + 1
        best = max(proposal.candidates, key=lambda one: one.odds, default=None)
        is_due, is_late = self._requests % 2, doubt > SCHEDULE.near_frames
        looks_away = (is_due and is_late) if self._bends else (is_due or is_late)
        if (
            looks_away
            and not found
            and self._sighting <= 0
            and best
            and not best.continues
            and best.odds > SCHEDULE.verify
        ):
            return Subject(best.box, best.odds, doubt, is_track=False)
        near = found or next((one for one in proposal.candidates if one.continues), None)
        odds = near.odds - self._track.support * near.continues if near else _NO_CANDIDATE
        return Subject(box if found else self.motion.box, odds, doubt)

    def _request(self, frame: ImageView, subject: Subject, expected: Box, taken: Sequence[Box]) -> None:
        crop = Crop.around(frame, expected, CROP.doubtful_sides if subject.doubt else CROP.sides)
        area = self._record.area if self._record and subject.doubt < SCHEDULE.spill_frames else math.inf
        job = partial(self._segmenter.follow, crop, expected, area, self._accepted, self._tentative)
        answer = submit(job, self._lag)
        self._tentative, self._last_wait = None, self._waited if math.isfinite(self._waited) else 0.0
        before, self._last_roll = copy.copy(self._carrier), self.motion.roll
        self._run, self._waited, self._accepted = Run(answer, self._lag, subject, before, taken), 0, None

    def _with_mask(self, result: Result) -> Result:
        if not self._carrier or not (
            result.status is Status.TRACKING or (self._bends and result.status is Status.OCCLUDED)
        ):
            return result
        return replace(result, silhouette=Silhouette(self._carrier.odds, self._carrier.region, self._shape))


def _between(first: Box, second: Box, share: float) -> Box:
    return Box(*(first + share * np.subtract(second, first)).tolist())
