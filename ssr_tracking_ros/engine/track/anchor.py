"""A snapshot of the target's appearance from when the track was last beyond doubt, which detects drift."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..frame import ImageView
from .appearance import Appearance, Match
from .tuning import ANCHOR, EVERY


@dataclass(frozen=True)
class Anchor:
    """An adapting filter takes a slow occluder for a change of looks, and is soon sure of it. The snapshot is not."""

    appearance: Appearance
    recent_evidence: float = 5.0
    opinion: float = ANCHOR.convinced
    """The snapshot's evidence for the track, when it last looked."""
    age: int = 0
    redetected: bool = False
    """The adapting appearance has since picked the target out again after losing it, which speaks for it."""

    @property
    def is_behind(self) -> bool:
        """Whether the adapting appearance has learned things that the snapshot did not accept."""
        return self.age >= EVERY.review

    @property
    def is_suspicious(self) -> bool:
        return self.opinion < ANCHOR.suspicious

    @property
    def sees_drift(self) -> bool:
        """Whether the track has probably slid onto something else, although it is still the best guess."""
        least = ANCHOR.rejected if self.recent_evidence < ANCHOR.middling else ANCHOR.drifted
        return self.opinion < least and not self.redetected

    def renewed(self, appearance: Appearance) -> Anchor:
        return Anchor(appearance.snapshot(), self.recent_evidence)

    def reviewed(self, frame: ImageView, adapting: Appearance, match: Match, moving: bool) -> Anchor:
        """After a match of the `adapting` appearance; `moving` is whether it moves against the scene."""
        recent = self.recent_evidence + ANCHOR.evidence_rate * (match.evidence - self.recent_evidence)
        anchor = replace(self, age=self.age + 1, recent_evidence=recent)
        if anchor.age % EVERY.review:
            return anchor
        rescored = self.appearance.filter.rescore(match.detection)
        anchor = replace(anchor, opinion=self.appearance.match(frame, rescored).evidence)
        # What has drifted and stands still is the edge of whatever hides the target, however long it holds.
        proven = anchor.age > ANCHOR.patience and (moving or not anchor.sees_drift)
        return anchor.renewed(adapting) if (match.evidence if proven else anchor.opinion) > ANCHOR.convinced else anchor
