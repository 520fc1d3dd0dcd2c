"""Subscriptions that follow their publishers: raw or compressed, reliable or best effort."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from .problems import Problems
from .reader import Reader

QUEUE_DEPTH = 5
COMPRESSED_QUEUE_DEPTH = 30
"""They may be video, in which one lost packet spoils the pictures up to the next key frame."""


class Channel(NamedTuple):
    topic: str
    type: type


class Choice(NamedTuple):
    channel: Channel
    reliable: bool
    latched: bool


def type_name(message_type: type) -> str:
    return f"{message_type.__module__.partition('.')[0]}/msg/{message_type.__name__}"


def image_channels(topic: str, transport: str, suffix: str = "/compressed") -> list[Channel]:
    """Where images may be, best first. The topic may itself be the compressed one, whatever its name."""
    raw = [Channel(topic, Image)]
    compressed = [Channel(topic.removesuffix(suffix) + suffix, CompressedImage), Channel(topic, CompressedImage)]
    either = compressed if topic.endswith(suffix) else raw + compressed
    return {"raw": raw, "compressed": compressed, "auto": either}[transport]


class Input:
    """One input. Call `refresh` regularly, from the executor. `callback` runs on another thread."""

    def __init__(
        self, node: Node, name: str, callback: Callable[[Any], None], problems: Problems, depth: int | None = None
    ) -> None:
        @problems.guard(name, f"a message on {name} could not be taken")
        def take(message: Any) -> None:
            self.queue_bytes = self._depth_for(type(message)) * len(getattr(message, "data", ()))
            callback(message)

        self.topic: str = node.resolve_topic_name(name)
        self.choice: Choice | None = None
        self.queue_bytes = 0
        """The memory that DDS may hold for the messages that wait."""
        self._node, self._callback, self._depth, self._problems = node, take, depth, problems
        self._reader: Reader | None = None

    def offers(self, channel: Channel) -> list[QoSProfile]:
        """The QoS of each publisher on the channel."""
        publishers = self._node.get_publishers_info_by_topic(channel.topic)
        return [each.qos_profile for each in publishers if each.topic_type == type_name(channel.type)]

    def refresh(self, channels: Sequence[Channel], reliability: str) -> None:
        """Subscribe to the first of the channels that is published.

        Large images are mostly lost on best effort, but a reliable reader gets nothing from a
        best-effort publisher. So it is reliable exactly when all publishers are.
        """
        channel, offers = next(((c, found) for c in channels if (found := self.offers(c))), (channels[0], []))
        all_reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        reliable = all_reliable if reliability == "auto" else reliability == "reliable"
        if reliable and not all_reliable:
            text = f"a publisher of {channel.topic} is best effort, and is not heard; set reliability to auto"
            self._problems.report("reliability", text)
        # Some drivers publish their calibration only once. An old image, though, must not pass for a new one.
        durabilities = {offer.durability for offer in offers}
        latched = channel.type is CameraInfo and durabilities == {DurabilityPolicy.TRANSIENT_LOCAL}
        choice = Choice(channel, reliable, latched)
        if choice == self.choice:
            return
        self.close()
        qos = QoSProfile(
            depth=self._depth_for(channel.type),
            reliability=ReliabilityPolicy.RELIABLE if reliable or latched else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        self._reader = Reader(self._node, channel.type, channel.topic, self._callback, qos, self._problems)
        self.choice = choice

    def _depth_for(self, message_type: type) -> int:
        return self._depth or (COMPRESSED_QUEUE_DEPTH if message_type is CompressedImage else QUEUE_DEPTH)

    def close(self) -> None:
        if self._reader:
            self._reader.close()
        self._reader = self.choice = None
        self.queue_bytes = 0
