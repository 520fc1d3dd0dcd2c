"""Clicks that arrive on topics. Each starts a target, and a refusal goes to the diagnostics."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from geometry_msgs.msg import Point, PointStamped
from rclpy.node import Node

from .messages import to_nanoseconds
from .pipeline import Pipeline
from .preview import preview_zoom
from .problems import Problems
from .services import Requests

MAX_WAITING = 4
"""Each click takes a search of the image, for which the services wait too."""


def take_clicks(node: Node, requests: Requests, problems: Problems) -> None:
    room = threading.Semaphore(MAX_WAITING)

    @problems.guard("click", "a click was refused", 10.0)
    def start(point: Point, stamp: int, arrived: float, on_preview: bool) -> None:
        pipeline = requests.pipeline_with(stamp, arrived)
        zoom = _preview_zoom(pipeline) if on_preview else 1.0
        target_id, _ = pipeline.init_target_at("", (point.x / zoom, point.y / zoom), stamp, False)
        problems.resolve("click")
        node.get_logger().info(f"a click started target {target_id!r}")

    def add(message_type: type, topic: str, stamped: Callable[..., tuple[Point, int]], on_preview: bool) -> None:
        def take(message: Point | PointStamped) -> None:
            if room.acquire(blocking=False):
                job = requests.submit(start, *stamped(message), time.monotonic(), on_preview)
                job.add_done_callback(lambda _: room.release())
            else:
                problems.report("click", f"a click was refused: {MAX_WAITING} are waiting already", 10.0)

        node.create_subscription(message_type, topic, take, 10)

    add(PointStamped, "~/click", lambda click: (click.point, to_nanoseconds(click.header.stamp)), False)
    for picture, on_preview in (("~/debug/image", False), ("~/debug/image/compressed", True)):
        # rqt_image_view adds this to the name of the topic that it shows, which may be a remapped one.
        add(Point, node.resolve_topic_name(picture) + "_mouse_left", lambda point: (point, 0), on_preview)


def _preview_zoom(pipeline: Pipeline) -> float:
    return preview_zoom(pipeline.picture(0)[1].shape, pipeline.configuration.node.debug_jpeg_size)
