"""What the picture of a run needs, kept in a few bytes a frame and a fixed number of thumbnails."""

from __future__ import annotations

from array import array
from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from ..drawing import as_bgr
from ..engine.geometry import Box
from ..engine.result import MdpState, Result, Status
from ..media.frames import Elapsed, Frame

THUMBNAILS = 8
THUMBNAIL_SIDE = 144
ENDED = -128
"""In place of a status and an MDP state."""
_SURROUNDINGS = 2.6
"""A thumbnail's side, in longer sides of the box."""


@dataclass
class Change:
    """The frame on which the status or the MDP state changed, and how long the new pair lasted."""

    number: int
    seconds: float
    status: Status
    mdp_state: MdpState
    thumbnail: np.ndarray
    box: Box
    """In the thumbnail's pixels."""
    first_of_its_kind: bool
    status_changed: bool
    frames: int = 1


class TargetHistory:
    def __init__(self) -> None:
        self.seconds, self.confidence = array("f"), array("f")
        self.status, self.mdp_state = array("b"), array("b")
        self._changes: list[Change] = []
        self._kinds: set[tuple[Status, MdpState]] = set()

    def add(self, frame: Frame, seconds: float, result: Result) -> None:
        kind = (result.status, result.mdp_state)
        if self._changes and kind == (self.status[-1], self.mdp_state[-1]):
            self._changes[-1].frames += 1
        else:
            status_changed = not self.status or result.status != self.status[-1]
            view = _thumbnail(frame.image, result.box)
            change = Change(frame.number, seconds, *kind, *view, kind not in self._kinds, status_changed)
            self._changes = [*self.changes, change]
            self._kinds.add(kind)
        self.seconds.append(seconds)
        self.confidence.append(result.confidence)
        self.status.append(result.status)
        self.mdp_state.append(result.mdp_state)

    def add_gap(self, seconds: float) -> None:
        """A frame after the target was ended."""
        self.seconds.append(seconds)
        self.confidence.append(np.nan)
        self.status.append(ENDED)
        self.mdp_state.append(ENDED)

    @property
    def changes(self) -> list[Change]:
        """The most telling ones, in order: the first of each kind, then changes of status, then the longest."""
        ranked = sorted(self._changes, key=lambda c: (c.first_of_its_kind, c.status_changed, c.frames), reverse=True)
        return sorted(ranked[:THUMBNAILS], key=lambda change: change.number)


class History:
    """A `TargetHistory` for each target. Time runs from the first frame, and never backwards."""

    def __init__(self) -> None:
        self.targets: dict[str, TargetHistory] = {}
        self._elapsed = Elapsed()

    def add(self, frame: Frame, results: Mapping[str, Result]) -> None:
        seconds = self._elapsed.at(frame)
        for name, result in results.items():
            self.targets.setdefault(name, TargetHistory()).add(frame, seconds, result)
        for name in self.targets.keys() - results.keys():
            self.targets[name].add_gap(seconds)


def _thumbnail(image: np.ndarray, box: Box) -> tuple[np.ndarray, Box]:
    """A square of the image around the box, kept inside the image, and the box in its pixels."""
    rows, columns = image.shape[:2]
    side = min(rows, columns, max(8, round(_SURROUNDINGS * max(box.size))))
    left, top = np.clip(np.subtract(box.centre, side / 2), 0, (columns - side, rows - side)).astype(int)
    crop = cv2.resize(image[top : top + side, left : left + side], (THUMBNAIL_SIDE,) * 2, interpolation=cv2.INTER_AREA)
    return as_bgr(crop), Box(*(np.subtract(box, (left, top, 0, 0)) * THUMBNAIL_SIDE / side))
