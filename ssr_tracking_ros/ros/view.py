"""A bulky topic for people to look at, whose subscribers can delay nothing but that topic."""

from __future__ import annotations

import math
import sys
import time
from collections import deque
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from rclpy.context import Context
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos_overriding_options import QoSOverridingOptions

from .arguments import split_files
from .problems import Problems
from .transport import publish_without_gil
from .worker import Worker

T = TypeVar("T")
_TICK = 0.2
"""Seconds between looks for a new subscriber."""


class View(Generic[T]):
    """Draws and sends on a thread of its own, through a hidden node that is a DDS participant of its own.

    As many items wait as the topic's QoS depth: by default only the newest. `period` gives the least mean
    seconds between two messages. It draws just after an item is shown, which is in the gap before the next frame.
    """

    def __init__(
        self,
        owner: Node,
        message_type: type,
        topic: str,
        draw: Callable[[T], Any],
        problems: Problems,
        period: Callable[[], float] = lambda: 0.0,
    ) -> None:
        # The owner's own publisher lasts long enough to apply its remappings and its qos_overrides.
        options = QoSOverridingOptions.with_default_policies()
        model = owner.create_publisher(message_type, topic, 1, qos_overriding_options=options)
        name, qos = model.topic_name, model.qos_profile
        owner.destroy_publisher(model)

        self._context = Context()
        arguments, _ = split_files(sys.argv)  # they may name a security enclave
        self._context.init(arguments, initialize_logging=False, domain_id=owner.context.get_domain_id())
        self._node = Node(
            f"_{owner.get_name()}{topic.removeprefix('~').replace('/', '_')}",
            namespace=owner.get_namespace(),
            context=self._context,
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
            parameter_overrides=[Parameter("start_type_description_service", value=False)],
        )
        self._publisher = self._node.create_publisher(message_type, name, qos)
        self._draw, self._period = draw, period
        self._waiting: deque[T] = deque(maxlen=max(1, qos.depth))
        self._latest: T | None = None
        self._subscribers = 0
        self._share, self._sent, self._cost = math.inf, -math.inf, 0.0
        self._worker = Worker(topic, self._send, _TICK, problems)

    @property
    def is_watched(self) -> bool:
        return self._subscribers > 0

    def show(self, item: T, share: float) -> None:
        """It may take that `share` of a core, unless its queue is deeper than one, and so is to get all."""
        self._latest, self._share = item, share if self._waiting.maxlen == 1 else math.inf
        if self._subscribers:
            self._waiting.append(item)
            if time.monotonic() >= self._sent + self._least_gap():  # each waking takes the GIL from tracking
                self._worker.wake()

    def forget(self) -> None:
        """Have nothing for a subscriber that comes later."""
        self._latest = None

    def close(self) -> None:
        """While it waits for a subscriber's slow link, it is left to end with the process."""
        if self._worker.stop(timeout=0.1 if self._subscribers else None):
            self._node.destroy_node()
            self._context.shutdown()

    def _least_gap(self) -> float:
        return max(self._period(), self._cost / self._share)

    def _send(self) -> bool:
        now, period = time.monotonic(), self._least_gap()
        if now < self._sent + period:
            return False
        before, self._subscribers = self._subscribers, self._publisher.get_subscription_count()
        if self._waiting:
            item: T | None = self._waiting.popleft()
        else:  # a newcomer gets the latest, since on a paused bag no other will follow
            item = self._latest if self._subscribers > before else None
        if item is not None and self._subscribers:
            self._sent = max(self._sent + period, now - period / 2)  # or waiting for an item would lower the rate
            started = time.thread_time()
            publish_without_gil(self._publisher, self._draw(item))
            self._cost = time.thread_time() - started
        return item is not None
