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
from .memory import Sighting, TargetMemory
from .motion import Motion
from .outline import Outline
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
_TO_JUMP = 3.5, -0.8
"""...to count towards resuming it elsewhere. A target takes time to get far, so at first that is a look-alike;"""
_TO_OVERRULE = 2.0
"""...beyond the trusted memory's opinion of a track, to take the track from where it is;"""
_TO_STEER = -3.0
"""...to place the box although it is not believed."""
_SHORT_ABSENCE = 10
_LONG_ABSENCE = 35
"""Frames. Deep features know a kind of thing, not which one, so only after this do they vouch for a distant match."""
_IN_VIEW = 0.3
"""A box with less than this share in the image holds no target."""
_CONTEXT_PEAK = 0.4
_SIZES_EVERY = 4
"""The filter itself tries other sizes on a TARGET frame, but at most once in this many frames."""
_RIVAL_EVERY = 3
"""While the track is in doubt, one tile is searched for a better target in this many frames."""


class SsrMethod:
    def __init__(self, frame: Frame, box: Box, filter: Filter, settings: SsrSettings, parts: Parts) -> None:
        self._tiles, self._parts = settings.search_tiles, parts
        self._memory = memory = TargetMemory(frame, box, filter, parts.verification)
        self._last = memory.first
        """The last frame's sample, with the box that was settled on."""
        region = memory.first.response.region
        self._survey = Survey(frame, memory, box, region, self._tiles)
        self.policy = learn_policy(memory, SyntheticVideo(frame, box, region), settings.update_gain)
        self._mdp = Mdp(settings.context_frames if parts.context_state else 0)
        self._motion = Motion(frame, parts.motion)
        self._predicted = box
        self._outline = Outline(frame, box, memory.colours, settings.reshaping)
        self._trust = Trust(memory)
        self._search: Search | None = None
        self._frames = self._sized = 0

    def first(self) -> Result:
        return Result(self._last.box, Status.TRACKING, MdpState.TARGET, 1.0, Responses(self._last.response))

    def predict(self, frame: Frame, gap: int) -> None:
        self._predicted = self._motion.predict(frame, self._last.box, gap)
        self._memory.filter.expect(frame, self._predicted.centred_within(frame.bounds), self._in_doubt)

    def step(self, frame: Frame) -> Result:
        self._frames += 1
        before, was_seen, by_colour = self._last.box, not self._mdp.unseen, self._parts.colour_guidance
        predicted = self._predicted
        nearby = look(frame, self._memory, predicted, by_colour, self._in_doubt)
        sighting = look_again(frame, self._memory, nearby, before if was_seen else None, by_colour)
        choice = self._choose(frame, sighting, predicted)
        found = self._hunt(frame, predicted) if choice is MdpState.CONTEXT else self._challenge(frame, sighting)
        if found:
            sighting, choice = found, MdpState.TARGET
        if self._mdp.is_lost and choice is not MdpState.CONTEXT and self._trust.is_behind:
            self._trust.refound = True
        state = self._mdp.advance(choice, self._trust.disowns)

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
        self._outline.reset()
        self._search, self._motion = None, Motion(frame, self._parts.motion)
        self._mdp.advance(MdpState.TARGET)
        return self.first()

    def _result(self, sighting: Sighting, context: ResponseMap | None) -> Result:
        status = self._mdp.status
        belief = 1 / (1 + math.exp((_TO_KEEP - sighting.evidence) / 2))
        confidence = max(belief, 0.5) if status is Status.TRACKING else min(belief, 0.49)
        responses = Responses(sighting.detection.response, context)
        return Result(self._outline.reshaped(self._last.box), status, self._mdp.state, confidence, responses)

    def _choose(self, frame: Frame, sighting: Sighting, predicted: Box) -> MdpState:
        """The policy's action, unless the sighting fails the checks that are the same for every video."""
        evidence, needed = sighting.evidence, _TO_KEEP
        if predicted.share_in_view(frame.shape) < _IN_VIEW:
            evidence, needed = sighting.claim(self._tolerance), self._bar(_TO_JUMP) + _TO_RESUME[1]
        elif self._mdp.unseen:
            evidence, needed = sighting.claim(), self._bar(_TO_RESUME)
        if evidence < needed or sighting.box.share_in_view(frame.shape) < _IN_VIEW:
            return MdpState.CONTEXT
        choice = self.policy.choose(sighting.features)
        return MdpState.TARGET if choice is MdpState.NO_UPDATE and not self._parts.no_update_state else choice

    def _bar(self, span: tuple[float, float]) -> float:
        at_first, at_last = span
        return at_last + (at_first - at_last) / (1 + self._mdp.unseen / _SHORT_ABSENCE)

    @property
    def _in_doubt(self) -> bool:
        """Whether the next frame deserves all that the filter can spend."""
        return self._mdp.state is not MdpState.NO_UPDATE or self._mdp.is_lost or self._trust.is_due

    @property
    def _tolerance(self) -> float:
        return min(self._mdp.unseen / _LONG_ABSENCE, 1.0) ** 2

    def _hunt(self, frame: Frame, predicted: Box) -> Sighting | None:
        """Search for an unseen target, by turns with each memory if the two differ."""
        trusted_turn = self._parts.trusted_memory and self._trust.is_behind and self._mdp.unseen // 4 % 2
        memory = self._trust.memory if trusted_turn else self._memory
        found = self._search_step(frame, memory, predicted, self._tiles, self._bar(_TO_JUMP), self._tolerance)
        return self._take(found, memory)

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
        rival = self._search_step(frame, trust.memory, sighting.box, min(self._tiles, 1), bar, 1.0)
        return self._take(rival, trust.memory) if rival and distance(rival.box, sighting.box) > 0.3 else None

    def _search_step(
        self, frame: Frame, memory: TargetMemory, near: Box, tiles: int, bar: float, tolerance: float
    ) -> Sighting | None:
        if not tiles:
            return None
        self._search = self._search or Search(frame, self._last.box, self._last.response.region)
        return self._search.step(frame, memory, near, self._motion.scene_shift, tiles, bar, tolerance)

    def _take(self, found: Sighting | None, finder: TargetMemory) -> Sighting | None:
        if found and finder is not self._memory:  # what was learned since the snapshot was of something else
            self._memory = finder
            self._trust.adopt(finder)
        return found

    def _learn(self, frame: Frame, sighting: Sighting, update: bool) -> Detection:
        """Settle the box of a believed sighting and remember it; with `update`, solve for the filter too."""
        memory = self._memory
        thorough = update and self._frames >= self._sized + _SIZES_EVERY
        self._sized = self._frames if thorough else self._sized
        detection = memory.filter.resize(frame, sighting.detection, thorough)
        if self._parts.colour_guidance:
            box = self._outline.follow(frame, detection.box, memory.colours, sighting.sharpness)
            detection = dataclasses.replace(detection, box=box)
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
