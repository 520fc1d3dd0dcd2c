"""One SSR track: each frame, the MDP decides between the target, its context and no update."""

from __future__ import annotations

import dataclasses
import math

from ..filters.interface import Detection, Filter
from ..frame import Frame
from ..geometry import Box, distance
from ..result import MdpState, ResponseMap, Responses, Result, Status
from .local import look, look_again
from .mdp import Mdp
from .memory import Cues, Sighting, TargetMemory
from .motion import Motion
from .search import Search, Survey
from .settings import Parts, SsrSettings
from .synthetic import SyntheticVideo
from .training import learn_policy
from .trust import Trust

# Evidence, in log odds, that a sighting needs...
_TO_KEEP = -1.5
"""...to continue a track;"""
_TO_RESUME = -0.5, 0.6
"""...to resume it where the target should be: at first, and after a long absence;"""
_TO_JUMP = 2.0, -0.5
"""...to count towards resuming it elsewhere. A target takes time to get far, so at first that is a look-alike;"""
_TO_OVERRULE = 2.0
"""...beyond the trusted memory's opinion of a track, to take the track from where it is;"""
_TO_STEER = -3.0
"""...to place the box although it is not believed."""
_SHORT_ABSENCE = 10
_IN_VIEW = 0.3
"""A box with less than this share in the image holds no target."""
_CONTEXT_PEAK = 0.4
_RIVAL_EVERY = 3
"""While the track is in doubt, one tile is searched for a better target in this many frames."""


class SsrMethod:
    def __init__(self, frame: Frame, box: Box, filter: Filter, settings: SsrSettings, parts: Parts) -> None:
        self._tiles, self._parts = settings.search_tiles, parts
        self._memory = memory = TargetMemory(frame, box, filter, parts.verification)
        self._last = memory.first
        """The last frame's sample, with the box that was reported."""
        region = memory.first.response.region
        self._survey = Survey(frame, memory, box, region, self._tiles)
        self.policy = learn_policy(memory, SyntheticVideo(frame, box, region), settings.update_gain)
        self._grace = settings.context_frames if parts.context_state else 0
        self._mdp = Mdp(self._grace)
        self._unreported = 0
        """Frames in a row that were not TRACKING."""
        self._motion = Motion(frame, parts.motion)
        self._trust = Trust(memory)
        self._search: Search | None = None
        self._frames = 0

    def first(self) -> Result:
        return Result(self._last.box, Status.TRACKING, MdpState.TARGET, 1.0, Responses(self._last.response))

    def step(self, frame: Frame, gap: int) -> Result:
        self._frames += 1
        before, was_seen, by_colour = self._last.box, not self._mdp.unseen, self._parts.colour_guidance
        predicted = self._motion.predict(frame, before, gap)
        nearby = look(frame, self._memory, predicted, by_colour)
        sighting = look_again(frame, self._memory, nearby, before if was_seen else None, by_colour)
        choice = self._choose(frame, sighting, predicted)
        found = self._hunt(frame, predicted) if choice is MdpState.CONTEXT else self._challenge(frame, sighting)
        if found:
            sighting, choice = found, MdpState.TARGET
        if self._mdp.status is Status.LOST and choice is not MdpState.CONTEXT and self._trust.is_behind:
            self._trust.refound = True
        state = self._mdp.advance(choice)

        context = None
        if self._mdp.unseen:
            box, context = self._carry(frame, nearby.detection, sighting, predicted)
            self._last = dataclasses.replace(nearby.detection, box=box)
        else:
            self._last = self._learn(frame, sighting, state is MdpState.TARGET and self._parts.target_state)
            if found or not was_seen:
                self._search = None
                self._motion.resume(self._last.box)
            else:
                self._motion.observe(self._last.box)
        return self._result(sighting, context)

    def correct(self, frame: Frame, box: Box) -> Result:
        memory = self._memory
        self._last = dataclasses.replace(memory.filter.detect(frame, box), box=box)
        memory.learn(memory.examine(frame, self._last))
        memory.filter.learn_target()
        self._trust.adopt(memory)
        self._search, self._motion = None, Motion(frame, self._parts.motion)
        self._mdp.advance(MdpState.TARGET)
        return self.first()

    def _result(self, sighting: Sighting, context: ResponseMap | None) -> Result:
        status = self._mdp.status
        self._unreported = self._unreported + 1 if self._mdp.unseen or self._trust.disowns else 0
        if self._trust.disowns and status is not Status.LOST:
            status = Status.OCCLUDED if self._unreported <= self._grace else Status.LOST
        belief = 1 / (1 + math.exp((_TO_KEEP - sighting.evidence) / 2))
        confidence = max(belief, 0.5) if status is Status.TRACKING else min(belief, 0.49)
        responses = Responses(sighting.detection.response, context)
        return Result(self._last.box, status, self._mdp.state, confidence, responses)

    def _choose(self, frame: Frame, sighting: Sighting, predicted: Box) -> MdpState:
        """The policy's action, unless the sighting fails the checks that are the same for every video."""
        needed = self._bar(_TO_RESUME) if self._mdp.unseen else _TO_KEEP
        if predicted.share_in_view(frame.shape) < _IN_VIEW:
            needed = self._bar(_TO_JUMP) + _TO_RESUME[1]
        if sighting.evidence < needed or sighting.box.share_in_view(frame.shape) < _IN_VIEW:
            return MdpState.CONTEXT
        choice = self.policy.choose(sighting.features)
        return MdpState.TARGET if choice is MdpState.NO_UPDATE and not self._parts.no_update_state else choice

    def _bar(self, span: tuple[float, float]) -> float:
        at_first, at_last = span
        return at_last + (at_first - at_last) / (1 + self._mdp.unseen / _SHORT_ABSENCE)

    def _hunt(self, frame: Frame, predicted: Box) -> Sighting | None:
        """Search for an unseen target, by turns with each memory if the two differ."""
        trusted_turn = self._parts.trusted_memory and self._trust.is_behind and self._mdp.unseen // 4 % 2
        memory = self._trust.memory if trusted_turn else self._memory
        return self._take(self._search_step(frame, memory, predicted, self._tiles, self._bar(_TO_JUMP)), memory)

    def _challenge(self, frame: Frame, sighting: Sighting) -> Sighting | None:
        """Let the trusted memory review a sighting, and look for a better one while it disagrees."""
        trust = self._trust
        if not self._parts.trusted_memory:
            return None
        trust.review(frame, self._memory, sighting, self._motion.is_moving)
        if self._mdp.unseen or not trust.is_suspicious:
            self._search = None
            return None
        if self._frames % _RIVAL_EVERY:
            return None
        bar = max(_TO_RESUME[1], trust.opinion + _TO_OVERRULE)
        rival = self._search_step(frame, trust.memory, sighting.box, min(self._tiles, 1), bar)
        return self._take(rival, trust.memory) if rival and distance(rival.box, sighting.box) > 0.3 else None

    def _search_step(self, frame: Frame, memory: TargetMemory, near: Box, tiles: int, bar: float) -> Sighting | None:
        if not tiles:
            return None
        self._search = self._search or Search(frame, self._last.box, self._last.response.region)
        return self._search.step(frame, memory, near, self._motion.scene_shift, tiles, bar)

    def _take(self, found: Sighting | None, finder: TargetMemory) -> Sighting | None:
        if found and finder is not self._memory:  # what was learned since the snapshot was of something else
            self._memory = finder
            self._trust.adopt(finder)
        return found

    def _learn(self, frame: Frame, sighting: Sighting, update: bool) -> Detection:
        """Settle the box of a believed sighting and remember it; with `update`, solve for the filter too."""
        memory = self._memory
        detection = memory.filter.resize(frame, sighting.detection, thorough=update)
        if self._parts.colour_guidance:
            detection = dataclasses.replace(
                detection, box=memory.colours.recentred(frame, detection.box, Cues(*sighting.cues).apce)
            )
        memory.learn(dataclasses.replace(sighting, detection=detection))
        if update:
            memory.filter.learn_target()
        self._survey.step(frame, memory, detection.box, sighting.evidence)
        return detection

    def _carry(
        self, frame: Frame, nearby: Detection, sighting: Sighting, predicted: Box
    ) -> tuple[Box, ResponseMap | None]:
        """The best guess for an unseen target, and the context filter's response if one was learned."""
        response = None
        if self._mdp.state is MdpState.CONTEXT:
            context = self._memory.filter.follow_context(self._last, nearby)
            response = context.response
            if context.peak > _CONTEXT_PEAK:
                predicted = self._motion.agree_with(context.box)
        if sighting.evidence > _TO_STEER and distance(sighting.box, predicted) < 1:
            self._motion.observe(sighting.box)
            return sighting.box, response
        self._motion.coast(predicted)
        return predicted.centred_within(frame.bounds.scaled(3)), response
