"""The public face of one target, and of several in one image."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np

from .errors import TrackerError
from .method import Recipe
from .result import Result
from .track_set import TrackSet, advance_together

if TYPE_CHECKING:
    from .ssr.policy import Policy

_ID = "target"


class Tracker:
    """Follows one target. Made by `create_tracker`; use it from one thread at a time."""

    def __init__(self, recipe: Recipe) -> None:
        self.settings, self._recipe = recipe.settings, recipe
        self._tracks: TrackSet | None = None  # its history stays empty, so it holds no image

    @property
    def policy(self) -> Policy | None:
        """The MDP's learned policy; None without SSR, and before `initialize`."""
        return self._tracks.targets[_ID].policy if self._tracks else None

    def initialize(self, image: np.ndarray, box: Iterable[float], timestamp: float | None = None) -> Result:
        """Forget everything, and follow what is in `box`: (x, y, width, height) in a uint8 BGR or grey image."""
        return self._begin(TrackSet.start, box, image, timestamp)

    def initialize_at(self, image: np.ndarray, point: Iterable[float], timestamp: float | None = None) -> Result:
        """As `initialize`, from one pixel (x, y) of the target. The result has the box that was found."""
        return self._begin(TrackSet.start_at, point, image, timestamp)

    def update(self, image: np.ndarray, timestamp: float | None = None) -> Result:
        """Find the target in the next image.

        `timestamp`, in seconds, gives the result a velocity and tells the tracker of dropped frames.
        """
        tracks = self._started()
        return tracks.advance(tracks.next_capture(image, timestamp), image)[0].result

    def correct(self, image: np.ndarray, box: Iterable[float], timestamp: float | None = None) -> Result:
        """Move the track to `box`, say from a detector, without forgetting the target's looks."""
        tracks = self._started()
        capture = tracks.next_capture(image, timestamp)
        tracks.correct(box, _ID, capture)
        return tracks.advance(capture, image)[0].result

    def _begin(
        self, start: Callable[..., str], place: Iterable[float], image: np.ndarray, timestamp: float | None
    ) -> Result:
        tracks = TrackSet(self._recipe)
        capture = tracks.next_capture(image, timestamp)
        start(tracks, place, _ID, capture)
        self._tracks = tracks
        return tracks.advance(capture, image)[0].result

    def _started(self) -> TrackSet:
        if self._tracks is None:
            raise TrackerError("the tracker has no target yet: call initialize first")
        return self._tracks


def update_all(trackers: Iterable[Tracker], image: np.ndarray, timestamp: float | None = None) -> list[Result]:
    """Each tracker's next result, on several cores. Input that any of them refuses leaves all as they were."""
    sets = [tracker._started() for tracker in trackers]
    if len(set(sets)) < len(sets):
        raise TrackerError("update_all was given the same tracker twice")
    frames = [(tracks, tracks.next_capture(image, timestamp)) for tracks in sets]
    return [report.result for (report,) in advance_together(frames, image)]
