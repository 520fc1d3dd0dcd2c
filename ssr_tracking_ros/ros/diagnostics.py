"""Rates, latency and drops on /diagnostics, with the fix for whatever is wrong."""

from __future__ import annotations

import dataclasses
import statistics
import time
from collections import deque

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from ..media.frames import NANOSECONDS
from .frames import Arrival, Counts
from .inputs import Choice, Input, image_channels, type_name
from .messages import to_nanoseconds
from .pipeline import Pipeline
from .problems import Problems

PERIOD = 1.0
_START_UP_GRACE = 2.0
_LATE, _OTHER_CLOCK = 1.0, 3600.0
"""Seconds between a stamp and its arrival. Beyond the second, the stamp is a bag's, or counts from a boot."""
_STUCK_FIX = "If one of its subscribers was killed, restart the camera with config/fastdds_large_images.xml"
_BEST_EFFORT_FIX = (
    "Large images get lost on best effort: make the camera reliable, or give it config/fastdds_large_images.xml"
)


class Diagnostics:
    def __init__(self, node: Node, image: Input, problems: Problems) -> None:
        self._node = node
        self._image = image
        self._problems = problems
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._latencies: deque[float] = deque(maxlen=10_000)
        self._ages: deque[float] = deque(maxlen=10_000)
        self.restart(Counts())

    def restart(self, counts: Counts) -> None:
        self._counts = dataclasses.replace(counts)
        self._started = self._reported = self._last_arrival = time.monotonic()
        self._answered_index = -1

    def record_arrival(self, header: Header) -> None:
        stamp, now = to_nanoseconds(header.stamp), self._node.get_clock().now().nanoseconds
        if stamp and now:  # zero is no stamp, or simulated time that has not begun
            self._ages.append((now - stamp) / NANOSECONDS)

    def record_answer(self, frame: Arrival) -> None:
        """Call it when an answer has been published, from any thread."""
        if frame.index != self._answered_index:
            self._answered_index, self._last_arrival = frame.index, frame.arrived
            self._latencies.append(time.monotonic() - frame.arrived)

    def publish_inactive(self) -> None:
        fix = f"ros2 lifecycle set {self._node.get_fully_qualified_name()}"
        self._publish(DiagnosticStatus.WARN, f"not active; run '{fix} configure' if need be, then '{fix} activate'", {})

    def publish(self, pipeline: Pipeline) -> None:
        now, counts, before = time.monotonic(), dataclasses.replace(pipeline.queue.counts), self._counts
        seconds, self._reported, self._counts = now - self._reported, now, counts
        received, answered = counts.received - before.received, counts.answered - before.answered
        latencies = [self._latencies.popleft() for _ in range(len(self._latencies))] or [0.0]
        targets, choice = pipeline.tracks.ids, self._image.choice
        if choice is None:
            return

        quiet = now - self._last_arrival
        starved = quiet > pipeline.configuration.node.frame_timeout and not received
        self._problems.resolve("input")
        if starved and now - self._started > _START_UP_GRACE:
            self._problems.report("input", self._why_no_images(choice, quiet if counts.received else None))
        if counts.dropped - before.dropped > 0.1 * received:
            self._problems.report(
                "drops",
                f"tracking {answered / seconds:.0f} of {received / seconds:.0f} frames a second, always the newest; "
                "for all of them, slow the camera, or use fewer targets or a faster preset",
            )
        missing = pipeline.queue.share_missing() if received else 0.0
        if missing > 0.2 and not choice.reliable:
            self._problems.report("loss", f"by their stamps, {missing:.0%} of frames never arrive. {_BEST_EFFORT_FIX}")
        if received and pipeline.queue.is_frozen():
            self._problems.report(
                "frozen", "the picture is frozen: new images have the very same pixels; check the camera", 1.5 * PERIOD
            )
        age = statistics.median(self._ages) if self._ages else None
        self._ages.clear()
        if received and age is not None and _LATE < abs(age) < _OTHER_CLOCK:
            self._problems.report(
                "age",
                f"images arrive {abs(age):.0f} s {'after' if age > 0 else 'before'} their stamps; check the link, and "
                "that the clocks agree. For a bag or a simulator, publish /clock and set use_sim_time",
            )
        simulated = self._node.get_parameter("use_sim_time").value
        if simulated and counts.received and not self._node.count_publishers("/clock"):
            self._problems.report(
                "clock", "use_sim_time is set but there is no /clock; tracking goes on, but play bags with --clock"
            )

        problems = self._problems.current()
        level = DiagnosticStatus.WARN if problems or starved else DiagnosticStatus.OK
        if problems and not answered:
            level = DiagnosticStatus.ERROR
        summary = f"tracking {len(targets)} target(s)" if targets else "no target; run 'ssr-tracking select'"
        if starved:
            summary = "waiting for images"
        values = {
            "tracker": pipeline.configuration.node.tracker,
            "targets": len(targets),
            "image topic": choice.channel.topic,
            "reliability": "reliable" if choice.reliable else "best_effort",
            "input rate (Hz)": f"{received / seconds:.1f}",
            "never arrived, by the stamps (%)": f"{100 * missing:.0f}",
            "age on arrival, by the stamps (s)": "unknown" if age is None else f"{age:.3f}",
            "output rate (Hz)": f"{answered / seconds:.1f}",
            "median latency (ms)": f"{1000 * statistics.median(latencies):.1f}",
            "max latency (ms)": f"{1000 * max(latencies):.1f}",
            **{f"frames {name}": count for name, count in dataclasses.asdict(counts).items()},
        }
        self._publish(level, " | ".join(problems) or summary, values)

    def _why_no_images(self, choice: Choice, quiet: float | None) -> str:
        topic = choice.channel.topic
        lead = f"no images on {topic}" + ("" if quiet is None else f" for {quiet:.0f} s")
        offers = self._image.offers(choice.channel)
        if offers and choice.reliable:
            return f"{lead}, though it has a publisher; check the camera and the link, or unpause the bag. {_STUCK_FIX}"
        if offers:
            return f"{lead}, though it has a publisher; check the camera. {_BEST_EFFORT_FIX}"
        for channel in image_channels(self._image.topic, "auto"):
            if self._image.offers(channel):
                transport = "raw" if channel.type is Image else "compressed"
                return f"{lead}: only {channel.topic} is published, {transport}; set image_transport to {transport}"
        kinds = {type_name(Image), type_name(CompressedImage)}
        ours = f"{self._node.get_fully_qualified_name()}/"
        others = [
            name
            for name, types in self._node.get_topic_names_and_types()
            if kinds.intersection(types) and not name.startswith(ours) and "/debug/" not in name
            if self._node.count_publishers(name)
        ]
        if others:
            return f"{lead}: nothing publishes it; remap image to one of {', '.join(others[:8])}"
        return f"{lead}: nothing publishes it; start the camera, with the same ROS_DOMAIN_ID"

    def _publish(self, level: bytes, message: str, values: dict[str, object]) -> None:
        status = DiagnosticStatus(
            level=level,
            name=f"{self._node.get_fully_qualified_name().lstrip('/')}: tracking",
            message=message,
            hardware_id=self._image.topic,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        header = Header(stamp=self._node.get_clock().now().to_msg())
        self._publisher.publish(DiagnosticArray(header=header, status=[status]))
