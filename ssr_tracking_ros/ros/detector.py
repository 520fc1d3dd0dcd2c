"""The input of a detector's boxes. Only the newest message waits, so a fast detector builds no backlog."""

from __future__ import annotations

import time
from collections import deque
from typing import Any

from rclpy.node import Node

from ..engine.errors import SettingError, TrackerError
from .inputs import Channel, Input
from .messages import frame_of, to_nanoseconds
from .problems import Problems
from .services import Requests

TOPIC = "detections"


class Detector:
    def __init__(self, node: Node, requests: Requests, problems: Problems) -> None:
        try:
            from . import detections
        except ModuleNotFoundError:  # it is not on PyPI
            raise SettingError(f"{TOPIC} is remapped, but reading it needs vision_msgs") from None
        self._adapter, self._node, self._requests, self._problems = detections, node, requests, problems
        self._input = Input(node, TOPIC, self._on_message, problems)
        if self._input.topic == node.resolve_topic_name("~/detections"):
            raise SettingError(f"{TOPIC} is remapped to the node's own output; name the detector's topic")
        self._newest: deque[tuple[Any, float]] = deque(maxlen=1)

    def refresh(self, reliability: str) -> None:
        channel = Channel(self._input.topic, self._adapter.Detection2DArray)
        self._input.refresh([channel], reliability)
        if not self._input.offers(channel):
            others = self._node.get_publishers_info_by_topic(channel.topic)
            found = f"it has the type {others[0].topic_type}" if others else "nothing publishes it"
            self._problems.report("detector", f"no vision_msgs/Detection2DArray on {channel.topic}: {found}", 0.5)

    def close(self) -> None:
        self._input.close()

    def _on_message(self, message: Any) -> None:
        self._newest.append((message, time.monotonic()))
        self._requests.submit(self._take)

    def _take(self) -> None:
        if not self._newest:
            return
        message, arrived = self._newest.pop()
        with self._problems.guard("detector", "detections were skipped"):
            header = message.header
            if not to_nanoseconds(header.stamp) and message.detections:  # some stamp only the single detections
                header = message.detections[0].header
            pipeline = self._requests.pipeline_with(stamp := to_nanoseconds(header.stamp), arrived)
            frame, _ = pipeline.picture(stamp)
            ours, theirs = frame_of(frame.message.header), frame_of(header)
            if ours and theirs and ours != theirs:
                raise TrackerError(f"they are in the frame {theirs!r} and the image in {ours!r}")
            pipeline.take_detections(self._adapter.to_detections(message), frame)
