"""The lifecycle node: it wires the inputs, the pipeline and the outputs together."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rclpy.clock import Clock, ClockType
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from sensor_msgs.msg import CameraInfo, Image

from . import diagnostics
from .arguments import is_remapped, with_files
from .clicks import take_clicks
from .detector import TOPIC as DETECTIONS
from .detector import Detector
from .inputs import Channel, Input, image_channels
from .locator import Locator
from .nav2 import Nav2Follower
from .occluders import Occluders
from .outputs import Located, Outputs
from .parameters import Parameters
from .pipeline import Pipeline
from .problems import Problems
from .services import Requests, serve
from .settings import Configuration
from .transport import dropping_when_full
from .watchdog import Answer
from .worker import Worker
from .world_outputs import Sightings, WorldOutputs

MATCH_PERIOD = 0.2
"""Seconds between looks at who publishes the inputs."""
WATCHDOG_PERIOD = 0.025


class TrackerNode(LifecycleNode):
    """Configuring loads the tracker. Targets survive deactivation, but not clean-up."""

    def __init__(self, **options: Any) -> None:
        with dropping_when_full():
            super().__init__("ssr_tracker", automatically_declare_parameters_from_overrides=True, **with_files(options))
        self._pipeline: Pipeline | None = None
        self._worker: Worker | None = None  # while active
        self._starter = ThreadPoolExecutor(1, "starter")
        self.settings = Parameters(self, self._on_settings)
        self._initial_boxes = self.settings.current.node.initial_boxes()  # used once, however often it is configured
        self._problems = problems = Problems(self.get_logger())
        self._locator = Locator(problems, image_topic=self.resolve_topic_name("image"))
        self._occluders = Occluders()
        self._outputs = Outputs(self, lambda: self.settings.current.node, problems)
        self._world = WorldOutputs(self, lambda: self.settings.current.node, problems, self._on_pose)
        action = self.settings.current.node.follow_action
        self._nav2 = Nav2Follower(self, action, self._world.pose_topic) if action else None
        self._image = Input(self, "image", self._on_image, problems)
        self._camera_info = Input(self, "camera_info", self._locator.add_camera_info, problems)
        self._depth = Input(self, "depth", self._on_depth, problems, depth=2)
        self._diagnostics = diagnostics.Diagnostics(self, self._image, problems)

        requests = Requests(lambda: self._pipeline if self._worker else None)
        serve(self, requests)
        take_clicks(self, requests, problems)
        has_detector = is_remapped(self, DETECTIONS, options.get("cli_args") or [])
        self._detector = Detector(self, requests, problems) if has_detector else None
        self._refuse_invalid_transitions()
        self._repeat(MATCH_PERIOD, self._match_inputs, "subscribing")
        self._repeat(MATCH_PERIOD, self._follow, "follow")
        self._repeat(diagnostics.PERIOD, self._publish_diagnostics, "diagnostics")

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        preset = self.settings.current.node.tracker
        self.get_logger().info(f"loading {preset}")
        try:
            self._pipeline = Pipeline(
                self.settings.current, self._initial_boxes, self._publish, self._problems, self._starter.submit
            )
        except Exception as error:  # rclpy would swallow it without a word
            self.get_logger().error(f"cannot load {preset}: {error}")
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._pipeline
        self._diagnostics.restart(self._pipeline.queue.counts)
        self._worker = Worker("tracking", self._pipeline.step, WATCHDOG_PERIOD, self._problems)
        self._match_inputs()
        self.get_logger().info("ready to track")  # bag.launch.py waits for these words
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop_tracking()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._pipeline = None
        self._locator.clear()
        self._problems.resolve("initial_box")
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop_tracking()
        return self.on_cleanup(state)

    on_error = on_shutdown

    def stop_tracking(self) -> None:
        """Close the inputs, and report every target LOST."""
        worker, self._worker = self._worker, None
        self._close_inputs()
        with self._problems.guard("follow", "the goal could not be cancelled"):
            self._follow()
        if worker and self._pipeline:
            worker.stop()
            self._pipeline.stop()
            self._world.flush()
            self._outputs.flush()

    def destroy_node(self) -> None:
        self._close_inputs()
        for view in self._outputs.views:
            view.close()
        self._world.close()
        super().destroy_node()

    def _close_inputs(self) -> None:
        for each in (self._image, self._camera_info, self._depth, self._detector):
            if each:
                each.close()

    def _repeat(self, period: float, job: Callable[[], None], name: str) -> None:
        guarded = self._problems.guard(name, f"{name} failed")(job)
        self.create_timer(period, guarded, clock=Clock(clock_type=ClockType.STEADY_TIME))  # simulated time may stop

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

    def _on_settings(self, configuration: Configuration) -> None:
        if self._pipeline:
            self._pipeline.configure(configuration)

    def _on_image(self, message: Any) -> None:
        if self._pipeline and (worker := self._worker):
            self._pipeline.add_frame(message, self._locator.bytes + self._image.queue_bytes + self._depth.queue_bytes)
            self._diagnostics.record_arrival(message.header)
            worker.wake()

    def _on_depth(self, message: Any) -> None:
        self._locator.add_depth(message, self.settings.current.node.buffer_megabytes * 10**6 // 4)

    def _match_inputs(self) -> None:
        if not self._worker:
            return
        settings, before = self.settings.current.node, self._image.choice
        depth_channels = image_channels(self._depth.topic, "auto", "/compressedDepth")
        if settings.image_transport == "compressed":  # the link is thin, so raw depth is the last resort
            depth_channels.sort(key=lambda channel: channel.type is Image)
        self._image.refresh(image_channels(self._image.topic, settings.image_transport), settings.reliability)
        self._camera_info.refresh([Channel(self._camera_info.topic, CameraInfo)], settings.reliability)
        self._depth.refresh(depth_channels, settings.reliability)
        self._world.listen_to_tf()
        if self._detector:
            self._detector.refresh(settings.reliability)
        if self._image.choice and self._image.choice != before:
            (topic, message_type), reliable, _ = self._image.choice
            self.get_logger().info(
                f"reading {message_type.__name__} from {topic}, {'reliably' if reliable else 'best effort'}"
            )

    def _follow(self) -> None:
        followed = self._pipeline.followed if self._pipeline else ""
        self._outputs.name_followed(followed)
        if self._nav2:
            self._nav2.refresh(bool(followed and self._worker))

    def _on_pose(self, serial: int) -> None:
        if self._nav2:
            self._nav2.saw(serial)

    def _publish_diagnostics(self) -> None:
        if self._pipeline and self._worker:
            self._diagnostics.publish(self._pipeline)
        else:
            self._diagnostics.publish_inactive()

    def _publish(self, answer: Answer) -> None:
        """Runs on the tracking thread."""
        assert self._pipeline
        (frame, image, reports), settings = answer, self.settings.current.node
        header, results = frame.message.header, [report.result for report in reports]
        locations = self._locator.locate(header, frame.arrived, image.shape, results, settings)
        classes, followed = self._pipeline.hand_off.classes, next(filter(self._pipeline.is_followed, reports), None)
        own = self._occluders.removed(frame.elapsed, reports, locations)
        self._outputs.publish(Located(header, image, reports, own, classes), followed, self._pipeline.is_behind)
        positions = [location.position for location in locations]  # an occluder's tells the world to coast
        self._world.show(Sightings(frame, image.shape, self._locator.camera, reports, positions, classes, followed))
        self._diagnostics.record_answer(frame)
