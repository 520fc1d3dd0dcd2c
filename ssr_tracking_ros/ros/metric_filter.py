"""A constant-velocity Kalman filter for one target, from a camera's bearings and ranges."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


@dataclass(frozen=True)
class FilterTuning:
    first_speed: float = 1.0
    """The standard deviation of a new target's velocity along each axis, in m/s."""
    gate: float = 4.0
    """Standard deviations beyond which a measurement is not of the predicted place."""
    doubt_seconds: float = 1.5
    """How long ranges beyond the gate are taken for an occluder's or the background's, before they are believed."""
    same_surface: float = 0.1
    """Ranges within this share are of one thing: the target, or what was last refused, whatever the gate says."""
    jump_seconds: float = 1.0
    """A jump may also have been a change of velocity, so long ago."""


FILTER = FilterTuning()


class Measurement(NamedTuple):
    """A sighting, in the filter's frame."""

    origin: np.ndarray
    direction: np.ndarray
    """A unit vector from `origin` to the target."""
    angle_sigma: float
    range: float | None
    range_sigma: float
    """As a share of the range."""


class MetricFilter:
    """It starts from a measurement with a range. Errors that persist between frames are not in `covariance`."""

    def __init__(self, first: Measurement) -> None:
        assert first.range
        self.state = np.append(first.origin + first.range * first.direction, np.zeros(3))
        self.covariance = np.eye(6) * FILTER.first_speed**2
        along = np.outer(first.direction, first.direction)
        spread = first.range_sigma**2 * along + first.angle_sigma**2 * (np.eye(3) - along)
        self.covariance[:3, :3] = spread * first.range**2
        self.unranged = 0.0
        """Seconds since a range was taken."""
        self.is_occluded = False
        """Whether the last range was that of something in front of the target."""
        self._refused, self._doubted = 0.0, 0.0  # the last range, if it was, and the seconds since the first such

    @property
    def position(self) -> np.ndarray:
        return self.state[:3]

    def predict(self, seconds: float, speed_change: float) -> None:
        """`speed_change` is the standard deviation of the velocity's change in one second."""
        step = np.eye(6) + seconds * np.eye(6, k=3)
        noise = speed_change**2 * np.kron([[seconds**3 / 3, seconds**2 / 2], [seconds**2 / 2, seconds]], np.eye(3))
        self.state, self.covariance = step @ self.state, step @ self.covariance @ step.T + noise
        self.unranged += seconds
        self._doubted += seconds * bool(self._refused)
        self.is_occluded &= self._doubted < FILTER.doubt_seconds

    def observe(self, seen: Measurement, believe_range: bool = False) -> bool:
        """Returns whether its range was taken. Its bearing is, unless the box has slid onto an occluder."""
        distance, along, sideways = self._resolve(seen)
        if seen.range is not None:
            has_jumped = not self._refused and self._is_beyond_gate(*sideways)  # as by a correction
            is_refused = not (believe_range or has_jumped) and self._doubts(seen.range, along, distance, seen)
            self._refused, self._doubted = (seen.range, self._doubted) if is_refused else (0.0, 0.0)
            self.is_occluded = is_refused and seen.range < distance
        if not self.is_occluded:
            self._update(*sideways)
        if seen.range is None or self._refused:
            return False
        row = seen.direction[None]
        self._update(row, seen.range - row @ (self.position - seen.origin), seen.range * seen.range_sigma)
        self.unranged = 0.0
        return True

    def expects(self, seen: Measurement) -> bool:
        """Whether its bearing is within the gate."""
        return not self._is_beyond_gate(*self._resolve(seen)[2])

    def _resolve(self, seen: Measurement) -> tuple[float, np.ndarray, tuple[np.ndarray, np.ndarray, float]]:
        """The predicted range and direction, and the bearing as rows, error and sigma across that direction."""
        distance = float(np.linalg.norm(self.position - seen.origin))
        along = (self.position - seen.origin) / max(distance, 1e-6)
        across = np.linalg.svd(along[None])[2][1:]
        return distance, along, (across, distance * across @ seen.direction, distance * seen.angle_sigma)

    def _doubts(self, measured: float, along: np.ndarray, predicted: float, seen: Measurement) -> bool:
        if self._doubted >= FILTER.doubt_seconds:
            return False
        if abs(measured - predicted) < FILTER.same_surface * predicted:
            return False
        if abs(measured - self._refused) < FILTER.same_surface * measured:
            return True
        error = np.array([measured - predicted])
        return self._is_beyond_gate(along[None], error, measured * seen.range_sigma)

    def _spread(self, rows: np.ndarray, sigma: float) -> np.ndarray:
        return np.asarray(rows @ self.covariance[:3, :3] @ rows.T + sigma**2 * np.eye(len(rows)))

    def _is_beyond_gate(self, rows: np.ndarray, error: np.ndarray, sigma: float) -> bool:
        return bool(error @ np.linalg.solve(self._spread(rows, sigma), error) > FILTER.gate**2)

    def _update(self, rows: np.ndarray, error: np.ndarray, sigma: float) -> None:
        """`rows` project the position. Beyond the gate it jumps, as after a correction, and gains no speed by it."""
        if self._is_beyond_gate(rows, error, sigma):
            jump = np.outer(rows.T @ error, rows.T @ error)
            self.covariance = self.covariance + np.kron(np.diag([100, FILTER.jump_seconds**-2]), jump)
        spread = self._spread(rows, sigma)
        gain = np.linalg.solve(spread, rows @ self.covariance[:3]).T
        self.state, shrunk = self.state + gain @ error, self.covariance - gain @ spread @ gain.T
        self.covariance = (shrunk + shrunk.T) / 2
