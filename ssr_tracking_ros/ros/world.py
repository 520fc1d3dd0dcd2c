"""Each target's position and velocity in metres, in a frame that the camera may move through. It needs no ROS."""

from __future__ import annotations

import copy
import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..engine.follower import Report
from ..engine.geometry import Box
from ..engine.result import Result, Status
from .camera_model import CameraModel, bearing
from .metric_filter import FILTER, Measurement, MetricFilter
from .settings import NodeSettings

OPTICAL_UP = np.array([0.0, -1.0, 0.0])


@dataclass(frozen=True)
class WorldTuning:
    """Standard deviations. Noise differs from frame to frame, and is averaged out; a bias persists, and is not."""

    box_noise: float = 0.02
    """Of the box's centre, in mean sides of the box."""
    box_bias: float = 0.05
    """In the box's width across, and in its height up."""
    least_angle: float = 0.003
    """Radians: a pixel, or the camera's turn between the stamps of its image and of its pose."""
    depth_noise: float = 0.015
    """This and the next three are shares of the range."""
    depth_bias: float = 0.01
    height_noise: float = 0.03
    height_bias: float = 0.10
    height_seconds: float = 1.0
    """A target's own height is averaged over this much depth, and as long without depth it has the full bias."""
    vanishing_seconds: float = 0.2
    """The last sightings before a target vanishes are taken back: an occluder's edge has dragged their boxes."""
    sure: float = 0.9
    """For a while after a sighting of this confidence, lesser ones must keep to the target's course."""
    camera_turn: float = 0.5
    """Without a fixed frame: the change of the camera's rate of turn in a second, in rad/s."""
    unranged_seconds: float = 3.0
    """An estimate ends after so long without a range."""
    upright: float = 0.7
    """The cosine of the most that the camera may tilt or roll for a box's height to be the target's."""
    edge: float = 0.005
    """A box within this share of the image's height from its top or bottom touches it."""


WORLD = WorldTuning()


class RangeSource(IntEnum):
    """The values are those of the `TargetState` message."""

    NONE = 0
    DEPTH = 1
    HEIGHT = 2


class CameraPose(NamedTuple):
    """Of the image's frame, in the frame of the estimates."""

    rotation: np.ndarray = np.eye(3)
    translation: np.ndarray = np.zeros(3)
    is_fixed: bool = False
    """False: that frame is the image's own. A fixed one has z up, as in REP 103."""

    @property
    def up(self) -> np.ndarray:
        return np.array([0.0, 0.0, 1.0]) if self.is_fixed else OPTICAL_UP


class Estimate(NamedTuple):
    is_seen: bool
    position: np.ndarray
    velocity: np.ndarray
    covariance: np.ndarray
    source: RangeSource
    offset: np.ndarray
    """From the camera to the position."""
    bearing: tuple[float, float]
    facing: np.ndarray
    """A rotation whose z is up, and whose x is level and points away from the camera."""


class Viewpoint(NamedTuple):
    """What is known of the camera at one image."""

    seconds: float
    """On a clock that never runs backwards."""
    shape: Sequence[int]
    camera: CameraModel
    pose: CameraPose

    @property
    def origin(self) -> np.ndarray:
        return np.asarray(self.pose.translation + self.pose.rotation @ self.camera.origin)

    def direction(self, point: Sequence[float]) -> np.ndarray | None:
        ray = self.camera.ray(point)
        return None if ray is None else self.pose.rotation @ ray / np.linalg.norm(ray)

    def height_per_metre(self, box: Box, centre: np.ndarray) -> float | None:
        """The height of an upright target with this box, for each metre of its range along `centre`."""
        up, x = self.pose.up, box.centre[0]
        top, bottom = self.direction((x, box.y)), self.direction((x, box.y + box.height))
        if top is None or bottom is None or abs(up @ self.pose.rotation @ OPTICAL_UP) < WORLD.upright:
            return None
        level = centre - up * (centre @ up)
        if min(top @ level, bottom @ level) <= 0:
            return None
        return float(abs(top @ up / (top @ level) - bottom @ up / (bottom @ level)) * (level @ level))

    def cuts(self, box: Box) -> bool:
        return not WORLD.edge * self.shape[0] < box.y < (1 - WORLD.edge) * self.shape[0] - box.height


class _Target:
    def __init__(self, view: Viewpoint, box: Box) -> None:
        self.filter: MetricFilter | None = None
        self.began_cut, self.seconds = view.cuts(box), view.seconds
        self.seen_seconds = self._sure_seconds = -math.inf
        self.height, self.depth_seconds = 0.0, -math.inf  # what depth has shown, and when last
        self.source, self.size = RangeSource.NONE, np.zeros(2)  # of the box, in radians
        self._recent: deque[tuple[float, MetricFilter]] = deque()  # after each of the latest sightings

    def coast(self, view: Viewpoint, settings: NodeSettings) -> None:
        """Through an image in which it is not seen."""
        if self._recent:
            self.seconds, self.filter = self._recent[0]
            self._recent.clear()
        self._predict(view, settings)

    def observe(
        self, view: Viewpoint, result: Result, by_depth: float | None, settings: NodeSettings, is_cut: bool
    ) -> None:
        if not (self.filter or by_depth or self.height or settings.target_height):  # nothing can give a range
            return self.coast(view, settings)
        box = result.box
        centre, beside = view.direction(box.centre), view.direction((box.centre[0] + 1, box.centre[1]))
        if centre is None or beside is None:
            return self.coast(view, settings)
        self._predict(view, settings)
        self.size = np.linalg.norm(beside - centre) * np.array(box.size)
        per_metre = view.height_per_metre(box, centre)
        height = self.height or (0.0 if is_cut else settings.target_height)
        source, distance, sigma = RangeSource.DEPTH, by_depth, WORLD.depth_noise
        if by_depth is None:
            is_occluded = self.filter and self.filter.is_occluded  # until depth shows the target again
            distance = height / per_metre if height and per_metre and not is_occluded else None
            source, sigma = RangeSource.HEIGHT, WORLD.height_noise
        seen = Measurement(
            view.origin, centre, max(WORLD.box_noise * self.size.prod() ** 0.5, WORLD.least_angle), distance, sigma
        )
        if result.confidence >= WORLD.sure:
            self._sure_seconds = view.seconds
        elif self._is_dragged(seen, view, settings):
            return self.coast(view, settings)
        since_depth = view.seconds - self.depth_seconds
        if self.filter:
            # Only depth can tell an occluder, and only from earlier depth.
            has_range = self.filter.observe(seen, by_depth is None or since_depth > WORLD.unranged_seconds)
        elif has_range := bool(distance):
            self.filter = MetricFilter(seen)
        else:
            return None
        if self.filter.is_occluded:
            if self._recent:
                self.coast(view, settings)
                self.observe(view, result, by_depth, settings, is_cut)
            return None
        self.seen_seconds, self.source = view.seconds, source if has_range else RangeSource.NONE
        self._recent.append((view.seconds, copy.copy(self.filter)))
        while self._recent[0][0] < view.seconds - WORLD.vanishing_seconds:
            self._recent.popleft()
        if by_depth and has_range:
            self.depth_seconds = view.seconds
            if per_metre:
                self.height += min(1.0, since_depth / WORLD.height_seconds) * (by_depth * per_metre - self.height)

    def _is_dragged(self, seen: Measurement, view: Viewpoint, settings: NodeSettings) -> bool:
        """Whether the sighting is off the course that the target would keep if it had vanished now."""
        if not self.filter or view.seconds - self._sure_seconds > FILTER.doubt_seconds:
            return False
        then, earlier = self._recent[0] if self._recent else (view.seconds, self.filter)
        course = copy.copy(earlier)
        course.predict(view.seconds - then, _speed_change(course, view, settings))
        return not course.expects(seen)

    def _predict(self, view: Viewpoint, settings: NodeSettings) -> None:
        gap, self.seconds, self.source = view.seconds - self.seconds, view.seconds, RangeSource.NONE
        if self.filter and self.filter.unranged + gap > WORLD.unranged_seconds:
            self.filter = None
            self._recent.clear()
        if self.filter:
            self.filter.predict(gap, _speed_change(self.filter, view, settings))

    def estimate(self, view: Viewpoint) -> Estimate | None:
        if not self.filter:
            return None
        offset, up = self.filter.position - view.origin, view.pose.up
        distance = float(np.linalg.norm(offset))
        by_height = min(1.0, (view.seconds - self.filter.unranged - self.depth_seconds) / WORLD.height_seconds)
        bias = WORLD.depth_bias + by_height * (WORLD.height_bias - WORLD.depth_bias)
        left = np.cross(up, offset)
        left = left / np.linalg.norm(left) if left.any() else np.roll(up, 1)  # straight above or below: any way
        biases = np.column_stack([offset, distance * left, np.cross(offset, left)]) * [
            bias,
            *WORLD.box_bias * self.size,
        ]
        covariance = self.filter.covariance + np.pad(biases @ biases.T, (0, 3))
        facing = np.column_stack([np.cross(left, up), left, up])
        direction = bearing(view.pose.rotation.T @ offset)
        is_seen, velocity = self.seen_seconds == view.seconds, self.filter.state[3:]
        return Estimate(is_seen, self.filter.position, velocity, covariance, self.source, offset, direction, facing)


def _speed_change(filter: MetricFilter, view: Viewpoint, settings: NodeSettings) -> float:
    sweep = 0.0 if view.pose.is_fixed else WORLD.camera_turn * np.linalg.norm(filter.position)
    return math.hypot(settings.target_speed_change, sweep)


class World:
    """One thread at a time may use it. `warn` is told why a target has no range."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._targets: dict[int, _Target] = {}  # by serial, which survives a new name and not a replacement

    def update(
        self,
        view: Viewpoint,
        reports: Sequence[Report],
        positions: Sequence[np.ndarray | None],
        classes: Mapping[str, str],
        settings: NodeSettings,
    ) -> list[Estimate | None]:
        """One for each report. `positions` are from depth, in the image's frame. An image may be given again."""
        known, self._targets, estimates = self._targets, {}, []
        for report, position in zip(reports, positions):
            box, status = report.result.box, report.result.status
            target = self._targets[report.serial] = known.get(report.serial) or _Target(view, box)
            is_repeat = report.serial in known and view.seconds <= target.seconds
            if not is_repeat and status is Status.TRACKING:
                # A box keeps to the part of the target that it began with, unless a detector draws it anew.
                is_cut = view.cuts(box) if classes.get(report.id) else target.began_cut
                distance = None if position is None else float(np.linalg.norm(position - view.camera.origin))
                target.observe(view, report.result, distance, settings, is_cut)
                if settings.target_height and not target.filter:
                    self._warn(f"target_height gives no range for {report.id!r}: {_CUT if is_cut else _TILTED}")
            elif not is_repeat:
                target.coast(view, settings)
            # The tracker gives up when the target leaves the picture, or it cannot tell how the camera moved. tf can.
            # A repeated image with a LOST track is the watchdog's, though: the camera has stopped.
            unseen = view.seconds - target.seen_seconds
            outlasts = view.pose.is_fixed and not is_repeat and unseen <= settings.fixed_frame_coast
            estimates.append(target.estimate(view) if status is not Status.LOST or outlasts else None)
        return estimates


_CUT = "the top or bottom of the image cuts its box; start it again when all of it is in view"
_TILTED = "the camera is not within 45 degrees of upright, or the z axis of fixed_frame is not up"
