"""Run the tracker over a clip, and keep every candidate that it weighed, with the right answer."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from footage import Shot

from ssr_tracking_ros import BoxError
from ssr_tracking_ros.engine.cycle import advance
from ssr_tracking_ros.engine.geometry import overlap
from ssr_tracking_ros.engine.presets import load_preset
from ssr_tracking_ros.engine.target import Target

ON_TARGET, OFF_TARGET = 0.3, 0.1
IN_VIEW, HIDDEN = 0.5, 0.15
UPRIGHT, NEAR = 0.3, 0.8
"""A true box says where the edges of another are, if that is turned by fewer radians and is off by fewer sides."""


@dataclass(frozen=True)
class Candidates:
    """A row for each."""

    frames: np.ndarray
    labels: np.ndarray
    polluted: np.ndarray
    """About how many of the frames that the tracker has lately learned from were of something else."""
    continues: np.ndarray
    distractor: np.ndarray
    appearance: np.ndarray
    review: np.ndarray
    """The same cues, as the anchor measured them."""
    context: np.ndarray


@dataclass(frozen=True)
class Recording:
    candidates: Candidates
    edges: list[tuple[np.ndarray, np.ndarray]]
    """For each frame in which the target was followed: the outline's cues, and how far out the true edges were."""
    contests: list[tuple[tuple[float, ...], bool]]
    """Where the target was either on the track or on a course that it had left: the course's cues, and which."""


class _Watched(Target):
    def commit(self, pixels, proposal, chosen, taken):
        self.proposal, self.chosen = proposal, chosen
        return super().commit(pixels, proposal, chosen, taken)


def label(box, truth: np.ndarray, visible: float) -> float:
    shared = np.nan_to_num(overlap(box, truth))
    return (
        0.0 if shared < OFF_TARGET or visible < HIDDEN else 1.0 if shared >= ON_TARGET and visible >= IN_VIEW else 0.5
    )


def record(preset: str, shots: Iterator[Shot]) -> Recording | None:
    image, box, _ = next(shots)
    try:
        target, rows, polluted, edges = _Watched(load_preset(preset), image, box), [], 0.0, []
    except BoxError:
        return None
    contests = []
    for number, (image, truth, visible) in enumerate(shots):
        outline = target._method._settler.outline
        outline.cues = None
        (outcome,) = advance([target], image)
        if isinstance(outcome, Exception):
            raise outcome
        candidates = target.proposal.candidates if np.isfinite(visible) else []
        if candidates and candidates[-1].course:
            *candidates, rival = candidates
            held = max(candidates, key=lambda one: one.margin)
            on_course, on_track = (np.nan_to_num(overlap(one.box, truth)) >= ON_TARGET for one in (rival, held))
            if on_course != on_track:
                contests.append((rival.course, on_course))
        for one in candidates:
            rows.append(
                (
                    number,
                    label(one.box, truth, visible),
                    polluted,
                    one.continues,
                    one.distractor,
                    one.match.cues,
                    one.review.cues,
                    one.context,
                )
            )
        if outline.cues is not None and visible > HIDDEN and abs(outline.seen[1]) < UPRIGHT:
            corner, size = np.reshape(outline.seen[0], (2, 2))
            offsets = np.array([corner - truth[:2], truth[:2] + truth[2:] - corner - size]) / size
            if np.abs(np.diff(offsets, axis=0)).max() / 2 < NEAR:
                edges.append((outline.cues, offsets.ravel()))
        if target.chosen and not target._method._track.state.unseen:
            answer = label(target.chosen.box, truth, visible)
            polluted = 0.9 * polluted if answer == 1 else min(polluted + 1 - answer, 30)
    columns = (np.array(column, np.float32) for column in zip(*rows))
    return Recording(Candidates(*columns), edges, contests) if rows else None
