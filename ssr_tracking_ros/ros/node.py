"""The lifecycle node: it wires the inputs, the pipeline and the outputs together."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.task import Future
from sensor_msgs.msg import CameraInfo, Image

from ssr_tracking_ros.srv import HoldFrame, InitTarget, RemoveTarget

from ..engine.errors import TrackerError
from . import diagnostics
from .arguments import with_files
from .frames import RequestError
from .inputs import Channel, Input, image_channels
from .locator import Locator
from .messages import jpeg_message, to_box, to_nanoseconds
from .outputs import Outputs
from .parameters import Parameters
from .pipeline import Answer, Pipeline
from .problems import Problems
from .settings import Configuration

MATCH_PERIOD = 0.2
"""Seconds between looks at who publishes the inputs."""
IMAGE_WAIT = 0.2
"""Seconds that a request waits for the image of its stamp, which is larger and may arrive after it."""


class TrackerNode(LifecycleNode):
    """Configuring loads the tracker. Targets survive deactivation, but not clean-up."""

    def __init__(self, **options: Any) -> None:
        super().__init__("ssr_tracker", automatically_declare_parameters_from_overrides=True, **with_files(options))
        self._pipeline: Pipeline | None = None
        self._active = False
        self._waiting: list[Future] = []
        self.settings = Parameters(self, self._on_settings)
        self._problems = Problems(self.get_logger())
        self._locator = Locator(self._problems)
        self._outputs = Outputs(self)
        self._image = Input(self, "image", self._on_image)
        self._camera_info = Input(self, "camera_info", self._locator.add_camera_info)
        self._depth = Input(self, "depth", self._on_depth)
        self._diagnostics = diagnostics.Diagnostics(self, self._image, self._problems)

        self._serve(InitTarget, "~/init_target", self._init_target)
        self._serve(RemoveTarget, "~/remove_target", self._remove_target)
        self._serve(HoldFrame, "~/hold_frame", self._hold_frame)
        self._refuse_invalid_transitions()
        steady = Clock(clock_type=ClockType.STEADY_TIME)  # simulated time may stand still
        self.create_timer(MATCH_PERIOD, self._match_inputs, clock=steady)
        self.create_timer(IMAGE_WAIT, self._wake_requests, clock=steady)
        self.create_timer(diagnostics.PERIOD, self._publish_diagnostics, clock=steady)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        preset = self.settings.current.node.tracker
        self.get_logger().info(f"loading {preset}; the first time, this compiles for about a minute")
        try:
            self._pipeline = Pipeline(self.settings.current, self._publish, self._problems)
        except Exception as error:  # rclpy would swallow it without a word
            self.get_logger().error(f"cannot load {preset}: {error}")
            return TransitionCallbackReturn.FAILURE
        if not self._outputs.has_detections:
            self.get_logger().info("~/detections is off, because vision_msgs is not installed")
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._pipeline
        self._diagnostics.restart(self._pipeline.counts)
        self._pipeline.start()
        self._active = True
        self._match_inputs()
        self.get_logger().info("ready to track")  # bag.launch.py waits for these words
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop_tracking()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._pipeline = None
        self._locator.clear()
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop_tracking()
        return self.on_cleanup(state)

    on_error = on_shutdown

    def stop_tracking(self) -> None:
        """Close the inputs, and report every target LOST."""
        self._active = False
        for each in (self._image, self._camera_info, self._depth):
            each.close()
        if self._pipeline:
            self._pipeline.stop()
            self._outputs.flush()

    def _refuse_invalid_transitions(self) -> None:
        """Left alone, rclpy raises out of `spin`, and the caller never gets a reply."""
        service = next(each for each in self.services if each.srv_type is ChangeState)
        change_state = service.callback

        def guarded(request: ChangeState.Request, response: ChangeState.Response) -> ChangeState.Response:
            try:
                return change_state(request, response)
            except rclpy_implementation.RCLError:
                self.get_logger().warning(f"transition {request.transition.id} is not possible in this state")
                return ChangeState.Response(success=False)

        service.callback = guarded

    def _serve(self, service_type: type, name: str, handle: Callable[[Pipeline, Any, Any], str]) -> None:
        async def callback(request: Any, response: Any) -> Any:
            if service_type is InitTarget:
                await self._wait_for_image(to_nanoseconds(request.stamp))
            try:
                if not (self._pipeline and self._active):
                    raise RequestError("the node is not active; activate it with 'ros2 lifecycle set'")
                response.message = handle(self._pipeline, request, response)
                response.success = True
            except TrackerError as error:
                response.message = str(error)
            return response

        # In a group of its own, so that images keep coming while it waits.
        self.create_service(service_type, name, callback, callback_group=ReentrantCallbackGroup())

    async def _wait_for_image(self, stamp: int) -> None:
        deadline = time.monotonic() + IMAGE_WAIT
        while stamp and self._pipeline and self._pipeline.is_yet_to_come(stamp) and time.monotonic() < deadline:
            self._waiting.append(Future(executor=self.executor))
            await self._waiting[-1]

    def _wake_requests(self) -> None:
        while self._waiting:
            self._waiting.pop(0).set_result(True)

    def _init_target(self, pipeline: Pipeline, request: InitTarget.Request, response: InitTarget.Response) -> str:
        stamp = to_nanoseconds(request.stamp)
        response.id, done = pipeline.init_target(request.id, to_box(request.box), stamp, request.keep_memory)
        return f"{done} target {response.id!r}"

    def _remove_target(self, pipeline: Pipeline, request: RemoveTarget.Request, _: RemoveTarget.Response) -> str:
        pipeline.remove_target(request.id)
        return f"removed target {request.id!r}"

    def _hold_frame(self, pipeline: Pipeline, _: HoldFrame.Request, response: HoldFrame.Response) -> str:
        frame, image = pipeline.hold_frame()
        response.image = jpeg_message(frame.message.header, image)
        return f"holding the image stamped {frame.seconds:.3f}"

    def _on_settings(self, configuration: Configuration) -> None:
        if self._pipeline:
            self._pipeline.configuration = configuration

    def _on_image(self, message: Any) -> None:
        if self._pipeline and self._active:
            self._pipeline.add_frame(message)
            self._wake_requests()

    def _on_depth(self, message: Any) -> None:
        self._locator.add_depth(message, self.settings.current.node.buffer_megabytes * 10**6 // 4)

    def _match_inputs(self) -> None:
        if not self._active:
            return
        settings, before = self.settings.current.node, self._image.choice
        depth_channels = image_channels(self._depth.topic, "auto", "/compressedDepth")
        if settings.image_transport == "compressed":  # the link is thin, so raw depth is the last resort
            depth_channels.sort(key=lambda channel: channel.type is Image)
        self._image.refresh(image_channels(self._image.topic, settings.image_transport), settings.reliability)
        self._camera_info.refresh([Channel(self._camera_info.topic, CameraInfo)], settings.reliability)
        self._depth.refresh(depth_channels, settings.reliability)
        if self._image.choice and self._image.choice != before:
            (topic, message_type), reliable, _ = self._image.choice
            self.get_logger().info(
                f"reading {message_type.__name__} from {topic}, {'reliably' if reliable else 'best effort'}"
            )

    def _publish_diagnostics(self) -> None:
        if self._pipeline and self._active:
            self._diagnostics.publish(self._pipeline)
        else:
            self._diagnostics.publish_inactive()

    def _publish(self, answer: Answer) -> None:
        """Runs on the pipeline's worker."""
        assert self._pipeline
        settings = self.settings.current.node
        frame, results = answer.frame, [report.result for report in answer.reports]
        locations = self._locator.locate(frame.message.header, frame.arrived, answer.image.shape, results, settings)
        oldest = next(iter(self._pipeline.target_ids()), "")
        self._outputs.publish_tracks(answer, locations, settings.position_target or oldest)
        self._diagnostics.record(answer)
        self._outputs.publish_views(answer, locations)
