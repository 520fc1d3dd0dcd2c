"""The node's use of tf2. Importing this needs tf2_ros."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.time import Time
from scipy.spatial.transform import Rotation
from tf2_ros import Buffer, TransformBroadcaster, TransformException, TransformListener

from ..engine.errors import TrackerError
from .world import CameraPose


class Transforms:
    """Make it on the executor's thread; any may then use it."""

    def __init__(self, node: Node) -> None:
        self._buffer = Buffer()
        self._listener = TransformListener(self._buffer, node)
        self._broadcaster = TransformBroadcaster(node)

    def camera_pose(self, fixed_frame: str, camera_frame: str, stamp: int) -> CameraPose:
        """At the stamp, in nanoseconds; for zero, the latest. It does not wait."""
        try:
            found = self._buffer.lookup_transform_core(fixed_frame, camera_frame, Time(nanoseconds=stamp)).transform
        except TransformException as error:
            raise TrackerError(str(error)) from None
        turn, shift = found.rotation, found.translation
        rotation = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix()
        return CameraPose(rotation, np.array([shift.x, shift.y, shift.z]), True)

    def send(self, transforms: Sequence[TransformStamped]) -> None:
        self._broadcaster.sendTransform(list(transforms))

    def forget(self) -> None:
        """After time has jumped back, tf2 would refuse new transforms as too old. Static ones stay."""
        self._buffer.clear()
