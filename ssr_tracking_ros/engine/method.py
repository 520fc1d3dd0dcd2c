"""What the tracking loop needs of a way to follow one target."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from .click import guess_box
from .frame import ImageView
from .geometry import Box, Point
from .motion import Motion
from .result import Result
from .settings import Validated

if TYPE_CHECKING:
    from .ssr.policy import Policy

SAME_OBJECT = 0.5
"""Boxes that overlap more than this are of one object."""


@dataclass(slots=True)
class Candidate:
    """A place where the target may be."""

    box: Box
    margin: float
    """By how much it passes the method's gate, in log odds. At 0 or less it is never chosen."""


@dataclass(slots=True)
class Proposal:
    """A method's subclass adds whatever else it saw in the frame."""

    candidates: Sequence[Candidate]


class Method(Protocol):
    """One track, from the frame and box that it was made with. Its results have no velocity."""

    motion: Motion

    @property
    def policy(self) -> Policy | None: ...

    def first(self) -> Result:
        """The result for the first frame."""

    def receive(self) -> None:
        """Take in its own late observations, before `motion` predicts the next frame."""

    def propose(self, frame: ImageView) -> Proposal:
        """Look for the target, after `motion` has predicted this frame. It changes nothing."""

    def commit(self, frame: ImageView, proposal: Any, chosen: Candidate | None, taken: Sequence[Box]) -> Result:
        """Learn from the chosen candidate of this frame's proposal, or go on without one.

        `taken` are the boxes that other targets were given.
        """

    def correct(self, frame: ImageView, box: Box) -> Result:
        """Take `box` as the target in this frame, and keep what was learned."""


@dataclass(frozen=True)
class Recipe:
    """A loaded preset. Any number of targets, on any threads, may start from one."""

    settings: Validated
    start: Callable[[ImageView, Box], Method]
    follows_camera: bool
    """Whether its methods predict from the camera's motion."""
    box_at: Callable[[np.ndarray, Point], Box] = guess_box
    """The box of what is at a point of a checked image."""
    start_live: Callable[[ImageView, Box], Method] | None = None
    """Takes the place of `start` on a camera, where slow work runs on another thread and results need not repeat."""

    def live(self) -> Recipe:
        return replace(self, start=self.start_live or self.start)
