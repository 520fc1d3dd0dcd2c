"""Look-alikes, kept by their places. What was in view beside the target is not the target."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..geometry import Box, distance
from ..scene import CameraChange
from .appearance import Match
from .tuning import TRACKLETS


@dataclass(slots=True)
class Tracklet:
    box: Box
    history: float
    """The recent mean of its evidence by appearance."""
    resemblance: float | None
    """The same, over the frames in which the target was surely elsewhere. If there were any, it is a distractor."""
    velocity: complex = 0j
    stale: int = 0
    """Frames since it was seen."""
    sightings: int = 1

    @property
    def is_distractor(self) -> bool:
        return self.resemblance is not None

    @property
    def spread(self) -> float:
        return TRACKLETS.spread + TRACKLETS.spread_growth * self.stale * (1 + 3 / self.sightings)

    @property
    def speed(self) -> float:
        """Against the scene, in mean sides a frame. Two sightings may be of two things."""
        return abs(self.velocity) / math.sqrt(self.box.area) if self.sightings > 2 else 0.0

    def predicted(self, camera: CameraChange) -> Tracklet:
        velocity, stale = self.velocity * camera.scale, self.stale + (1 if camera.known else TRACKLETS.blind_frames)
        box = camera.apply(self.box).moved((velocity.real, velocity.imag))
        return Tracklet(box, self.history, self.resemblance, velocity, stale, self.sightings)

    def affinity(self, box: Box) -> float:
        """From 1 where it is predicted, to 0."""
        return math.exp(-0.5 * (distance(box, self.box) / (TRACKLETS.reach + self.spread)) ** 2)

    def seen(self, match: Match, beside: bool) -> Tracklet:
        miss = (complex(*match.box.centre) - complex(*self.box.centre)) / self.stale
        velocity = self.velocity + miss * max(TRACKLETS.velocity_rate, 1 / (self.sightings + 1))
        resemblance = self.resemblance
        if beside:
            resemblance = match.evidence if resemblance is None else blend(resemblance, match.evidence)
        return Tracklet(match.box, blend(self.history, match.evidence), resemblance, velocity, 0, self.sightings + 1)

    def merges_with(self, match: Match) -> bool:
        """Whether a match that it is linked to may as well show this distractor, passing over or under the target."""
        alike = self.resemblance is not None and match.evidence - self.resemblance < TRACKLETS.looks_margin
        return alike and self.stale <= TRACKLETS.longest_merge and distance(match.box, self.box) < TRACKLETS.reach

    def odds_for(self, match: Match, target: Box, target_spread: float) -> float:
        """Log odds, from 0 up, that a match which it is linked to is this distractor and not the predicted target."""
        if self.resemblance is None:
            return 0.0
        by_place = _log_density(match.box, self.box, self.spread) - _log_density(match.box, target, target_spread)
        better_looks = max(match.evidence - self.resemblance - TRACKLETS.looks_margin, 0.0)
        return max(min(by_place, TRACKLETS.strongest_claim) - TRACKLETS.looks_weight * better_looks, 0.0)


def _log_density(box: Box, predicted: Box, spread: float) -> float:
    """Of a Student's t in the plane, with four degrees of freedom, less a constant."""
    return -3 * math.log1p((distance(box, predicted) / spread) ** 2 / 4) - 2 * math.log(spread)


def blend(history: float, evidence: float) -> float:
    return history + TRACKLETS.history_rate * (evidence - history)


def link(tracklets: Sequence[Tracklet], matches: Sequence[Match]) -> dict[int, Tracklet]:
    """The tracklet that each match continues, by the match's index.

    The nearest pairs come first. The best sum would let two chance matches pull a distractor off its own.
    """
    if not (tracklets and matches):
        return {}
    pairs = [
        (one.affinity(match.box), row, index)
        for row, one in enumerate(tracklets)
        for index, match in enumerate(matches)
    ]
    links: dict[int, int] = {}
    for affinity, row, index in sorted(pairs, reverse=True):
        if affinity > TRACKLETS.least_affinity and index not in links and row not in links.values():
            links[index] = row
    return {index: tracklets[row] for index, row in links.items()}


def updated(tracklets: Sequence[Tracklet], others: Sequence[Match], beside: Sequence[bool]) -> list[Tracklet]:
    """After a frame whose matches, but for the target's, are `others`; `beside` says which are surely not it."""
    links = link(tracklets, others)
    kept = [one for one in tracklets if all(one is not linked for linked in links.values())]
    for index, match in enumerate(others):
        if index in links:
            kept.append(links[index].seen(match, beside[index]))
        elif match.evidence > TRACKLETS.least_evidence:
            history = blend(TRACKLETS.no_history, match.evidence)
            kept.append(Tracklet(match.box, history, match.evidence if beside[index] else None))
    kept = [one for one in kept if one.stale <= TRACKLETS.longest_stale and one.history > TRACKLETS.least_history]
    # A second tracklet on a distractor would take its matches, and forget whose they are.
    places = [one.box for one in kept if one.is_distractor and not one.stale]
    kept = [one for one in kept if one.is_distractor or all(distance(one.box, box) > TRACKLETS.reach for box in places)]
    return sorted(kept, key=lambda one: 0.05 * one.stale - one.history)[: TRACKLETS.most]
