"""One SSR track: each frame, the MDP decides between the target, its context and no update."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from ..filters.interface import Detection, Filter
from ..frame import ImageView
from ..geometry import Box, distance
from ..method import Candidate, Proposal
from ..motion import Motion
from ..result import MdpState, ResponseMap, Responses, Result, Status
from ..ssr.synthetic import SyntheticVideo
from ..ssr.training import learn_policy
from .anchor import Anchor
from .appearance import Appearance, Match
from .local import look, look_again
from .outline import Outline
from .redetection import Redetection, mine_distractors
from .settings import SsrSettings
from .state import TrackState
from .tiles import Tiles
from .tuning import EVERY, GATES, SEARCH


@dataclass(frozen=True)
class _Proposal(Proposal):
    nearby: Detection
    """Of the region around the prediction."""
    local: Match
    action: MdpState
    """The policy's, for the local match."""
    anchor: Anchor
    search: Redetection | None
    searcher: Appearance


class SsrMethod:
    def __init__(self, frame: ImageView, box: Box, filter: Filter, settings: SsrSettings) -> None:
        self._tile_count = settings.search_tiles
        self._appearance = appearance = Appearance(frame, box, filter)
        self._last = appearance.first
        """The last frame's sample, with the box that was settled on."""
        region = self._last.response.region
        tiles, count = Tiles(frame, box.size, region.size), SEARCH.first_mining_frames * self._tile_count
        self._mining = mine_distractors(frame, appearance, box, tiles, count)
        video = SyntheticVideo(frame, box, region)
        self.policy = learn_policy(filter, lambda *seen: appearance.match(*seen).phi, video, settings.update_gain)
        self.motion = Motion(box)
        self._state = TrackState(settings.context_frames)
        self._outline = Outline(frame, box, appearance.colours, settings.reshaping)
        self._anchor = Anchor(appearance.snapshot())
        self._search: Redetection | None = None
        self._frames = self._sized = self._learned = 0

    def first(self) -> Result:
        return Result(self._last.box, Status.TRACKING, MdpState.TARGET, 1.0, Responses(self._last.response))

    def propose(self, frame: ImageView) -> _Proposal:
        unseen, anchor, searcher = self._state.unseen, self._anchor, self._appearance
        nearby = look(frame, searcher, self.motion.predicted)
        local = look_again(frame, searcher, nearby, None if unseen else self.motion.box)
        margin = local.evidence - self._local_gate(frame)
        passes = margin >= 0 and local.box.share_in_view(frame.shape) >= GATES.in_view
        action = self.policy.choose(local.phi) if passes else MdpState.CONTEXT
        candidates, found, search = [], None, None
        if action is MdpState.CONTEXT:  # search by turns with each appearance, if the two differ
            searcher = anchor.appearance if anchor.is_behind and unseen // 4 % 2 else searcher
            gate = self._gate(GATES.jump)
            found, search = self._redetect(frame, searcher, self.motion.predicted, self._tile_count, gate)
        else:
            candidates.append(Candidate(local.box, margin, local))
            anchor = anchor.reviewed(frame, searcher, local, self.motion.is_moving)
            if not unseen and anchor.is_suspicious:  # look for a better target
                search, searcher = self._search, anchor.appearance
                gate = max(GATES.resume[1], anchor.opinion + GATES.overrule)
                if (self._frames + 1) % EVERY.rival == 0:
                    found, search = self._redetect(frame, searcher, local.box, min(self._tile_count, 1), gate)
                    found = found if found and distance(found.box, local.box) > 0.3 else None
        if found:
            candidates.insert(0, Candidate(found.box, found.evidence - gate, found))
        return _Proposal(candidates, nearby.detection, local, action, anchor, search, searcher)

    def commit(self, frame: ImageView, proposal: _Proposal, chosen: Candidate | None) -> Result:
        self._frames += 1
        self._anchor, self._search, before = proposal.anchor, proposal.search, self._state
        if chosen is None:
            self._state = before.after(MdpState.CONTEXT)
            return self._result(proposal.local, self._coast(frame, proposal))
        redetected = chosen.match is not proposal.local
        if redetected and proposal.searcher is not self._appearance:  # what was learned since was of something else
            self._appearance, self._anchor = proposal.searcher, self._anchor.renewed(proposal.searcher)
        if before.is_lost and self._anchor.is_behind:
            self._anchor = replace(self._anchor, redetected=True)
        self._state = before.after(MdpState.TARGET if redetected else proposal.action, self._anchor.sees_drift)
        self._last = self._learn(frame, chosen.match, self._state.mdp is MdpState.TARGET)
        if redetected or before.unseen:
            self._search = None
            self.motion.resume(self._last.box)
        else:
            self.motion.observe(self._last.box)
        return self._result(chosen.match, None)

    def correct(self, frame: ImageView, box: Box) -> Result:
        appearance = self._appearance
        self._last = replace(appearance.filter.detect(frame, box), box=box)
        appearance.learn(appearance.match(frame, self._last))
        appearance.filter.learn_target()
        self._outline.reset()
        self._anchor, self._search, self.motion = self._anchor.renewed(appearance), None, Motion(box)
        self._state = self._state.after(MdpState.TARGET)
        return self.first()

    def _result(self, match: Match, context: ResponseMap | None) -> Result:
        status = self._state.status
        belief = 1 / (1 + math.exp((GATES.keep - match.evidence) / 2))
        confidence = max(belief, 0.5) if status is Status.TRACKING else min(belief, 0.49)
        box, responses = self._outline.reshaped(self._last.box), Responses(match.detection.response, context)
        return Result(box, status, self._state.mdp, confidence, responses, cues=match.cues)

    def _local_gate(self, frame: ImageView) -> float:
        if self.motion.predicted.share_in_view(frame.shape) < GATES.in_view:
            return self._gate(GATES.jump) + GATES.resume[1]
        return self._gate(GATES.resume) if self._state.unseen else GATES.keep

    def _gate(self, span: tuple[float, float]) -> float:
        at_first, at_last = span
        return at_last + (at_first - at_last) / (1 + self._state.unseen / GATES.short_absence)

    def _redetect(
        self, frame: ImageView, appearance: Appearance, near: Box, count: int, gate: float
    ) -> tuple[Match | None, Redetection | None]:
        if not count:
            return None, None
        search = self._search or Redetection(Tiles(frame, self._last.box.size, self._last.response.region.size))
        return search.step(frame, appearance, near, self.motion.scene_shift, count, gate)

    def _learn(self, frame: ImageView, match: Match, update: bool) -> Detection:
        """Settle the box of a match and remember it; with `update`, solve for the filter too."""
        appearance, detection = self._appearance, match.detection
        if update and self._frames >= self._sized + EVERY.scales:
            self._sized, detection = self._frames, appearance.filter.search_scales(frame, detection)
        detection = appearance.filter.resize(frame, detection)
        box = self._outline.follow(frame, detection.box, appearance.colours, match.sharpness)
        detection = replace(detection, box=box)
        appearance.learn(replace(match, detection=detection))
        if update:
            appearance.filter.learn_target()
        self._learned += 1
        if self._tile_count and self._learned % EVERY.distractors == 0 and match.evidence > SEARCH.mining_evidence:
            self._mining = mine_distractors(frame, appearance, box, self._mining, 1)
        return detection

    def _coast(self, frame: ImageView, proposal: _Proposal) -> ResponseMap | None:
        """Move to the best guess for an unseen target. Returns the context filter's response, if one was learned."""
        response, guess, local = None, self.motion.predicted, proposal.local
        if self._state.mdp is MdpState.CONTEXT:
            context = self._appearance.filter.follow_context(self._last, proposal.nearby)
            response = context.response
            if context.peak > GATES.context_peak:
                guess = self.motion.agree_with(context.box)
        if local.evidence > GATES.steer and distance(local.box, guess) < 1:
            self.motion.observe(local.box)
        else:
            self.motion.coast(guess, frame.bounds.scaled(3))
        self._last = replace(proposal.nearby, box=self.motion.box)
        return response
