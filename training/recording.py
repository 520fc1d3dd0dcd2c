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


@dataclass(frozen=True)
class Recording:
    """A row for each candidate."""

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
        target, rows, polluted = _Watched(load_preset(preset), image, box), [], 0.0
    except BoxError:
        return None
    for number, (image, truth, visible) in enumerate(shots):
        (outcome,) = advance([target], image)
        if isinstance(outcome, Exception):
            raise outcome
        for one in target.proposal.candidates if np.isfinite(visible) else ():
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
        if target.chosen and not target._method._track.state.unseen:
            answer = label(target.chosen.box, truth, visible)
            polluted = 0.9 * polluted if answer == 1 else min(polluted + 1 - answer, 30)
    return Recording(*(np.array(column, np.float32) for column in zip(*rows))) if rows else None
