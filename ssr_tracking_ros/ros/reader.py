"""A subscription with a thread of its own.

After each message, rclpy's executor rebuilds its wait set from every service, timer and publisher of the node. That
takes most of a millisecond, in which the tracking thread waits for the GIL. A wait set of one takes microseconds.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import QoSProfile

from .problems import Problems
from .worker import Worker

_RETRY_SECONDS = 0.01


class _Unexecuted(ReentrantCallbackGroup):
    """It hides QoS events from the executor too, since Fast DDS wakes whoever waits for one at every message."""

    def can_execute(self, entity: Any) -> bool:
        return False


class Reader:
    """It takes messages as `rclpy.wait_for_message` does. Make and close it on the executor's thread."""

    def __init__(
        self,
        node: Node,
        message_type: type,
        topic: str,
        callback: Callable[[Any], None],
        qos: QoSProfile,
        problems: Problems,
    ) -> None:
        self._node, self._is_closed = node, False
        self._subscription = node.create_subscription(message_type, topic, callback, qos, callback_group=_Unexecuted())
        self._closing = GuardCondition(None, None, node.context)
        self._wait_set = rclpy_implementation.WaitSet(1, 1, 0, 0, 0, 0, node.context.handle)
        self._worker = Worker(f"reading {topic}", self._take, _RETRY_SECONDS, problems)

    def close(self) -> None:
        """Once it returns, the callback is not running and is not called again."""
        self._is_closed = True
        self._closing.trigger()
        self._worker.stop()
        self._wait_set.destroy_when_not_in_use()
        self._closing.destroy()
        self._node.destroy_subscription(self._subscription)

    def _take(self) -> bool:
        if self._is_closed:
            return False
        subscription = self._subscription
        with subscription.handle:
            self._wait_set.clear_entities()
            self._wait_set.add_subscription(subscription.handle)
            self._wait_set.add_guard_condition(self._closing.handle)
            self._wait_set.wait(-1)
            taken = subscription.handle.take_message(subscription.msg_type, False)
        if taken:
            subscription.callback(taken[0])
        return True
