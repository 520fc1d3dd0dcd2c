"""The services for targets. Requests are handled in order on a thread of their own, so images never wait for one."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from rclpy.task import Future
from std_msgs.msg import Header

from ssr_tracking_ros.srv import HoldFrame, InitTarget, RemoveTarget, RenameTarget

from ..engine.errors import TrackerError
from .messages import jpeg_message, time_message, to_box, to_nanoseconds
from .pipeline import Pipeline
from .problems import cause

IMAGE_WAIT = 0.2
"""Seconds that a request waits for the image of its stamp, which is larger and may arrive after it."""
QUEUE_DEPTH = 1000
"""Requests that may wait. DDS silently discards the oldest beyond it."""
HELD_IMAGE_BYTES = 150_000
"""A reply leaves through the socket of `~/tracks`, and must not fill its buffer."""

Handler = Callable[[Pipeline, Any, Any], str]
"""From a request, and its response to fill in, to the message for a success."""


class Requests:
    """Runs whatever changes the targets, one at a time."""

    def __init__(self, active_pipeline: Callable[[], Pipeline | None]) -> None:
        self.submit = ThreadPoolExecutor(1, "requests").submit
        self._active_pipeline = active_pipeline

    def pipeline_with(self, stamp: int, arrived: float) -> Pipeline:
        """The active pipeline, once the image of that stamp is in it or has been waited for."""
        if not (pipeline := self._active_pipeline()):
            raise TrackerError("the node is not active; activate it with 'ros2 lifecycle set'")
        while stamp and pipeline.queue.is_yet_to_come(stamp) and time.monotonic() < arrived + IMAGE_WAIT:
            time.sleep(0.002)
        return pipeline


def serve(node: Node, requests: Requests) -> None:
    def respond(handle: Handler, request: Any, response: Any, arrived: float) -> None:
        try:
            stamp = to_nanoseconds(request.stamp) if hasattr(request, "stamp") else 0
            response.message = handle(requests.pipeline_with(stamp, arrived), request, response)
            response.success = True
        except Exception as error:
            response.message = cause(error)

    def add(service_type: type, name: str, handle: Handler, on_success: Callable[[Any], None] | None = None) -> None:
        async def callback(request: Any, response: Any) -> Any:
            executor: Any = node.executor
            done = Future(executor=executor)
            job = requests.submit(respond, handle, request, response, time.monotonic())
            job.add_done_callback(done.set_result)
            job.add_done_callback(lambda _: executor.wake())
            await done
            if response.success and on_success:
                on_success(request)
            return response

        qos = QoSProfile(depth=QUEUE_DEPTH)
        node.create_service(service_type, name, callback, qos_profile=qos, callback_group=ReentrantCallbackGroup())

    def keep_following(renaming: RenameTarget.Request) -> None:
        if node.get_parameter("position_target").value == renaming.id:
            node.set_parameters([Parameter("position_target", value=renaming.new_id)])

    add(InitTarget, "~/init_target", _init_target)
    add(InitTarget, "~/init_target_at", _init_target_at)
    add(RemoveTarget, "~/remove_target", _remove_target)
    add(RenameTarget, "~/rename_target", _rename_target, keep_following)
    add(HoldFrame, "~/hold_frame", _hold_frame)


def _init_target(pipeline: Pipeline, request: InitTarget.Request, response: InitTarget.Response) -> str:
    stamp = to_nanoseconds(request.stamp)
    response.id, done = pipeline.init_target(request.id, to_box(request.box), stamp, request.keep_memory)
    return f"{done} target {response.id!r}"


def _init_target_at(pipeline: Pipeline, request: InitTarget.Request, response: InitTarget.Response) -> str:
    if request == InitTarget.Request():
        raise TrackerError("the request is empty; give the point as the x and y of box")
    stamp = to_nanoseconds(request.stamp)
    response.id, done = pipeline.init_target_at(request.id, to_box(request.box).centre, stamp, request.keep_memory)
    return f"{done} target {response.id!r}"


def _remove_target(pipeline: Pipeline, request: RemoveTarget.Request, _: object) -> str:
    pipeline.tracks.remove(request.id)
    return f"removed target {request.id!r}"


def _rename_target(pipeline: Pipeline, request: RenameTarget.Request, _: object) -> str:
    pipeline.rename_target(request.id, request.new_id)
    return f"renamed target {request.id!r} to {request.new_id!r}"


def _hold_frame(pipeline: Pipeline, request: HoldFrame.Request, response: HoldFrame.Response) -> str:
    frame, image, stamp = pipeline.hold_frame(to_nanoseconds(request.stamp))
    response.image.header = header = Header(stamp=time_message(stamp), frame_id=frame.message.header.frame_id)
    for quality in () if to_nanoseconds(request.stamp) else (95, 80, 50, 25, 10):
        response.image = jpeg_message(header, image, quality)
        if len(response.image.data) <= HELD_IMAGE_BYTES:
            break
    return f"holding the image stamped {frame.timestamp:.3f}"
