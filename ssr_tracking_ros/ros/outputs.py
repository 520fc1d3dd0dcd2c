"""Everything that the node publishes about a frame. Only `~/tracks` is made without a subscriber."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from geometry_msgs.msg import PointStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import Image
from visualization_msgs.msg import MarkerArray

from ssr_tracking_ros.msg import TrackArray

from ..drawing import draw_responses, draw_tracks
from .camera_model import bearing
from .locator import Location
from .markers import marker_array
from .messages import image_message, track_array_message, track_message
from .pipeline import Answer


class Outputs:
    def __init__(self, node: Node) -> None:
        def publisher(message_type: type, topic: str, depth: int) -> Publisher:
            options = QoSOverridingOptions.with_default_policies()
            return node.create_publisher(message_type, topic, depth, qos_overriding_options=options)

        self._tracks = publisher(TrackArray, "~/tracks", 30)
        self._position = publisher(PointStamped, "~/position", 10)
        self._markers = publisher(MarkerArray, "~/markers", 1)
        self._image = publisher(Image, "~/debug/image", 1)
        self._response = publisher(Image, "~/debug/response", 1)
        self._detections: tuple[Publisher, Callable[[TrackArray], Any]] | None = None
        with contextlib.suppress(ModuleNotFoundError):  # vision_msgs is not on PyPI
            from .detections import Detection2DArray, detection_array

            self._detections = publisher(Detection2DArray, "~/detections", 10), detection_array

    @property
    def has_detections(self) -> bool:
        return self._detections is not None

    def publish_tracks(self, answer: Answer, locations: Sequence[Location], position_target: str) -> None:
        header = answer.frame.message.header
        tracks = [
            track_message(*report, None if ray is None else bearing(ray), position)
            for report, (ray, position) in zip(answer.reports, locations)
        ]
        array = track_array_message(header, answer.image.shape, tracks)
        self._tracks.publish(array)
        for track in tracks:
            if track.id == position_target and track.has_position:
                self._position.publish(PointStamped(header=header, point=track.position))
        if self._detections:
            publisher, convert = self._detections
            if publisher.get_subscription_count():
                publisher.publish(convert(array))

    def flush(self) -> None:
        """Wait a moment for subscribers to get the last tracks, which would otherwise end with the process."""
        self._tracks.wait_for_all_acked(Duration(seconds=0.3))

    def publish_views(self, answer: Answer, locations: Sequence[Location]) -> None:
        header = answer.frame.message.header
        results = {report.id: report.result for report in answer.reports}
        if self._markers.get_subscription_count():
            self._markers.publish(marker_array(header, answer.reports, locations))
        if self._image.get_subscription_count():
            self._image.publish(image_message(header, draw_tracks(answer.image, results)))
        if self._response.get_subscription_count():
            self._response.publish(image_message(header, draw_responses(results)))
