"""The public face of one target, and of several in one image."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from .cycle import advance
from .errors import TrackerError
from .method import Recipe
from .result import Result
from .target import Target

if TYPE_CHECKING:
    from .ssr.policy import Policy


class Tracker:
    """Follows one target. Made by `create_tracker`; use it from one thread at a time."""

    def __init__(self, recipe: Recipe) -> None:
        self.settings, self._recipe = recipe.settings, recipe
        self._target: Target | None = None

    @property
    def policy(self) -> Policy | None:
        """The MDP's learned policy; None without SSR, and before `initialize`."""
        return self._target.policy if self._target else None

    def initialize(self, image: np.ndarray, box: Iterable[float], timestamp: float | None = None) -> Result:
        """Forget everything, and follow what is in `box`: (x, y, width, height) in a uint8 BGR or grey image."""
        self._target = Target(self._recipe, image, box, timestamp)
        return self._target.result

    def update(self, image: np.ndarray, timestamp: float | None = None) -> Result:
        """Find the target in the next image.

        `timestamp`, in seconds, gives the result a velocity and tells the tracker of dropped frames.
        """
        return update_all([self], image, timestamp)[0]

    def correct(self, image: np.ndarray, box: Iterable[float], timestamp: float | None = None) -> Result:
        """Move the track to `box`, say from a detector, without forgetting the target's looks."""
        return self._started().correct(image, box, timestamp)

    def _started(self) -> Target:
        if self._target is None:
            raise TrackerError("the tracker has no target yet: call initialize first")
        return self._target


def update_all(trackers: Iterable[Tracker], image: np.ndarray, timestamp: float | None = None) -> list[Result]:
    """Each tracker's next result, on several cores. Input that any of them refuses leaves all as they were."""
    targets = [tracker._started() for tracker in trackers]
    if len(set(targets)) < len(targets):
        raise TrackerError("update_all was given the same tracker twice")
    results = []
    for outcome in advance(targets, image, timestamp):
        if isinstance(outcome, Exception):
            raise outcome
        results.append(outcome)
    return results
