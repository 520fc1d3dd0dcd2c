"""Everything that the node publishes about a frame. Only `~/tracks` is made without a subscriber."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from geometry_msgs.msg import PointStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header, String
from visualization_msgs.msg import MarkerArray

from ssr_tracking_ros.msg import TrackArray

from ..drawing import draw_responses, draw_tracks
from ..engine.follower import Report
from ..engine.result import Result
from .camera_model import bearing
from .locator import Location
from .markers import marker_array
from .messages import image_message, jpeg_message, track_array_message, track_message
from .preview import BEST_QUALITY, Preview
from .problems import Problems
from .settings import NodeSettings
from .view import View

_SHARE_WHEN_BEHIND = 0.01
"""Of a core, the most that all views together take while tracking has no time to spare."""
_RESPONSE_PREVIEW_PERIOD = 0.2


class Located(NamedTuple):
    """An answer, with a location for each report."""

    header: Header
    image: np.ndarray
    reports: Sequence[Report]
    locations: Sequence[Location]
    classes: Mapping[str, str]

    @property
    def results(self) -> dict[str, Result]:
        return {report.id: report.result for report in self.reports}


class Outputs:
    def __init__(self, node: Node, settings: Callable[[], NodeSettings], problems: Problems) -> None:
        def publisher(message_type: type, topic: str, qos: QoSProfile | int) -> Publisher:
            options = QoSOverridingOptions.with_default_policies()
            return node.create_publisher(message_type, topic, qos, qos_overriding_options=options)

        self._problems = problems
        self._tracks = publisher(TrackArray, "~/tracks", 30)
        self._position = publisher(PointStamped, "~/position", 10)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._followed = publisher(String, "~/followed", latched)
        self._followed_id: str | None = None
        self._detections: tuple[Publisher, Callable[..., Any]] | None = None
        try:
            from .detections import Detection2DArray, detection_array

            self._detections = publisher(Detection2DArray, "~/detections", 10), detection_array
        except ModuleNotFoundError:  # it is not on PyPI
            node.get_logger().info("~/detections is off, because vision_msgs is not installed")
        preview = Preview()
        self.views: list[View[Located]] = [
            View(node, MarkerArray, "~/markers", _markers, problems),
            View(node, Image, "~/mask", _mask, problems),
            View(node, Image, "~/debug/image", _picture, problems),
            View(node, Image, "~/debug/response", _responses, problems),
            View(
                node,
                CompressedImage,
                "~/debug/image/compressed",
                lambda shown: preview.draw(shown.header, shown.image, shown.results, settings()),
                problems,
                period=lambda: 1 / settings().debug_jpeg_rate,
            ),
            View(
                node,
                CompressedImage,
                "~/debug/response/compressed",
                lambda shown: jpeg_message(shown.header, draw_responses(shown.results), BEST_QUALITY),
                problems,
                period=lambda: _RESPONSE_PREVIEW_PERIOD,
            ),
        ]

    def publish(self, located: Located, followed: Report | None, is_behind: bool) -> None:
        """It raises only if the tracks were not sent. `is_behind`: tracking has no time to spare."""
        header, image, reports, locations, classes = located
        tracks = [
            track_message(report.id, report.result, report.last_seen, None if ray is None else bearing(ray), position)
            for report, (ray, position) in zip(reports, locations)
        ]
        array = track_array_message(header, image.shape, tracks)
        self._tracks.publish(array)
        with self._problems.guard("position", "~/position could not be sent"):
            for report, track in zip(reports, tracks):
                if track.has_position and report is followed:
                    self._position.publish(PointStamped(header=header, point=track.position))
        with self._problems.guard("detections", "~/detections could not be sent"):
            if self._detections and self._detections[0].get_subscription_count():
                publisher, convert = self._detections
                publisher.publish(convert(array, classes))
        share = _SHARE_WHEN_BEHIND / max(sum(view.is_watched for view in self.views), 1) if is_behind else math.inf
        for view in self.views:
            view.show(located, share)

    def name_followed(self, target_id: str) -> None:
        if target_id != self._followed_id:
            self._followed.publish(String(data=target_id))
            self._followed_id = target_id

    def flush(self) -> None:
        """Wait a moment for subscribers to get the last tracks, which would otherwise end with the process."""
        self._tracks.wait_for_all_acked(Duration(seconds=0.3))
        for view in self.views:
            view.forget()


def _markers(shown: Located) -> MarkerArray:
    return marker_array(shown.header, shown.reports, shown.locations)


def _mask(shown: Located) -> Image:
    labels = np.zeros(shown.image.shape[:2], np.uint8)
    for label, report in enumerate(shown.reports, 1):
        if report.result.silhouette:
            mask, part = report.result.silhouette.window()
            labels[part][mask] = label
    return image_message(shown.header, labels)


def _picture(shown: Located) -> Image:
    return image_message(shown.header, draw_tracks(shown.image, shown.results))


def _responses(shown: Located) -> Image:
    return image_message(shown.header, draw_responses(shown.results))
