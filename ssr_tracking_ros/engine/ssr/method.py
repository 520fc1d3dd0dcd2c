"""One SSR track: each frame, the MDP decides between the target, its context and no update."""

from __future__ import annotations

import dataclasses
import math

import numpy as np

from ..filters.interface import Detection, Filter
from ..filters.localisation import grid_offsets
from ..frame import Frame
from ..geometry import Box, distance
from ..result import MdpState, ResponseMap, Responses, Result, Status
from .mdp import Mdp
from .memory import Sighting, TargetMemory
from .motion import Motion
from .search import Search, Sweep, survey
from .settings import Parts, SsrSettings
from .synthetic import SyntheticVideo
from .training import learn_policy

_KEEP = -1.5
_FOLLOW = -3.0
_BACK = 1.0
_NEARB = 1.5
_BAR = 0.0
_EARLYBAR = 2.0
_RETRY = 1.5
_COLW = 0.3
_PRIOR = 0.2
_SURVEY = 10
_CHECK = 5
_TRUST = 2.5
_ADOPT = 150
_DOUBTBAR = 1.0
_MARGIN = 2.0
_CTX = 0.4
_VIEW = 0.3
_POLICY = 1
_SKIP = 99
_RESIZE = 1
_ALT = 1

class SsrMethod:
    def __init__(self, frame: Frame, box: Box, filter: Filter, settings: SsrSettings, parts: Parts) -> None:
        self._settings, self._parts = settings, parts
        self._memory = memory = TargetMemory(frame, box, filter)
        self._box, self._previous = box, memory.first
        self._motion = Motion(frame)
        self._mdp = Mdp(settings.context_frames)
        region = memory.first.response.region
        self._survey = Sweep(frame, box.size, region.size)
        survey(frame, memory, self._survey, box, 3 * settings.search_tiles)
        self.policy = _POLICY and learn_policy(memory, SyntheticVideo(frame, box, region), settings.update_gain, 3)
        self._trusted, self._doubted = memory.snapshot(), 0
        self._search = None
        self._frames = 0

    def first(self) -> Result:
        return Result(self._box, Status.TRACKING, MdpState.TARGET, 1.0, Responses(self._memory.first.response))

    def _look(self, frame, box):
        memory = self._memory
        detection = memory.filter.detect(frame, box.centred_within(frame.bounds))
        response = detection.response
        squares = grid_offsets(len(response.values)) ** 2
        bias = _COLW * memory.colours.share_map(frame, response.region, box.size, response.values.shape)
        return memory.examine(frame, memory.filter.locate(detection, bias - _PRIOR * np.sqrt(squares[:, None] + squares)))

    def step(self, frame: Frame, gap: int) -> Result:
        self._frames += 1
        motion, last, unseen = self._motion, self._box, self._mdp.unseen
        motion.advance(frame, gap)
        predicted = motion.predict(last)
        ev = lambda s: s.evidence
        s = local = self._look(frame, predicted)
        if s.evidence < _RETRY:
            if distance(s.box, predicted) > 0.4 and s.evidence > -7:
                s = max(s, self._look(frame, s.box), key=ev)
            if distance(last, predicted) > 0.4 and not unseen:
                s = max(s, self._look(frame, last), key=ev)
        choice = self.policy.choose(s.features) if _POLICY else MdpState.TARGET if s.features[0] < _SKIP else MdpState.NO_UPDATE
        needed = _BACK - _NEARB / (1 + unseen / 10) if unseen else _KEEP
        if predicted.share_in_view(frame.shape) < _VIEW:
            needed = _BACK + _EARLYBAR / (1 + unseen / 10)
        self.dbg = dict(ev=s.evidence, choice=int(choice), doubt=self._doubted)
        if s.evidence < needed or s.box.share_in_view(frame.shape) < _VIEW:
            choice = MdpState.CONTEXT
        found = None
        tiles = self._settings.search_tiles
        if choice is not MdpState.CONTEXT:
            if self._frames % _CHECK == 0:
                self._opinion = self._trusted.examine(frame, self._trusted.filter.rescore(s.detection)).evidence
                if self._opinion > _TRUST or (self._doubted > _ADOPT and s.evidence > _TRUST):
                    self._trusted, self._doubted = self._memory.snapshot(), 0
                else:
                    self._doubted += _CHECK
            if unseen or not self._doubted:
                self._search = None
            self.dbg["op"] = getattr(self, "_opinion", 9)
        if tiles and (choice is MdpState.CONTEXT or (self._doubted and self._opinion < _DOUBTBAR)):
            hunting = choice is MdpState.CONTEXT
            if self._search is None:
                self._search = Search(frame, last, s.detection.response.region)
            memory = self._trusted if not hunting or (self._doubted and _ALT and (_ALT == 2 or unseen // 4 % 2)) else self._memory
            bar = _BAR + _EARLYBAR / (1 + unseen / 10) if hunting else max(_DOUBTBAR, self._opinion + _MARGIN)
            found = self._search.step(frame, memory, predicted, motion.scene_shift, tiles if hunting else 1, bar)
            if found and not hunting and distance(found.box, s.box) < 0.3:
                found = None
            if found:
                s, choice, self._search = found, MdpState.TARGET, None
                if memory is self._trusted:
                    self._memory, self._doubted = memory.snapshot(), 0
        state, context, memory = self._mdp.advance(choice), None, self._memory
        if not self._mdp.unseen:
            d = s.detection
            if state is MdpState.TARGET or _RESIZE:
                d = memory.filter.resize(frame, d)
            if frame.colour and d.box.share_in_view(frame.shape) > 0.95:
                d = dataclasses.replace(d, box=memory.colours.recentred(frame, d.box))
            if found and distance(d.box, predicted) > 1:
                motion.velocity = np.zeros(2)
            elif not unseen:
                motion.observe(last, d.box)
            self._box = d.box
            memory.learn(dataclasses.replace(s, detection=d))
            if state is MdpState.TARGET:
                memory.filter.learn_target()
            if self._frames % _SURVEY == 0 and tiles and s.evidence > _TRUST:
                survey(frame, memory, self._survey, d.box, 1)
        else:
            if state is MdpState.CONTEXT:
                c = memory.filter.follow_context(self._previous, local.detection)
                context = c.response
                self.dbg["ctx"] = c.peak, tuple(c.box), tuple(predicted), tuple(last), tuple(motion.scene_shift)
                if c.peak > _CTX:
                    predicted = last.moved(np.median([np.subtract(c.box.centre, last.centre), np.subtract(predicted.centre, last.centre), self._step], 0))
            if s.evidence > _FOLLOW and distance(s.box, predicted) < 1:
                self._box = s.box
                motion.observe(last, s.box)
            else:
                motion.coast()
                self._box = predicted.centred_within(frame.bounds.scaled(3))
        self._step = np.subtract(self._box.centre, last.centre) * (not found)
        self._previous = dataclasses.replace(local.detection, box=self._box)
        c = 1 / (1 + math.exp(-s.evidence))
        return Result(self._box, self._mdp.status, state, min(c, .49) if self._mdp.unseen else max(c, .5), Responses(s.detection.response, context))

    _step = np.zeros(2)

    def correct(self, frame: Frame, box: Box) -> Result:
        memory = self._memory
        self._previous = dataclasses.replace(memory.filter.detect(frame, box), box=box)
        memory.learn(memory.examine(frame, self._previous))
        memory.filter.learn_target()
        self._trusted, self._doubted, self._search = memory.snapshot(), 0, None
        self._box, self._motion = box, Motion(frame)
        self._mdp.advance(MdpState.TARGET)
        return Result(box, Status.TRACKING, MdpState.TARGET, 1.0, Responses(self._previous.response))
