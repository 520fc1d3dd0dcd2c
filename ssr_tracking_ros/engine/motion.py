"""Where a target should be next: the camera's motion plus its own."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .geometry import Box, distance


@dataclass(frozen=True)
class MotionTuning:
    velocity_rate: float = 0.3
    momentum: float = 0.8
    """How much of a seen target's own velocity goes into the prediction."""
    coasting: float = 0.93
    """How much of its own velocity an unseen target keeps from frame to frame."""
    still: float = 0.02
    """Mean sides of the box a frame."""


TUNING = MotionTuning()


class Motion:
    """A constant-velocity model in the scene's frame of reference.

    Each frame calls `predict`, and then one of `observe`, `coast` and `resume` with the box that it settled on.
    """

    def __init__(self, box: Box) -> None:
        self.box = self.predicted = box
        self.scene_shift = np.zeros(2)
        self._velocity, self._camera_velocity = np.zeros(2), np.zeros(2)
        """The target's own and the scene's, in pixels a frame."""
        self._last_step = np.zeros(2)
        self._gap = 1

    @property
    def image_velocity(self) -> np.ndarray:
        """Pixels a frame."""
        return self._velocity + self._camera_velocity

    @property
    def is_moving(self) -> bool:
        return math.hypot(*self._velocity) > TUNING.still * math.sqrt(self.box.area)

    def predict(self, shift: np.ndarray | None, gap: int) -> None:
        """`shift` is the scene's, if known, over `gap` frame periods; a gap of 0 means that time jumped."""
        if shift is None:  # carry on as the target last moved in the image
            self._velocity = self._velocity + self.scene_shift / max(self._gap, 1)
            self._camera_velocity = np.zeros(2)
        if gap == 0:
            self._velocity = np.zeros(2)
        self.scene_shift, self._gap = np.zeros(2) if shift is None else shift, gap
        self._camera_velocity += TUNING.velocity_rate * (self.scene_shift / max(gap, 1) - self._camera_velocity)
        self.predicted = self.box.moved(self.scene_shift + self._velocity * (gap - 1 + TUNING.momentum))

    def agree_with(self, context: Box) -> Box:
        """The median of the context's step, the predicted one and the last: an occluder can drag any one of them."""
        steps = self._step(context), self._step(self.predicted), self._last_step * self._gap
        return self.box.moved(np.median(steps, 0))

    def observe(self, box: Box) -> None:
        if self._gap:
            self._last_step = self._step(box) / self._gap
            own = self._last_step - self.scene_shift / self._gap
            self._velocity = self._velocity + TUNING.velocity_rate * (own - self._velocity)
        self.box = box

    def coast(self, box: Box, within: Box) -> None:
        self._last_step = self._step(box) / max(self._gap, 1)
        self._velocity = self._velocity * TUNING.coasting
        self.box = box.centred_within(within)

    def resume(self, box: Box) -> None:
        """The target is seen again; its step says nothing of its speed."""
        if distance(box, self.predicted) > 1:
            self._velocity = self._last_step = np.zeros(2)
        self.box = box

    def _step(self, box: Box) -> np.ndarray:
        return np.subtract(box.centre, self.box.centre)
