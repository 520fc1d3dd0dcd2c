"""Whether a new target is leaving a filter that has learned the background of its first box.

One frame cannot tell a target from the background in its box. Motion can: of the points that were in the first box,
those that have moved against the surroundings ever since are the target's.
"""

from __future__ import annotations

import math
from statistics import median

import numpy as np

from ..frame import ImageView
from ..geometry import Box
from ..kernels.flow import optical_flow
from .tuning import DEPARTURE

_GRID = np.stack(np.meshgrid(*[np.linspace(-1, 1, 7)] * 2), -1).reshape(-1, 2)
_DISC, _RING = _GRID[np.hypot(*_GRID.T) < 1.1], _GRID[np.abs(_GRID).max(1) == 1]


class Departure:
    """Points and steps are in pixels of a grey patch that moves with the box."""

    def __init__(self, frame: ImageView, box: Box) -> None:
        self._pixel = math.sqrt(box.area) / DEPARTURE.side_pixels
        size = np.divide(box.size, self._pixel)
        self._size = np.rint(DEPARTURE.reach * size).astype(int)
        self._patch, self._frames = self._cut(frame, box), 0
        self._points = ((self._size - 1) / 2 + DEPARTURE.inner * _DISC * size).astype(np.float32)
        self._ring = ((self._size - 1) / 2 + _RING * size).astype(np.float32)
        self._moved = self._first_step = np.zeros_like(self._points)
        self._own = np.zeros(2)
        """How far each point, and the box, have moved against the surroundings."""
        self.is_over = False

    def follow(self, frame: ImageView, box: Box) -> Box | None:
        """The box moved onto the target, if the target has gone on without it."""
        self._frames += 1
        if self._frames > DEPARTURE.close_frames and self._frames % 2:
            return None
        self.is_over = not self._step(self._cut(frame, box))
        if self.is_over:
            return None
        least, lengths = DEPARTURE.moving * DEPARTURE.side_pixels, np.hypot(*self._moved.T)
        steady = (self._first_step * self._moved).sum(1) * self._frames > DEPARTURE.steady * lengths**2
        movers = self._moved[(lengths > least) & steady]
        if len(movers) < max(DEPARTURE.least_points, DEPARTURE.share * len(lengths)):
            return None
        step = _medians(movers)
        slip, scatter = step - self._own, median(np.hypot(*(movers - step).T).tolist())
        behind = np.hypot(*slip) > DEPARTURE.least_slip * DEPARTURE.side_pixels
        if (
            not behind
            or scatter > DEPARTURE.scatter * np.hypot(*step)
            or self._own @ step > DEPARTURE.stuck * (step @ step)
        ):
            return None
        box = box.moved(slip * self._pixel)
        self._patch, self._points, self._own = self._cut(frame, box), (self._points - slip).astype(np.float32), step
        return box

    def _step(self, patch: np.ndarray) -> bool:
        """Follow the points into the next patch. False when there is no more to learn from them."""
        points, count = np.vstack([self._points, self._ring]), len(self._points)
        found, seen = _flow(self._patch, patch, points)
        seen &= np.hypot(*(_flow(patch, self._patch, found)[0] - points).T) < DEPARTURE.round_trip
        flow, inside, around = found - points, seen[:count], seen[count:]
        if min(inside.sum(), around.sum()) < DEPARTURE.least_points:
            return False
        scene = _medians(flow[count:][around])
        self._points, self._moved = found[:count][inside], (self._moved + flow[:count] - scene)[inside]
        self._patch, self._own = patch, self._own - scene
        self._first_step = self._moved / self._frames if self._frames <= 2 else self._first_step[inside]
        # At their pace so far, enough points must come to move in the time that there is.
        reach = np.hypot(*self._moved.T) * DEPARTURE.frames / self._frames / DEPARTURE.side_pixels
        if self._frames > 2 and np.mean(reach > 2 * DEPARTURE.moving) < DEPARTURE.share:
            return False
        return self._frames < DEPARTURE.frames and math.hypot(*self._own) < DEPARTURE.clear * DEPARTURE.side_pixels

    def _cut(self, frame: ImageView, box: Box) -> np.ndarray:
        region, (columns, rows) = Box.around(box.centre, self._size * self._pixel), self._size
        return np.floor(frame.turned(0).patch(region, (rows, columns), colour=False)[0])


def _flow(before: np.ndarray, after: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return optical_flow(before, after, points, DEPARTURE.window, 2, 8, 0.03, 0.1024)


def _medians(points: np.ndarray) -> np.ndarray:
    """Several times faster than NumPy's, for so few."""
    return np.array([median(axis) for axis in points.T.tolist()], points.dtype)
