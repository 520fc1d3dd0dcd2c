"""The constants of a track that are not settings. Evidence is in log odds, and distances in mean sides of the box."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Gates:
    """The evidence that a candidate needs. A pair holds the gate at first, and after a long absence."""

    keep: float = -1.5
    resume: tuple[float, float] = -0.5, 0.6
    """Where the target should be."""
    jump: tuple[float, float] = 3.5, -0.8
    """Elsewhere. A target takes time to get far, so at first that is a distractor."""
    overrule: float = 2.0
    """Beyond the anchor's opinion of a track, to take the track from where it is."""
    steer: float = -3.0
    """To place the box although the candidate is not taken."""
    short_absence: int = 10
    in_view: float = 0.3
    """A box with less than this share in the image holds no target."""
    context_peak: float = 0.4


@dataclass(frozen=True)
class Schedule:
    """Frames between the costlier steps."""

    scales: int = 4
    rival: int = 3
    distractors: int = 10
    review: int = 5


@dataclass(frozen=True)
class LocalSearch:
    colour_bonus: float = 0.3
    """Added to the response where a box would hold nothing but the target's colours."""
    distance_cost: float = 0.2
    """Taken from the response for each side of the search region away from the prediction."""
    second_look: tuple[float, float] = -6.0, 1.5
    """A match with evidence between these is worth looking at again."""
    off_centre: float = 0.4


@dataclass(frozen=True)
class Redetecting:
    scales: tuple[tuple[float, float], ...] = (1.0, 1.0), (0.75, 0.35), (1.33, 0.4), (0.55, 0.1), (1.8, 0.15)
    """Sizes relative to the last seen, and how often each is tried."""
    stride: float = 0.62
    """Of the search region: the part in which a target is whole and not dimmed by the window."""
    nearness: float = 3.0
    colour_map_pixels: int = 20000
    plausible: float = -6.0
    promising: float = -2.0
    """Relative to the gate: the evidence that earns a candidate a closer look, and another in the next frame."""
    confirmation: float = 2.0
    """The sum of a candidate's evidence over the gate at which it is taken."""
    same: float = 0.7
    """Candidates closer than this are one."""
    mining_evidence: float = 2.5
    """Distractors are collected only while the target has this much."""
    first_mining_frames: int = 3
    """Collecting them on the first frame costs as much as searching this many."""


@dataclass(frozen=True)
class Anchoring:
    convinced: float = 3.0
    suspicious: float = 0.0
    rejected: float = -4.0
    middling: float = 3.5
    drifted: float = -8.0
    """A track has drifted at an opinion below this, or below `rejected` while its own evidence is below `middling`."""
    evidence_rate: float = 0.2
    patience: int = 150
    """Frames. A track that has held for this long, with no rival found, is trusted however it has changed."""


@dataclass(frozen=True)
class Outlining:
    pull: float = 0.7
    pulling: tuple[float, float] = 0.35, 0.65
    """Contrasts at which the blob begins to move the box, and moves it fully."""
    stretching: tuple[float, float] = 0.25, 0.55
    """The same for changing the box's shape."""
    stretch_rate: float = 0.15
    sharp: float = 4.0
    """The log APCE above which the filter is sure of a rigid target."""


GATES, EVERY, LOCAL = Gates(), Schedule(), LocalSearch()
SEARCH, ANCHOR, OUTLINE = Redetecting(), Anchoring(), Outlining()
