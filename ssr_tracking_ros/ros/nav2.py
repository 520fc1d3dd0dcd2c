"""Has Nav2's following server drive after the followed target."""

from __future__ import annotations

import time
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from rclpy.node import Node

from ..engine.errors import SettingError, TrackerError

RETRY_SECONDS = 1.0


class Nav2Follower:
    """Keeps one goal running while there is a target. All but `saw` run on the executor.

    A goal that fails is sent again when the target is next located. One that succeeds, or that someone else cancels
    or that the server refuses to go on with, stays ended until another target is followed.
    """

    def __init__(self, node: Node, action: str, pose_topic: str) -> None:
        try:
            from nav2_msgs.action import FollowObject
        except ImportError:
            raise SettingError("follow_action needs a release of Nav2 whose nav2_msgs has FollowObject") from None
        self._client = ActionClient(node, FollowObject, action)
        self._action, self._goal = action, FollowObject.Goal(pose_topic=pose_topic)
        self._located: int | None = None  # the serial of the target on ~/pose, since the last `refresh`
        self._serial: int | None = None  # of the target that the goal is for
        self._ended_for: int | None = None
        self._reply: Any = None  # a future of the goal's handle
        self._result: Any = None
        self._due = 0.0

    def saw(self, serial: int) -> None:
        self._located = serial

    def refresh(self, has_target: bool) -> None:
        """Call it regularly."""
        located, self._located = self._located, None
        if self._reply and not self._client.server_is_ready():  # it has ended, and will never answer
            self._end()
        if self._reply and self._reply.done():
            self._watch(self._reply.result(), has_target)
        if not has_target or located is None:
            return
        if self._reply:
            self._serial = located
        elif located != self._ended_for and time.monotonic() >= self._due:
            if not self._client.server_is_ready():
                raise TrackerError(f"there is no action server {self._action}; start Nav2's following server")
            self._reply, self._serial = self._client.send_goal_async(self._goal), located

    def _watch(self, handle: Any, has_target: bool) -> None:
        if not handle.accepted:
            self._end()
            raise TrackerError(f"{self._action} rejected the goal; is the following server active?")
        self._result = self._result or handle.get_result_async()
        if not has_target:
            handle.cancel_goal_async()
            self._end()
        elif self._result.done():
            outcome = self._result.result()
            self._end()
            if outcome.status == GoalStatus.STATUS_ABORTED and outcome.result.error_code:
                raise TrackerError(f"the following server gave up, with error {outcome.result.error_code}")
            self._ended_for = self._serial

    def _end(self) -> None:
        self._reply = self._result = None
        self._due = time.monotonic() + RETRY_SECONDS
