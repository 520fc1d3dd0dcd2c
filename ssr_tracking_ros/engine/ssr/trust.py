"""Two memories of the target: one that keeps adapting, and a snapshot from when the track was last beyond doubt."""

from __future__ import annotations

from ..frame import Frame
from .memory import Sighting, TargetMemory

_CHECK_EVERY = 5
_CONVINCED = 3.0
_SUSPICIOUS = 0.0
_REJECTED, _MIDDLING, _DISOWNED = -4.0, 3.5, -8.0
"""A track is disowned at an opinion below the first while its own evidence is below the second, or below the third."""
_EVIDENCE_RATE = 0.2
_PATIENCE = 150
"""Frames. A track that has held for this long, with no rival found, is trusted however it has changed."""


class Trust:
    """An adapting filter takes a slow occluder for a change of looks, and is soon sure of it. The snapshot is not."""

    def __init__(self, memory: TargetMemory) -> None:
        self._recent_evidence = 5.0
        self.adopt(memory)

    def adopt(self, memory: TargetMemory) -> None:
        self.memory = memory.snapshot()
        self.opinion = _CONVINCED
        """The snapshot's evidence for the track, when it last looked."""
        self._frames = 0
        self.refound = False
        """The adapting memory has since picked the target out again after losing it, which speaks for it."""

    @property
    def is_behind(self) -> bool:
        """Whether the adapting memory has learned things that the snapshot did not accept."""
        return self._frames >= _CHECK_EVERY

    @property
    def is_due(self) -> bool:
        """Whether the snapshot will look at the next sighting."""
        return (self._frames + 1) % _CHECK_EVERY == 0

    @property
    def is_suspicious(self) -> bool:
        return self.opinion < _SUSPICIOUS

    @property
    def disowns(self) -> bool:
        """Whether the track has probably slid onto something else, although it is still the best guess."""
        return self.opinion < (_REJECTED if self._recent_evidence < _MIDDLING else _DISOWNED) and not self.refound

    def review(self, frame: Frame, memory: TargetMemory, sighting: Sighting, moving: bool) -> None:
        """Call for each sighting of the adapting `memory`; `moving` is whether it moves against the scene."""
        self._frames += 1
        self._recent_evidence += _EVIDENCE_RATE * (sighting.evidence - self._recent_evidence)
        if self._frames % _CHECK_EVERY == 0:
            self.opinion = self.memory.examine(frame, self.memory.filter.rescore(sighting.detection)).evidence
            # What is disowned and stands still is the edge of whatever hides the target, however long it holds.
            proven = self._frames > _PATIENCE and (moving or not self.disowns)
            if (sighting.evidence if proven else self.opinion) > _CONVINCED:
                self.adopt(memory)
