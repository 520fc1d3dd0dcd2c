"""The stretches of a run that a person should look at."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from ...engine.result import Status
from ...media.frames import Elapsed
from .forward import Step

LOST, AT_ODDS, IN_DOUBT = "lost", "at odds", "in doubt"


@dataclass(frozen=True)
class ReviewTuning:
    sure: float = 0.8
    """The confidence below which a frame is in doubt."""
    gap: int = 10
    """Frames. Stretches that are no further apart are one."""
    listed: int = 20


REVIEW = ReviewTuning()


@dataclass
class Stretch:
    target: str
    first: int
    last: int
    seconds: float
    """From the first tracked frame."""
    reasons: Counter[str] = field(default_factory=Counter)

    def __str__(self) -> str:
        frames = f"frame {self.first}" if self.first == self.last else f"frames {self.first}-{self.last}"
        reasons = ", ".join(f"{count} {reason}" for reason, count in self.reasons.most_common())
        return f"target {self.target}, {frames}, from {self.seconds:.1f} s: {reasons}"


class Review:
    def __init__(self) -> None:
        self.statuses: dict[str, Counter[Status]] = {}
        self.stretches: list[Stretch] = []
        self._latest: dict[str, Stretch] = {}
        self._elapsed = Elapsed()

    def add(self, step: Step) -> None:
        frame = step.frame
        seconds = self._elapsed.at(frame)
        for name, result in step.results.items():
            self.statuses.setdefault(name, Counter())[result.status] += 1
            if name in step.at_odds or result.confidence < REVIEW.sure:
                if name not in self._latest or frame.number - self._latest[name].last > REVIEW.gap:
                    self._latest[name] = Stretch(name, frame.number, frame.number, seconds)
                    self.stretches.append(self._latest[name])
                reason = LOST if result.status is Status.LOST else AT_ODDS if name in step.at_odds else IN_DOUBT
                self._latest[name].last = frame.number
                self._latest[name].reasons[reason] += 1

    def lines(self) -> list[str]:
        """Each target's statuses, then the worst stretches in order of time."""
        lines = [
            f"target {name}: {counts.total()} frames, " + ", ".join(f"{counts[s]} {s.name}" for s in reversed(Status))
            for name, counts in self.statuses.items()
        ]
        worst = sorted(self.stretches, key=lambda stretch: -stretch.reasons.total())[: REVIEW.listed]
        if worst:
            some = f" (the longest {len(worst)} of {len(self.stretches)})" * (len(worst) < len(self.stretches))
            lines += [f"look at{some}:", *(f"  {each}" for each in sorted(worst, key=lambda stretch: stretch.first))]
        return lines
