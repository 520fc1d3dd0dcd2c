"""The targets in metres: `~/states`, `~/pose` and tf frames. They wait for tf on a thread of their own."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from geometry_msgs.msg import Pose, PoseStamped, Quaternion, Transform, TransformStamped, Vector3
from rclpy.node import Node
from rclpy.qos_overriding_options import QoSOverridingOptions
from scipy.spatial.transform import Rotation
from std_msgs.msg import Header

from ssr_tracking_ros.msg import TargetState, TargetStateArray

from ..engine.errors import TrackerError
from ..engine.follower import Report
from ..engine.result import Status
from .camera_model import CameraModel
from .frames import Arrival
from .messages import frame_of, point_message
from .problems import Problems
from .settings import NodeSettings
from .worker import Worker
from .world import CameraPose, Estimate, Viewpoint, World

if TYPE_CHECKING:
    from .transforms import Transforms

_POLL, _TICK = 0.002, 1.0
_MAX_WAITING = 256


class Sightings(NamedTuple):
    """What one answer adds to the world."""

    frame: Arrival
    shape: Sequence[int]
    camera: CameraModel | None
    reports: Sequence[Report]
    positions: Sequence[np.ndarray | None]
    classes: Mapping[str, str]
    followed: Report | None


class WorldOutputs:
    """`on_pose` is told the serial of the followed target whenever `~/pose` is sent."""

    def __init__(
        self, node: Node, settings: Callable[[], NodeSettings], problems: Problems, on_pose: Callable[[int], None]
    ) -> None:
        options = QoSOverridingOptions.with_default_policies()
        self._states = node.create_publisher(TargetStateArray, "~/states", 30, qos_overriding_options=options)
        self._pose = node.create_publisher(PoseStamped, "~/pose", 10, qos_overriding_options=options)
        self._node, self._settings, self._problems, self._on_pose = node, settings, problems, on_pose
        self._frame_prefix = node.get_fully_qualified_name().lstrip("/") + "/"
        self._transforms: Transforms | None = None
        self._world, self._frames, self._stamp = self._new_world(), ("", ""), 0
        self._sent_stamp = -1  # of the last tf frames; tf2 warns of a repeat
        self._waiting: deque[Sightings] = deque(maxlen=_MAX_WAITING)
        self._worker = Worker("states", self._step, _TICK, problems)

    @property
    def pose_topic(self) -> str:
        return str(self._pose.topic_name)

    def listen_to_tf(self) -> None:
        """Call it regularly, from the executor. Reading /tf in Python costs time, so it starts only when needed."""
        if self._settings().fixed_frame and not self._transforms:
            try:
                from .transforms import Transforms
            except ModuleNotFoundError:  # it is not on PyPI
                self._problems.report("transform", "fixed_frame needs tf2_ros, which is not installed")
            else:
                self._transforms = Transforms(self._node)

    def show(self, sightings: Sightings) -> None:
        settings = self._settings()
        is_read = self._states.get_subscription_count() or self._pose.get_subscription_count()
        if is_read or settings.fixed_frame or settings.follow_action:
            self._waiting.append(sightings)
            self._worker.wake()

    def flush(self) -> None:
        """Wait a moment for the last states to be sent."""
        deadline = time.monotonic() + self._settings().transform_wait + 0.2
        while self._waiting and time.monotonic() < deadline:
            time.sleep(_POLL)

    def close(self) -> None:
        self._worker.stop(timeout=1.0)

    def _new_world(self) -> World:
        return World(lambda text: self._problems.report("height", text))

    def _step(self) -> bool:
        if not self._waiting:
            return False
        self._publish(self._waiting.popleft(), self._settings())
        return True

    def _publish(self, seen: Sightings, settings: NodeSettings) -> None:
        image_header = seen.frame.message.header
        camera_frame = frame_of(image_header)
        header = Header(stamp=image_header.stamp, frame_id=settings.fixed_frame.lstrip("/") or camera_frame)
        has_looped, self._stamp = seen.frame.stamp < self._stamp, seen.frame.stamp
        if has_looped and self._transforms:
            self._transforms.forget()
        if has_looped or self._frames != (header.frame_id, camera_frame):
            self._world, self._frames = self._new_world(), (header.frame_id, camera_frame)

        estimates: list[Estimate | None] = [None] * len(seen.reports)
        if seen.reports and seen.camera:
            with self._problems.guard("transform", f"no positions in {header.frame_id!r}"):
                view = Viewpoint(seen.frame.elapsed, seen.shape, seen.camera, self._camera_pose(seen.frame, settings))
                estimates = self._world.update(view, seen.reports, seen.positions, seen.classes, settings)
        elif seen.reports and (settings.fixed_frame or settings.target_height):
            self._problems.report("transform", "fixed_frame and target_height need a usable camera_info; remap it")
        pairs = list(zip(seen.reports, estimates))
        states = [_state(report, seen.classes.get(report.id, ""), estimate) for report, estimate in pairs]
        self._states.publish(TargetStateArray(header=header, states=states))

        for report, estimate in pairs:
            if estimate and report is seen.followed:
                pose = Pose(position=point_message(estimate.position), orientation=_facing(estimate))
                self._pose.publish(PoseStamped(header=header, pose=pose))
                self._on_pose(report.serial)
        if self._transforms and settings.fixed_frame and any(estimates) and seen.frame.stamp != self._sent_stamp:
            self._sent_stamp = seen.frame.stamp
            self._transforms.send([_frame(header, self._frame_prefix + one.id, found) for one, found in pairs if found])

    def _camera_pose(self, frame: Arrival, settings: NodeSettings) -> CameraPose:
        """Each frame waits only until its own deadline, so a missing transform builds no backlog."""
        fixed_frame, camera_frame = self._frames
        if fixed_frame == camera_frame:
            return CameraPose()
        if not self._transforms:
            raise TrackerError("fixed_frame needs tf2_ros")
        if not camera_frame:
            raise TrackerError("the images have no frame_id")
        while True:
            try:
                return self._transforms.camera_pose(fixed_frame, camera_frame, frame.stamp)
            except TrackerError as error:
                if time.monotonic() > frame.arrived + settings.transform_wait:
                    fix = "check fixed_frame and the clocks, or raise transform_wait"
                    raise TrackerError(
                        f"tf has no pose of {camera_frame!r} at the image's stamp; {fix}. {error}"
                    ) from None
            time.sleep(_POLL)


def _vector(values: np.ndarray) -> Vector3:
    x, y, z = values.tolist()
    return Vector3(x=x, y=y, z=z)


def _facing(estimate: Estimate) -> Quaternion:
    x, y, z, w = Rotation.from_matrix(estimate.facing).as_quat().tolist()
    return Quaternion(x=x, y=y, z=z, w=w)


def _frame(header: Header, name: str, estimate: Estimate) -> TransformStamped:
    transform = Transform(translation=_vector(estimate.position), rotation=_facing(estimate))
    return TransformStamped(header=header, child_frame_id=name, transform=transform)


def _state(report: Report, class_id: str, estimate: Estimate | None) -> TargetState:
    state = TargetState(id=report.id, status=int(report.result.status), class_id=class_id)
    if estimate:
        state.status = int(Status.TRACKING if estimate.is_seen else Status.OCCLUDED)
        state.has_estimate, state.range_source = True, int(estimate.source)
        state.position, state.velocity = point_message(estimate.position), _vector(estimate.velocity)
        state.covariance = estimate.covariance.ravel()
        state.range = float(np.linalg.norm(estimate.offset))
        state.receding_speed = float(estimate.velocity @ estimate.offset) / state.range
        state.azimuth, state.elevation = estimate.bearing
    return state
